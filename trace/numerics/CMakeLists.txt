# Scans operands for NaN and Inf: --check-numerics.
add_module(
  USES trace/base trace/api trace/config trace/ipc trace/cuda trace/events
  LINKS cuda_headers)
