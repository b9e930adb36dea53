# Programs that generate traces for the reader benchmark and for docs/babeltrace.md.
add_executable(long_job long_job.c)
target_link_libraries(long_job PRIVATE ${NVIDIA_LIBRARIES} fake_driver)

add_executable(user_tracepoint user_tracepoint.c)
target_include_directories(user_tracepoint SYSTEM PRIVATE ${LTTNG_UST_INCLUDE_DIRS})
target_link_libraries(user_tracepoint PRIVATE ${NVIDIA_LIBRARIES} fake_driver ${LTTNG_UST_LDFLAGS}
                      ${CMAKE_DL_LIBS})
