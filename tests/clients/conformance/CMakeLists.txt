# The program that checks the results and statuses of cuBLAS, cuSOLVER and the CUDA runtime.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(conformance ${sources})
target_compile_options(conformance PRIVATE -O1)
target_link_libraries(conformance PRIVATE ${NVIDIA_LIBRARIES} m)
