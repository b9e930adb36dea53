# Each source directory is one library, whose target is its path with `_` for `/`.

# Applies the sanitizers to the product's own code, and to nothing else.
add_library(sanitizer_options INTERFACE)
if(BLASTRACE_SANITIZE)
  target_compile_options(sanitizer_options INTERFACE -fsanitize=${BLASTRACE_SANITIZE}
                         -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1)
  target_link_options(sanitizer_options INTERFACE -fsanitize=${BLASTRACE_SANITIZE})
endif()
# A sanitizer's runtime must come before libc, so a library that needs one is preloaded with it.
if(BLASTRACE_SANITIZE MATCHES "(a)ddress|(t)hread")
  execute_process(
    COMMAND "${CMAKE_C_COMPILER}" -print-file-name=lib${CMAKE_MATCH_1}${CMAKE_MATCH_2}san.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REAL_PATH "${runtime}" SANITIZER_RUNTIME)
endif()

# Defines the library of the current directory from its *.c and *.S files.
#   USES             the directories, or single headers, that it may include; .ci/check_layers.py
#                    enforces this list
#   LINKS            external libraries
#   SOURCES          generated sources
#   PROGRAM_SOURCES  sources to omit, because an executable or shared library compiles them
#   EARLY_SOURCES    sources that run before a sanitizer's runtime has started
#   OBJECT           link every object file, including those that nothing references
#   UNSANITIZED      never compile with a sanitizer
# TARGET_plain is the same library without sanitizers or LINKS, for code that is loaded into LTTng's
# daemons or replaces NVIDIA's libraries.
function(add_module)
  cmake_parse_arguments(PARSE_ARGV 0 arg "OBJECT;UNSANITIZED" ""
                        "USES;LINKS;SOURCES;PROGRAM_SOURCES;EARLY_SOURCES")
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY "${PROJECT_SOURCE_DIR}"
             OUTPUT_VARIABLE directory)
  string(REPLACE / _ target "${directory}")
  list(TRANSFORM arg_USES REPLACE "/[^/]+\\.h$" "")
  list(TRANSFORM arg_USES REPLACE / _)
  list(TRANSFORM arg_USES APPEND _plain OUTPUT_VARIABLE plain_dependencies)
  list(TRANSFORM arg_LINKS REPLACE ".+" "$<COMPILE_ONLY:$<TARGET_NAME_IF_EXISTS:\\0>>"
       OUTPUT_VARIABLE external_headers)

  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c *.S)
  list(REMOVE_ITEM sources ${arg_PROGRAM_SOURCES})
  set_source_files_properties(${arg_EARLY_SOURCES}
                              PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-fno-builtin")
  set(type STATIC)
  set(scope PUBLIC)
  if(arg_OBJECT)
    set(type OBJECT)
  elseif(NOT sources)
    set(type INTERFACE)
    set(scope INTERFACE)
  endif()

  add_library(${target} ${type} ${sources} ${arg_SOURCES})
  add_dependencies(${target} generated_api)
  if(arg_UNSANITIZED)
    target_link_libraries(${target} ${scope} ${plain_dependencies} ${arg_LINKS})
    add_library(${target}_plain ALIAS ${target})
    return()
  endif()
  target_link_libraries(${target} ${scope} ${arg_USES} ${arg_LINKS} sanitizer_options)
  add_library(${target}_plain ${type} EXCLUDE_FROM_ALL ${sources} ${arg_SOURCES})
  target_link_libraries(${target}_plain ${scope} ${plain_dependencies} ${external_headers})
  set_target_properties(${target}_plain PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(${target}_plain generated_api)
endfunction()

# Adds each subdirectory that has a CMakeLists.txt.
function(add_subdirectories)
  file(GLOB list_files CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list_file ${list_files})
    cmake_path(GET list_file PARENT_PATH subdirectory)
    add_subdirectory("${subdirectory}")
  endforeach()
endfunction()
