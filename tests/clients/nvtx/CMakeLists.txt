# Programs that mark NVTX ranges.
add_executable(nvtx_ranges ranges.c)
target_link_libraries(nvtx_ranges PRIVATE ${NVIDIA_LIBRARIES} ${CMAKE_DL_LIBS} pthread)

# NVTX as a library: libnvToolsExt in CUDA 12, and libnvtx3interop in 13.
# trace/cuda/toolkit.cmake sets roots and search_options.
find_library(nvtx NAMES libnvToolsExt.so.1 libnvtx3interop.so.1 HINTS ${roots}
             PATH_SUFFIXES lib64 lib NO_CACHE ${search_options})
if(nvtx)
  cmake_path(GET nvtx PARENT_PATH nvtx_directory)
  add_executable(nvtx_ranges_by_library ranges.c)
  target_compile_definitions(nvtx_ranges_by_library PRIVATE NVTX_NO_IMPL)
  target_link_libraries(nvtx_ranges_by_library PRIVATE ${NVIDIA_LIBRARIES} "${nvtx}" pthread)
  target_link_options(nvtx_ranges_by_library PRIVATE "LINKER:-rpath,${nvtx_directory}")
endif()

add_library(nvtx_tool SHARED nvtx_tool.c)
