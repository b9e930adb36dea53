# Programs that need a GPU.
foreach(client gpu_graphs gpu_solver gpu_blas)
  add_executable(${client} ${client}.c)
  target_link_libraries(${client} PRIVATE ${NVIDIA_LIBRARIES})
endforeach()

# The fake CUPTI has the real soname and symbol version, so this can run on the real library.
add_executable(gpu_profiled gpu_profiled.c)
target_link_libraries(gpu_profiled PRIVATE ${NVIDIA_LIBRARIES} fake_gpu_cupti)
