# Compares two traces: the diff command.
add_module(USES tools/common tools/format tools/report)
