# Aggregates calls: the report command.
add_module(USES trace/base trace/api tools/common tools/read tools/format)
