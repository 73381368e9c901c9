# Compiles through ccache, with one set of cache entries for every checkout of the project.
option(RINGTAP_CCACHE "Compile through ccache, if it is installed" ${RINGTAP_TESTS})

if(RINGTAP_CCACHE AND NOT CMAKE_C_COMPILER_LAUNCHER)
  find_program(CCACHE ccache)
  if(CCACHE)
    set(CMAKE_C_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${CCACHE}")
    # Debug information names sources relative to the checkout, so a debugger starts there.
    file(RELATIVE_PATH build_folder "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}")
    add_compile_options("-fdebug-prefix-map=${PROJECT_BINARY_DIR}=${build_folder}")
  endif()
endif()
