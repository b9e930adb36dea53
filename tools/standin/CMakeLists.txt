# The CPU emulation of cuBLAS, cuSOLVER and the CUDA runtime that --standin preloads.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

set(install_directory blastrace/standin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${BLASTRACE_LIB}/${install_directory}")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN")
set(CMAKE_C_VISIBILITY_PRESET default)
link_libraries(cuda_headers)
include_directories("${CMAKE_CURRENT_BINARY_DIR}")

set(generated labels.h cublas_entries.c cusolver_entries.c
              cudart_stubs.S cublas_stubs.S cublasLt_stubs.S cusolver_stubs.S)
list(TRANSFORM generated PREPEND "${CMAKE_CURRENT_BINARY_DIR}/")
file(GLOB api_generator CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/trace/api/generator/*.py")
set(api_tables arguments.txt routines.txt)
list(TRANSFORM api_tables PREPEND "${PROJECT_SOURCE_DIR}/trace/api/")
add_custom_command(
  OUTPUT ${generated}
  COMMAND "${CMAKE_COMMAND}" -E env "PYTHONPATH=${PROJECT_SOURCE_DIR}/trace/api"
          "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/generate.py"
          ${BLASTRACE_API_OPTIONS} --cudart "${CUDA_cudart}" --output "${CMAKE_CURRENT_BINARY_DIR}"
  DEPENDS generate.py functions.txt ${api_generator} ${api_tables}
          "${CUDA_cublas}" "${CUDA_cusolver}"
  COMMENT "Generating the stand-in's entry points"
  VERBATIM)
add_custom_target(standin_generated DEPENDS ${generated})
set_source_files_properties(cublas_entries.c cusolver_entries.c PROPERTIES COMPILE_OPTIONS "-O0;-g0")

# Adds a shared library to STANDIN_FILES, in preload order. `exports` is its version script.
function(add_preloaded_library target file exports)
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${target}.map")
  file(CONFIGURE OUTPUT "${script}" CONTENT "${exports}\n")
  add_library(${target} SHARED ${ARGN})
  add_dependencies(${target} standin_generated)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script},-Bsymbolic,-z,defs")
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file})
  install(TARGETS ${target} LIBRARY DESTINATION lib/${install_directory})
  set_property(GLOBAL APPEND_STRING PROPERTY STANDIN_FILES "\"${install_directory}/${file}\",")
endfunction()

add_subdirectories()
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
add_module(
  UNSANITIZED
  USES trace/cuda/driver.h tools/standin/device tools/standin/routines tools/standin/runtime
  PROGRAM_SOURCES ${sources})

# It has the driver's soname but another file name, so that no library search finds it.
add_preloaded_library(standin_driver driver.so "{ global: cu*; local: *; };" driver.c)
set_target_properties(standin_driver PROPERTIES NO_SONAME ON)
target_link_options(standin_driver PRIVATE "LINKER:-soname,libcuda.so.1")
target_link_libraries(standin_driver PRIVATE standin_device)

add_library(standin_cudart OBJECT cudart_stubs.S)
add_library(standin_cublas OBJECT cublas.c grouped_gemm.c cublas_entries.c cublas_stubs.S)
add_library(standin_cublasLt OBJECT cublasLt_stubs.S)
add_library(standin_cusolver OBJECT cusolver.c cusolver_entries.c cusolver_stubs.S)

# Each has the soname and the symbol version of NVIDIA's. The toolkit's own release comes first.
set(releases ${CUDA_MAJOR} 12 13)
list(REMOVE_DUPLICATES releases)
foreach(release ${releases})
  foreach(name cudart cublas cublasLt cusolver)
    set(major ${release})
    if(name STREQUAL cusolver)
      math(EXPR major "${release} - 1")
    endif()
    set(target standin_${name}_${release})
    set(soname lib${name}.so.${major})
    add_dependencies(standin_${name} standin_generated)
    add_preloaded_library(${target} ${soname}
      "${soname} { global: cu*; __cuda*; blastrace_*; local: *; };" version_specific.c)
    target_compile_definitions(${target} PRIVATE RELEASE=${release} IS_${name})
    target_link_libraries(${target} PRIVATE standin_${name} tools_standin_routines standin_device m)
  endforeach()
  target_link_libraries(standin_cudart_${release} PRIVATE tools_standin_runtime)
endforeach()
