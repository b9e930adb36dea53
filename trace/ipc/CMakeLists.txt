# The layouts that are shared with the command and the LTTng shim, and their accessors.
add_module(USES trace/base trace/api trace/loader trace/config)
