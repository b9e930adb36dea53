# Fails each call site in turn and classifies the result: the sweep command.
add_module(
  USES trace/base trace/api trace/ipc inject tools/common tools/elf tools/format tools/launch)
