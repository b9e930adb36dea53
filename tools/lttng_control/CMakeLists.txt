# lttng-control, the program through which the supervisor calls liblttng-ctl.
pkg_check_modules(LTTNG_CTL REQUIRED IMPORTED_TARGET lttng-ctl>=2.13)
add_module(
  USES trace/base trace/events/schema.h tools/storage/stream_files.h
  PROGRAM_SOURCES main.c)

# Without sanitizers: it runs with the shim preloaded, and their runtimes must be loaded first.
add_executable(lttng-control main.c)
target_link_libraries(lttng-control PRIVATE tools_lttng_control_plain PkgConfig::LTTNG_CTL)
target_link_options(lttng-control PRIVATE "LINKER:--as-needed")
add_dependencies(lttng-control generated_api)
set_target_properties(lttng-control PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${BLASTRACE_LIB}/blastrace")
install(TARGETS lttng-control RUNTIME DESTINATION lib/blastrace)
