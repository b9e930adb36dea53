# Reads loaded ELF objects, and wraps dlopen.
add_module(
  USES trace/base
  EARLY_SOURCES dlerror_guard.c dynamic_symbols.c)
