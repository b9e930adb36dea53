# Programs that make ordinary cuBLAS and cuSOLVER calls.
foreach(client calls legacy no_gpu solver)
  add_executable(${client} ${client}.c)
  target_link_libraries(${client} PRIVATE ${NVIDIA_LIBRARIES})
endforeach()

add_executable(all_functions all_functions.c)
target_link_libraries(all_functions PRIVATE call_modern_code call_legacy_code ${NVIDIA_LIBRARIES}
                      spy)
set_target_properties(all_functions PROPERTIES LINKER_LANGUAGE C)
