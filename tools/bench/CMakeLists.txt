# The programs that tools/bench/run measures.
set(programs gpu_calls.c host_calls.c lttng_baseline.c cupti_baseline.c sweep_target.c)
add_module(USES trace/base PROGRAM_SOURCES ${programs})

link_libraries(cuda_headers)
add_executable(gpu_calls gpu_calls.c)
target_link_libraries(gpu_calls PRIVATE
                      "${CUDA_cublas}" "${CUDA_cublasLt}" "${CUDA_cusolver}" "${CUDA_cudart}")
add_executable(host_calls host_calls.c)
target_link_libraries(host_calls PRIVATE "${CUDA_cublas}" "${CUDA_cublasLt}" ${CMAKE_DL_LIBS})
add_executable(lttng_baseline lttng_baseline.c)
target_include_directories(lttng_baseline SYSTEM PRIVATE ${LTTNG_UST_INCLUDE_DIRS})
target_link_libraries(lttng_baseline PRIVATE ${LTTNG_UST_LDFLAGS} ${CMAKE_DL_LIBS})
add_library(cupti_baseline MODULE cupti_baseline.c)
target_link_libraries(cupti_baseline PRIVATE "${CUDA_cupti}")
add_executable(sweep_target sweep_target.c)
target_link_libraries(sweep_target PRIVATE "${CUDA_cublas}")
