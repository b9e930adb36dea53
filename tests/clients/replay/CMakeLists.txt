# The program whose calls the tests of `replay` record.
add_executable(workload workload.c)
target_link_libraries(workload PRIVATE ${NVIDIA_LIBRARIES})
