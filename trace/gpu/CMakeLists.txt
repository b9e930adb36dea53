# Measures GPU time and reads devInfo.
add_module(
  USES trace/base trace/api trace/loader trace/config trace/ipc trace/cuda trace/events
  LINKS cuda_headers)
