# Parses rules, decides whether a call fails, and applies the fault.
add_module(
  USES trace/api trace/cuda trace/ipc/site_query.h
  LINKS cuda_headers)
