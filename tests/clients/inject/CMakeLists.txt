# Programs that the tests inject faults into.
foreach(client error_handling error_handling_legacy fault_effects nondeterministic)
  add_executable(${client} ${client}.c)
  target_link_libraries(${client} PRIVATE ${NVIDIA_LIBRARIES} m)
endforeach()

# The tests compile this file themselves. The target gives clang-tidy its compile command.
add_library(templates OBJECT EXCLUDE_FROM_ALL templates.cpp)

add_executable(fake_faults fake_faults.c)
target_link_libraries(fake_faults PRIVATE ${NVIDIA_LIBRARIES} fake_driver)

# Like a release build: wrappers are inlined, and loops are unrolled.
add_executable(error_handling_optimized error_handling.c)
target_compile_options(error_handling_optimized PRIVATE -O3 -finline -funroll-loops)
target_link_libraries(error_handling_optimized PRIVATE ${NVIDIA_LIBRARIES} m)

add_library(jni_binding SHARED jni_binding.c)
target_link_libraries(jni_binding PRIVATE ${NVIDIA_LIBRARIES})
