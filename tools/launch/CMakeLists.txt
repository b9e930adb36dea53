# Runs a command under the preload, without LTTng.
add_module(
  USES trace/base trace/loader trace/config trace/ipc trace/lttng/ust_loader.h inject
       tools/common tools/elf tools/storage)
