# Sequences the recording of one call.
pkg_check_modules(LTTNG_UST REQUIRED lttng-ust>=2.13)
add_library(lttng_ust_headers INTERFACE)
target_include_directories(lttng_ust_headers SYSTEM INTERFACE ${LTTNG_UST_INCLUDE_DIRS})

add_compile_options(-fno-plt) # saves a jump in each call to libc on the call path
add_subdirectories()
add_module(
  USES trace/base trace/api trace/loader trace/config trace/ipc trace/cuda trace/lttng trace/events
       trace/gpu)
# On the call path, an indirect jump costs more than the few comparisons that it replaces.
set_source_files_properties(recorder.c PROPERTIES COMPILE_OPTIONS -fno-jump-tables)
