# CPack runs this on the tree that it is about to pack, to put it in Debian's form.

if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
set(share "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share")

# Debian's zsh looks in site-functions only below /usr/local.
file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")

if(CPACK_RINGTAP_PYTHON_FOLDER)
  # CPack would warn that the extension has no soname.
  set(CMAKE_SUPPRESS_DEVELOPER_WARNINGS ON CACHE INTERNAL "")
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env --unset=DESTDIR
            "${CMAKE_COMMAND}" --install "${CPACK_RINGTAP_PYTHON_FOLDER}" --component python --strip
            --prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/lib/python3/dist-packages"
    OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endif()

file(GLOB pages "${share}/man/man?/*")
if(pages)
  execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
endif()
