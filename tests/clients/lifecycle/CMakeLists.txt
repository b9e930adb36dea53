# Programs that use threads, fork, exec, signals and file descriptors around their calls.
foreach(client concurrent_dlopen descriptors exit_modes forks threads)
  add_executable(${client} ${client}.c)
  target_link_libraries(${client} PRIVATE ${NVIDIA_LIBRARIES})
endforeach()
set_target_properties(concurrent_dlopen PROPERTIES ENABLE_EXPORTS ON)

foreach(library allocator_shim ctor_dtor_library dlopen_wrapper gemm_wrapper)
  add_library(${library} SHARED ${library}.c)
endforeach()
target_link_libraries(ctor_dtor_library PRIVATE ${NVIDIA_LIBRARIES})

add_executable(with_ctor_dtor_library exit_modes.c)
target_link_libraries(with_ctor_dtor_library PRIVATE ${NVIDIA_LIBRARIES} -Wl,--no-as-needed
                      ctor_dtor_library)
target_link_options(with_ctor_dtor_library PRIVATE "LINKER:-rpath,${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")

foreach(sanitizer address thread)
  foreach(client exit_modes forks threads)
    add_executable(${client}_${sanitizer} ${client}.c)
    target_compile_options(${client}_${sanitizer} PRIVATE -fsanitize=${sanitizer})
    target_link_libraries(${client}_${sanitizer} PRIVATE -fsanitize=${sanitizer}
                          ${NVIDIA_LIBRARIES})
  endforeach()
endforeach()
