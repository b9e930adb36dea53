# The in-process half of inject and sweep: call stacks, counts, exit status and output.
add_module(
  USES trace/base trace/api trace/loader trace/config trace/ipc trace/cuda trace/events inject
       interpose/resolve
  OBJECT)
