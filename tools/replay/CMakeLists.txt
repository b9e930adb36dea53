# Runs a trace's calls again, or emits them as C: the replay command.
add_subdirectories()
add_module(
  USES trace/base trace/api trace/cuda/inspect.h tools/common tools/elf tools/read tools/format
       tools/launch tools/record tools/replay/embedded
  LINKS cuda_headers)
