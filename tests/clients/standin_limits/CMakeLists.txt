# Clients for behavior that differs between the stand-in and a GPU.
add_executable(standin_limits limits.c)
target_link_libraries(standin_limits PRIVATE ${NVIDIA_LIBRARIES} m)
set_target_properties(standin_limits PROPERTIES ENABLE_EXPORTS ON)

# NVIDIA's wheels for CUDA 12 do not include the static runtime.
cmake_path(GET CUDA_cudart PARENT_PATH cudart_directory)
if(EXISTS "${cudart_directory}/libcudart_static.a")
  add_executable(static_runtime static_runtime.c)
  target_link_libraries(static_runtime PRIVATE "${cudart_directory}/libcudart_static.a"
                        "${CUDA_cublas}" -l:libstdc++.so.6)
endif()
