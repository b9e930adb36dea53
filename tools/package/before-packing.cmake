# CPack runs this on the staged tree. Only the portable archive bundles its dependencies.
if(CPACK_GENERATOR STREQUAL "TGZ")
  execute_process(COMMAND "${CMAKE_CURRENT_LIST_DIR}/bundle" "${CPACK_TEMPORARY_DIRECTORY}"
                  COMMAND_ERROR_IS_FATAL ANY)
endif()
