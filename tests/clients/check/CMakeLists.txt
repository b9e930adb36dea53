# Programs with API misuse for `check` to report.
add_executable(api_misuse api_misuse.c)
target_link_libraries(api_misuse PRIVATE ${NVIDIA_LIBRARIES})

add_executable(fake_api_misuse fake_api_misuse.c)
target_link_libraries(fake_api_misuse PRIVATE ${NVIDIA_LIBRARIES} fake_driver)
