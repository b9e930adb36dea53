# The programs that the tests trace. They have no RPATH, so that each test selects
# the libraries with LD_LIBRARY_PATH.
set(CMAKE_SKIP_BUILD_RPATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${TEST_BINARIES}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${TEST_BINARIES}/bin")
add_compile_options(-g -fno-inline -fno-optimize-sibling-calls)
add_link_options("LINKER:--as-needed,--allow-shlib-undefined")
set(NVIDIA_LIBRARIES "${CUDA_cublas}" "${CUDA_cublasLt}" "${CUDA_cusolver}" "${CUDA_cudart}")

add_subdirectories()
