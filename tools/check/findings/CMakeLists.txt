# Groups the diagnostics of the check command into findings, and sorts them.
add_module(USES trace/base tools/read)
