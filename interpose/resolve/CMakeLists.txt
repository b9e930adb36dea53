# Finds the real function in each library instance, and detects callers that bypass the preload.
add_module(
  USES trace/base trace/api trace/loader trace/config trace/ipc trace/cuda trace/events
  OBJECT)
