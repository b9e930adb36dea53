# Finds NVIDIA's headers and libraries: in a toolkit, or in the directory `nvidia` of their wheels.
# CMake's own FindCUDAToolkit requires nvcc, which this build does not use.
# Results are not cached, so that changing CUDAToolkit_ROOT takes effect in an existing build.
set(CUDAToolkit_ROOT "" CACHE PATH "A CUDA Toolkit, or the directory `nvidia` of NVIDIA's wheels")
if(CUDAToolkit_ROOT)
  file(GLOB wheels LIST_DIRECTORIES true "${CUDAToolkit_ROOT}/*")
  set(roots "${CUDAToolkit_ROOT}" ${wheels})
  set(search_options NO_DEFAULT_PATH)
else()
  set(roots $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda)
endif()

function(require_from_toolkit variable description)
  if(NOT ${variable})
    message(FATAL_ERROR "${description} was not found. Specify a CUDA Toolkit (12.0 or later) with "
                        "-DCUDAToolkit_ROOT=DIR, or run tools/build, which fetches what is needed.")
  endif()
endfunction()

set(CUDA_INCLUDES)
foreach(header cublas_v2.h cusolverDn.h cuda.h crt/host_config.h cupti.h nv/target
               nvtx3/nvToolsExt.h)
  string(MAKE_C_IDENTIFIER "CUDA_${header}" variable)
  find_path(${variable} ${header} HINTS ${roots}
            PATH_SUFFIXES include include/cccl extras/CUPTI/include NO_CACHE ${search_options})
  require_from_toolkit(${variable} ${header})
  list(APPEND CUDA_INCLUDES "${${variable}}")
endforeach()
list(REMOVE_DUPLICATES CUDA_INCLUDES)

foreach(library cublas cublasLt cusolver cudart cupti)
  find_library(CUDA_${library} NAMES ${library} lib${library}.so.13 lib${library}.so.12
               lib${library}.so.11 NAMES_PER_DIR HINTS ${roots}
               PATH_SUFFIXES lib64 lib extras/CUPTI/lib64 NO_CACHE ${search_options})
  require_from_toolkit(CUDA_${library} lib${library})
endforeach()

add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${CUDA_INCLUDES})

file(STRINGS "${CUDA_cuda_h}/cuda.h" version REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "([0-9]+)[0-9][0-9][0-9]" version "${version}")
set(CUDA_MAJOR ${CMAKE_MATCH_1})
if(NOT CUDA_MAJOR MATCHES "^1[23]$")
  message(FATAL_ERROR "blastrace builds against CUDA 12 or 13, and ${CUDA_cuda_h} has CUDA "
                      "${CUDA_MAJOR}. Specify another with -DCUDAToolkit_ROOT=DIR, or run tools/build.")
endif()
