# Test doubles of NVIDIA's libraries: the spy (spy.h), the mocks (mock.h), the fake driver and CUPTI
# (gpu/fake_gpu.h), and a cublasLt that needs no GPU (forwarding_lt.c).
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(parts cublas cublasLt cusolver legacy call_modern call_legacy)
list(TRANSFORM parts REPLACE "(.+)" "${generated}/\\1.cpp" OUTPUT_VARIABLE sources)
file(GLOB generator CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/trace/api/generator/*.py")
add_custom_command(
  OUTPUT ${sources} "${generated}/expected.json"
  COMMAND "${CMAKE_COMMAND}" -E env "PYTHONPATH=${PROJECT_SOURCE_DIR}/trace/api"
          "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/generate.py"
          ${BLASTRACE_API_OPTIONS} --output "${generated}"
  DEPENDS generate.py ${generator}
  COMMENT "Generating the spy library"
  VERBATIM)
add_custom_target(generated_doubles DEPENDS ${sources})
foreach(part ${parts})
  add_library(${part}_code OBJECT "${generated}/${part}.cpp")
  add_dependencies(${part}_code generated_doubles)
  target_compile_options(${part}_code PRIVATE -O0 -g0 -w)
endforeach()

add_library(spy SHARED spy.c)
add_compile_options(-Wno-unused-parameter)

# Adds a library in tests/DIRECTORY with NVIDIA's soname and symbol version.
function(add_double directory name major)
  set(target ${directory}_${name})
  set(versions "${CMAKE_CURRENT_BINARY_DIR}/${name}.${major}.map")
  file(CONFIGURE OUTPUT "${versions}" CONTENT "lib${name}.so.${major} { global: *; };\n")
  add_library(${target} SHARED ${ARGN})
  target_link_options(${target} PRIVATE "LINKER:--version-script=${versions},-Bsymbolic")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${major}
    LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY "${TEST_BINARIES}/${directory}")
endfunction()

# Adds the spy's cublasLt, cublas and cusolver in tests/DIRECTORY, with the sonames of `release`.
function(add_doubles directory release)
  math(EXPR solver_major "${release} - 1")
  add_double(${directory} cublasLt ${release} $<TARGET_OBJECTS:cublasLt_code>)
  add_double(${directory} cublas ${release} $<TARGET_OBJECTS:cublas_code> $<TARGET_OBJECTS:legacy_code>)
  add_double(${directory} cusolver ${solver_major} $<TARGET_OBJECTS:cusolver_code>)
  target_link_libraries(${directory}_cublasLt PRIVATE spy)
  target_link_libraries(${directory}_cublas PRIVATE spy ${directory}_cublasLt)
  target_link_libraries(${directory}_cusolver PRIVATE spy ${directory}_cublas)
endfunction()

add_doubles(spy_only ${CUDA_MAJOR})

# CUDA 14 represents a release that blastrace does not support.
foreach(release 12 13 14)
  add_doubles(mock${release} ${release})
  target_sources(mock${release}_cublasLt PRIVATE mock_lt.c)
  target_sources(mock${release}_cublas PRIVATE mock_cublas.c mock_legacy.c mock_xt.c)
  target_sources(mock${release}_cusolver PRIVATE mock_cusolver.c)
  foreach(name cublasLt cublas cusolver)
    target_compile_definitions(mock${release}_${name} PRIVATE MOCK_RELEASE=${release})
    target_compile_options(mock${release}_${name} PRIVATE -O2)
  endforeach()
endforeach()

add_library(fake_driver SHARED gpu/driver.c gpu/device_model.c)
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY "${TEST_BINARIES}/fake_gpu")
add_double(fake_gpu cupti ${CUDA_MAJOR} gpu/cupti.c)
add_double(no_cupti cupti ${CUDA_MAJOR} gpu/no_cupti.c)
target_link_libraries(fake_gpu_cupti PRIVATE fake_driver)

add_double(forwarding_lt cublasLt ${CUDA_MAJOR} forwarding_lt.c)
target_compile_definitions(forwarding_lt_cublasLt PRIVATE REAL_LT="${CUDA_cublasLt}")
target_link_libraries(forwarding_lt_cublasLt PRIVATE standin_cudart_${CUDA_MAJOR})
