pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.70)
pkg_check_modules(BABELTRACE REQUIRED IMPORTED_TARGET babeltrace2)
pkg_check_modules(SMARTCOLS REQUIRED IMPORTED_TARGET smartcols)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)

add_subdirectories()

get_property(STANDIN_FILES GLOBAL PROPERTY STANDIN_FILES)
target_compile_definitions(tools_elf PRIVATE "STANDIN_FILES=${STANDIN_FILES}")
target_compile_definitions(tools_launch PRIVATE "STANDIN_FILES=${STANDIN_FILES}")
if(SANITIZER_RUNTIME)
  target_compile_definitions(tools_launch PRIVATE SANITIZER_RUNTIME="${SANITIZER_RUNTIME}")
endif()
