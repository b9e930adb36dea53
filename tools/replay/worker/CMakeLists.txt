# The process that executes replayed calls.
add_module(
  USES trace/base trace/api tools/common tools/format tools/replay tools/replay/embedded
  PROGRAM_SOURCES main.c)

add_executable(replayer main.c)
target_link_libraries(replayer PRIVATE tools_replay_worker)
target_link_options(replayer PRIVATE "LINKER:--as-needed")
set_target_properties(replayer PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${BLASTRACE_LIB}/blastrace")
install(TARGETS replayer RUNTIME DESTINATION lib/blastrace)
