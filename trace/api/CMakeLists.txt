# The API table, struct call, operands, argument rules and selectors.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_program(CASTXML castxml REQUIRED)

file(GLOB generator_inputs CONFIGURE_DEPENDS generator/*.py *.txt)
list(FILTER generator_inputs EXCLUDE REGEX CMakeLists)
set(tables api_table.c argument_table.c operand_table.c)
set(generated ${tables} api_ids.h wrappers.c entries.inc versions.map)
list(TRANSFORM tables PREPEND "${BLASTRACE_GENERATED}/")
list(TRANSFORM generated PREPEND "${BLASTRACE_GENERATED}/")
set(BLASTRACE_API_OPTIONS --include ${CUDA_INCLUDES} --cublas "${CUDA_cublas}"
    --cublasLt "${CUDA_cublasLt}" --cusolver "${CUDA_cusolver}" CACHE INTERNAL "")
add_custom_command(
  OUTPUT ${generated}
  COMMAND Python3::Interpreter -B -m generator ${BLASTRACE_API_OPTIONS}
          --output "${BLASTRACE_GENERATED}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  DEPENDS ${generator_inputs} "${CUDA_cublas}" "${CUDA_cublasLt}" "${CUDA_cusolver}"
  COMMENT "Generating the API table"
  VERBATIM)
add_custom_target(generated_api DEPENDS ${generated})

add_module(SOURCES ${tables})
