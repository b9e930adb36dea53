# Decodes CTF in parallel with libbabeltrace2.
add_module(
  USES trace/api trace/events/schema.h tools/common tools/storage
  LINKS PkgConfig::BABELTRACE)
