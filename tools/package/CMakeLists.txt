# Installs documentation and shell completion, and defines the .deb and the portable archive.
# `cpack` in the build directory creates both.
set(share "${PROJECT_BINARY_DIR}/share")
configure_file(completion.bash "${share}/bash-completion/completions/blastrace" COPYONLY)
configure_file(blastrace-config.cmake "${share}/cmake/blastrace/blastrace-config.cmake" COPYONLY)
install(DIRECTORY "${share}" DESTINATION .)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs/" DESTINATION share/doc/blastrace/docs)
install(FILES "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/CHANGELOG.md"
              "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION share/doc/blastrace)
install(FILES ../examples/job.py ../examples/least_squares.c
        DESTINATION share/doc/blastrace/examples)

find_program(LOWDOWN lowdown)
if(LOWDOWN)
  file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/*.md")
  add_custom_command(
    OUTPUT "${share}/man/man1/blastrace.1"
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/write-manual" $<TARGET_FILE:blastrace> "${share}/man"
    DEPENDS blastrace write-manual ${pages}
    VERBATIM)
  add_custom_target(manual ALL DEPENDS "${share}/man/man1/blastrace.1")
else()
  message(STATUS "Skipping the manual pages, because lowdown is not installed.")
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME "blastrace-${PROJECT_VERSION}-linux-x86_64")
set(CPACK_PACKAGE_CONTACT "The blastrace authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "trace cuBLAS and cuSOLVER calls, and make them fail")
set(CPACK_PACKAGE_DESCRIPTION "Records the arguments, status and GPU time of an unmodified
program's calls with LTTng, and injects failures to run its error paths.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_SOURCE_DIR}/before-packing.cmake")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Programs and dlopen targets, which dpkg-shlibdeps cannot detect. It does find liblttng-ctl.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "lttng-tools (>= 2.13), lttng-tools (<< 2.14), liblttng-ust1 (>= 2.13), libopenblas0")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS babeltrace2)
include(CPack)
