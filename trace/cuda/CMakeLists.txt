# Queries NVIDIA's libraries and the driver about a call.
add_module(
  USES trace/base trace/api trace/loader
  LINKS cuda_headers)
