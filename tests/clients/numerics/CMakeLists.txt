# Programs whose calls produce NaN or Inf.
add_executable(overflows overflows.c)
target_link_libraries(overflows PRIVATE ${NVIDIA_LIBRARIES})

add_executable(fake_overflows fake_overflows.c)
target_link_libraries(fake_overflows PRIVATE ${NVIDIA_LIBRARIES} fake_driver m)

add_library(lt_without_gpu SHARED lt_without_gpu.c)
target_compile_options(lt_without_gpu PRIVATE -Wno-unused-parameter)
