# The exported entry points, the dispatch table, the call path and the process lifecycle.
add_compile_options(-fno-plt) # saves a jump in each call to libc on the call path
add_subdirectories()
add_module(
  USES trace/base trace/api trace/loader trace/config trace/ipc trace/cuda trace/lttng trace/events
       trace/numerics trace inject interpose/resolve interpose/fault
  OBJECT)

add_library(preload SHARED "${BLASTRACE_GENERATED}/wrappers.c")
set_source_files_properties("${BLASTRACE_GENERATED}/wrappers.c" PROPERTIES GENERATED ON)
set_target_properties(preload PROPERTIES OUTPUT_NAME blastrace
                      LIBRARY_OUTPUT_DIRECTORY "${BLASTRACE_LIB}")
target_link_libraries(preload PRIVATE interpose interpose_resolve interpose_fault interpose_hooks)
target_link_options(preload PRIVATE
  "LINKER:--version-script=${BLASTRACE_GENERATED}/versions.map"
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hooks/exports.map"
  "LINKER:--undefined=shm_open" # a hook that only LTTng calls
  -static-libgcc # for its unwinder, so that the preload needs only libc
  "LINKER:-z,nodelete,-z,now,-z,defs")
install(TARGETS preload LIBRARY DESTINATION lib)
