# Programs that run on the fake driver and the fake CUPTI.
add_executable(fake_work fake_work.c)
add_executable(fake_profiled fake_profiled.c)
target_link_libraries(fake_work PRIVATE ${NVIDIA_LIBRARIES} fake_driver)
target_link_libraries(fake_profiled PRIVATE ${NVIDIA_LIBRARIES} fake_gpu_cupti fake_driver)
