# One file for each family of foreign functions that the preload overrides.
add_module(
  USES trace/base trace/loader trace/config trace/ipc trace/lttng trace/events trace/gpu
       interpose/resolve interpose
  LINKS cuda_headers
  OBJECT
  EARLY_SOURCES dlopen.c syscall.c)
