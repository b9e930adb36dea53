# Programs and plugins that reach cuBLAS through each kind of linkage.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${TEST_BINARIES}/linkage")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${TEST_BINARIES}/linkage")
add_link_options("LINKER:-z,lazy")
set_source_files_properties(caller.c PROPERTIES COMPILE_OPTIONS "-O2;-foptimize-sibling-calls")

# Adds a shared library, or if kind is `program`, a dl_driver.c executable with the extra sources.
function(add_variant kind name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LINKS;OPTIONS")
  if(kind STREQUAL program)
    add_executable(${name} dl_driver.c dlsym_caller.c ${arg_UNPARSED_ARGUMENTS})
  else()
    add_library(${name} SHARED ${arg_UNPARSED_ARGUMENTS})
  endif()
  target_link_libraries(${name} PRIVATE ${arg_LINKS})
  target_compile_options(${name} PRIVATE ${arg_OPTIONS})
  target_link_options(${name} PRIVATE "LINKER:--no-as-needed")
endfunction()

add_variant(program dl_driver)
add_variant(program linked caller.c LINKS mock13_cublas)
add_variant(program no_plt caller.c LINKS mock13_cublas OPTIONS -fno-plt)
add_variant(program no_pie caller.c LINKS mock13_cublas OPTIONS -fno-pie)
target_link_options(no_pie PRIVATE -no-pie)
set_target_properties(no_pie PROPERTIES POSITION_INDEPENDENT_CODE OFF)
add_variant(program linked14 caller.c LINKS mock14_cublas)

foreach(release 12 13 14)
  add_variant(library plugin${release} caller.c LINKS mock${release}_cublas)
endforeach()
add_variant(library unversioned caller.c)
add_variant(library ctor_dtor_plugin caller.c LINKS mock13_cublas OPTIONS -DCALLS_FROM_CTOR_AND_DTOR)
add_variant(library wheel_plugin caller.c LINKS mock13_cublas)
set_target_properties(wheel_plugin PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH "$ORIGIN/../nvidia/cublas/lib")
add_variant(library wrapper wrapper.c)

# Libraries that call dlsym: standalone, linked to cuBLAS, loading it, and as its sibling dependency.
add_variant(library dlsym_caller dlsym_caller.c)
add_variant(library linked_dlsym_caller dlsym_caller.c LINKS mock13_cublas)
add_variant(library dlopen_caller dlsym_caller.c OPTIONS -DLOADS_CUBLAS)
add_variant(library dlsym_caller_then_cublas empty.c LINKS dlsym_caller mock13_cublas)
add_variant(program with_dlsym_caller LINKS dlsym_caller mock13_cublas)

# More instances of cuBLAS 13, each of which returns a different version.
add_double(second cublas 13 minimal_cublas.c)
target_compile_definitions(second_cublas PRIVATE VERSION=131)
add_double(renamed cublas 13 minimal_cublas.c)
target_compile_definitions(renamed_cublas PRIVATE VERSION=132)
set_target_properties(renamed_cublas PROPERTIES OUTPUT_NAME cublas-1a2b3c4d)
add_variant(library renamed_cublas_plugin caller.c LINKS renamed_cublas)
add_variant(library future_function_plugin caller.c LINKS second_cublas
            OPTIONS -DcublasGetVersion_v2=cublasFutureFunction)

# Stripped, as a released program is.
foreach(library CUBLAS CUBLASLT CUSOLVER)
  string(TOLOWER ${library} name)
  add_variant(program static_${name} static_cublas_marker.c OPTIONS -D${library})
  target_link_options(static_${name} PRIVATE -s)
endforeach()
add_variant(library static_plugin static_cublas_marker.c OPTIONS -DCUBLAS)
add_variant(library stubs static_cublas_marker.c OPTIONS -DSTUBS)
add_variant(library driver empty.c)
set_target_properties(driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)

# Libraries with just the functions of other_releases.txt, and a caller of them all.
set(table "${PROJECT_SOURCE_DIR}/trace/api/other_releases.txt")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
foreach(library "cublas;cublas[A-KM-Z]" "cublasLt;cublasLt" "cusolver;cusolver")
  list(POP_FRONT library name prefix)
  file(STRINGS "${table}" rows REGEX "^${prefix}")
  list(TRANSFORM rows REPLACE "^([^ ]+).*" "FUNCTION(\\1)")
  list(JOIN rows "\n" rows)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "${rows}\n")
  foreach(release 12 13)
    set(major ${release})
    if(name STREQUAL cusolver)
      math(EXPR major "${release} - 1")
    endif()
    add_double(others${release} ${name} ${major} other_release_library.c)
    target_compile_definitions(others${release}_${name} PRIVATE LIST="${name}.inc")
    target_include_directories(others${release}_${name} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  endforeach()
endforeach()
foreach(release 12 13)
  add_variant(program calls_others${release} other_release_caller.c
    LINKS others${release}_cublas others${release}_cublasLt others${release}_cusolver
    OPTIONS "-I${CMAKE_CURRENT_BINARY_DIR}")
endforeach()
