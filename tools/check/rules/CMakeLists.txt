# One file for each rule of the check command.
add_module(
  USES trace/base trace/api tools/common tools/read tools/format tools/report tools/check/findings)
