# Long-running programs for the tests of pause, resume, capture ranges and the flight recorder.
add_executable(server server.c)
target_link_libraries(server PRIVATE ${NVIDIA_LIBRARIES})

add_executable(fake_server server.c)
target_compile_definitions(fake_server PRIVATE HAS_FAKE_GPU)
target_link_libraries(fake_server PRIVATE ${NVIDIA_LIBRARIES} fake_driver)

add_library(profiling_driver MODULE profiling_driver.c)

# NVIDIA's wheels for CUDA 12 lack the static runtime.
cmake_path(GET CUDA_cudart PARENT_PATH runtime_directory)
if(EXISTS "${runtime_directory}/libcudart_static.a")
  add_executable(static_range static_range.c)
  target_link_libraries(static_range PRIVATE "${runtime_directory}/libcudart_static.a" "${CUDA_cublas}"
                        -l:libstdc++.so.6)
endif()
