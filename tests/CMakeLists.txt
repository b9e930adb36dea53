enable_language(CXX)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

set(TEST_BINARIES "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_C_VISIBILITY_PRESET default)
link_libraries(cuda_headers)
add_subdirectory(doubles)
add_subdirectory(clients)

file(GENERATE OUTPUT "${TEST_BINARIES}/build.json" CONTENT "{
  \"cuda_major\": ${CUDA_MAJOR},
  \"libraries\": [\"${CUDA_cublas}\", \"${CUDA_cublasLt}\", \"${CUDA_cusolver}\", \"${CUDA_cudart}\"],
  \"includes\": \"${CUDA_INCLUDES}\",
  \"sanitize\": \"${BLASTRACE_SANITIZE}\",
  \"sanitizer_runtime\": \"${SANITIZER_RUNTIME}\"
}\n")

# Each file is one test, named after its path: tools/read/test_log.py is tools.read.log. Those in C
# are unit tests, and those in Python run the product.
file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     test_*.c test_*.py)
list(FILTER test_files EXCLUDE REGEX ^clients/)
set(test_names)
foreach(file ${test_files})
  string(REGEX REPLACE "/test_(.*)\\..*" ".\\1" name ${file})
  string(REPLACE / . name ${name})
  list(APPEND test_names ${name})
  if(file MATCHES "\\.c$")
    add_executable(${name} ${file})
    target_link_libraries(${name} PRIVATE tools_cmd tools_lttng_shim trace PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${name})
  else()
    add_test(NAME ${name} COMMAND "${PYTEST}" ${file} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
      ENVIRONMENT "BLASTRACE_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
  endif()
endforeach()

# Labels the tests whose names start with any of the patterns. A pattern must match a test, so that
# renaming one cannot drop it from a CI stage.
function(label_tests label)
  foreach(pattern ${ARGN})
    set(matches ${test_names})
    list(FILTER matches INCLUDE REGEX "^${pattern}")
    if(NOT matches)
      message(FATAL_ERROR "Label ${label}: pattern '${pattern}' matches no test.")
    endif()
    set_property(TEST ${matches} APPEND PROPERTY LABELS ${label})
  endforeach()
endfunction()

# Not repeated under ASan: they mostly run other programs (Chromium, compilers, CMake, MPI), or pin
# the names in output that other tests also produce.
label_tests(single_pass api.table ci interface tools.cmd tools.docs tools.export.export_html
            tools.read.cpp_programs tools.record.open_mpi)
# Repeated under TSan: the product runs several threads in them, or forks beside threads.
label_tests(concurrency inject.rule_matching interpose.processes standin.limits tools.sweep.sweep
            tools.record.flight_recorder tools.record.pause_resume trace.gpu trace.ipc
            trace.manual_sessions trace.ranges trace.throughput)
# Repeated against CUDA 12: they depend on NVIDIA's headers or libraries.
label_tests(cuda_release api interface.trace_format interpose.forwarding standin tools.check.check$
            trace.events trace.gpu_time trace.real_libraries)
# CTest starts these first, so that no CPU idles while the last of them finishes.
set_tests_properties(tools.sweep.sweep tools.replay.replay interpose.processes interpose.linkage
                     tools.record.flight_recorder tools.record.pause_resume PROPERTIES COST 100)
label_tests(gpu gpu)
list(FILTER test_names INCLUDE REGEX ^gpu)
set_tests_properties(${test_names} PROPERTIES RESOURCE_LOCK gpu)
