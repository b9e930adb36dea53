# A trace on disk: its layout, manifest and CTF packets. It does not use Babeltrace.
add_module(
  USES trace/base trace/config/rank.h trace/events/schema.h tools/common
  LINKS PkgConfig::JANSSON)
