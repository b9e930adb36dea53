# The supervisor process and its LTTng session.
add_module(
  USES trace/base trace/loader/bundled.h trace/config trace/ipc trace/events/writer.h
       trace/lttng/ust_loader.h tools/common tools/elf tools/storage tools/decode tools/read
       tools/format tools/launch tools/lttng_control/protocol.h)
