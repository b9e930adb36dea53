# Joins events into calls, and accounts for lost ones.
add_module(
  USES trace/api trace/events/schema.h tools/common tools/elf tools/storage tools/decode)
