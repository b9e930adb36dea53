# The trace schema, and the writer of every event except GPU timing.
add_module(
  USES trace/base trace/api trace/loader trace/config trace/ipc trace/cuda trace/lttng
  LINKS cuda_headers)
