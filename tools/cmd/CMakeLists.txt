# Parses options, with one file for each command.
add_module(
  USES trace/api trace/config inject tools/common tools/elf tools/storage tools/read
       tools/format tools/report tools/diff tools/export tools/check tools/launch tools/record
       tools/sweep tools/replay tools/doctor
  PROGRAM_SOURCES main.c)

add_executable(blastrace main.c)
target_compile_definitions(blastrace PRIVATE BLASTRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(blastrace PRIVATE tools_cmd)
# The command writes a few events itself, so LTTng must bind to its shm_open too.
target_link_options(blastrace PRIVATE "LINKER:--undefined=shm_open,--export-dynamic-symbol=shm_open")
set_target_properties(blastrace PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${BLASTRACE_BIN}")
install(TARGETS blastrace RUNTIME DESTINATION bin)
