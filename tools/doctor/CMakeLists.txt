# Checks the machine and a command: the doctor command.
add_module(
  USES tools/common tools/elf tools/read tools/record)
