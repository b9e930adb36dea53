# Loads LTTng-UST, and declares and fires tracepoints.
add_module(
  USES trace/base trace/api trace/loader trace/config
  LINKS lttng_ust_headers)
