# private-daemon.so, the shim that is preloaded into LTTng's daemons and lttng-control. It is never
# loaded into the traced program. Each file in libc_overrides overrides libc functions.
set(libc_overrides credentials.c disk_guard.c isolation.c polling.c)
add_module(
  USES trace/base trace/loader trace/ipc tools/common tools/storage
  PROGRAM_SOURCES ${libc_overrides})

add_library(private-daemon MODULE ${libc_overrides})
target_link_libraries(private-daemon PRIVATE tools_lttng_shim_plain)
target_link_options(private-daemon PRIVATE "LINKER:-z,defs") # fails on any dependency except libc
set_target_properties(private-daemon PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY "${BLASTRACE_LIB}/blastrace")
install(TARGETS private-daemon LIBRARY DESTINATION lib/blastrace)
