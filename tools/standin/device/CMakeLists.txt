# The emulated device. It is a shared library, so that all the stand-in's libraries use one state.
add_module(UNSANITIZED USES trace/config trace/ipc PROGRAM_SOURCES device.c)
add_preloaded_library(standin_device libblastrace-device.so "{ global: blastrace_*; local: *; };"
                      device.c)
target_link_libraries(standin_device PRIVATE tools_standin_device)
