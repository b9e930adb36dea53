cmake_minimum_required(VERSION 4.4)
project(blastrace VERSION 0.1.0 LANGUAGES C ASM)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "blastrace runs on Linux on x86-64.")
endif()
if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU" OR CMAKE_C_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "blastrace needs GCC 16 or later, and ${CMAKE_C_COMPILER} is "
          "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}. Delete the build directory, and name "
          "another in CC and CXX.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

option(BLASTRACE_TESTS "Build the tests" OFF)
set(BLASTRACE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
# CMAKE_C_STANDARD would leave out GCC's default, which Clang's tools do not share.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-std=gnu23;-Wall;-Wextra;-Wshadow>")
# A union value is often set through one member, and then hashed or compared through the widest.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-fzero-init-padding-bits=unions>")
# Linkers differ in their defaults. These let LD_LIBRARY_PATH choose the cuBLAS, and debuggers
# find the symbols of a stripped package.
add_link_options("LINKER:--enable-new-dtags,--build-id")

# The build tree is laid out as the installed one, so the command finds its files in either.
set(BLASTRACE_BIN "${PROJECT_BINARY_DIR}/bin")
set(BLASTRACE_LIB "${PROJECT_BINARY_DIR}/lib")
set(BLASTRACE_GENERATED "${PROJECT_BINARY_DIR}/generated")
include_directories("${PROJECT_SOURCE_DIR}" "${BLASTRACE_GENERATED}")

find_package(PkgConfig REQUIRED)
include(trace/cuda/toolkit.cmake)
include(tools/modules.cmake)

add_subdirectory(trace)
add_subdirectory(inject)
add_subdirectory(interpose)
add_subdirectory(tools)
if(BLASTRACE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
