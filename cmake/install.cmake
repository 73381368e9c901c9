# What `cmake --install` and CPack deliver. Nothing in it names the prefix, so the tree can move.
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/ringtap")

install(TARGETS ringtap)
if(RINGTAP_STATIC)
  install(TARGETS ringtap-static COMPONENT static EXCLUDE_FROM_ALL)
endif()
install(TARGETS ringtap_shared ringtap_archive EXPORT ringtap)
install(DIRECTORY include/ringtap TYPE INCLUDE)

# libperf's headers get a folder of their own, so that upstream's can be installed too.
set_target_properties(ringtap_perf PROPERTIES EXPORT_NAME libperf)
set_target_properties(ringtap_perf_static PROPERTIES EXPORT_NAME libperf_static)
install(TARGETS ringtap_perf ringtap_perf_static EXPORT ringtap)
install(DIRECTORY include/perf include/internal
        DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/ringtap-libperf")

install(EXPORT ringtap NAMESPACE ringtap:: FILE ringtap-config.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(ringtap-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/ringtap-config-version.cmake" DESTINATION "${package_folder}")

file(RELATIVE_PATH includedir_from_libdir "${CMAKE_INSTALL_FULL_LIBDIR}"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(JOIN archive_needs " -l" needs)
configure_file(cmake/ringtap.pc.in ringtap.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/ringtap.pc"
              "${PROJECT_BINARY_DIR}/src/libperf/ringtap-libperf.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

install(FILES completions/ringtap.bash RENAME ringtap
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES completions/_ringtap DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
install(FILES LICENSE RENAME copyright TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

# The commands' pages come from their help, so the command must be able to run here.
find_program(SCDOC scdoc)
if(SCDOC AND NOT CMAKE_CROSSCOMPILING AND NOT RINGTAP_SANITIZE)
  file(GLOB manual_sources CONFIGURE_DEPENDS man/* include/ringtap/*.h)
  add_custom_command(
    OUTPUT man/man1/ringtap.1 man/man3/libringtap.3
    COMMAND "${PROJECT_SOURCE_DIR}/man/generate" $<TARGET_FILE:ringtap> ${PROJECT_VERSION} man
    DEPENDS ringtap ${manual_sources}
    COMMENT "Writing the manual"
    VERBATIM)
  add_custom_target(ringtap_manual ALL DEPENDS man/man1/ringtap.1)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/man/man1" "${PROJECT_BINARY_DIR}/man/man3" TYPE MAN)
elseif(NOT RINGTAP_SANITIZE)
  message(WARNING "no manual will be installed: it needs scdoc and a native build")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ringtap project" CACHE STRING "The .deb's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/debian.cmake")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "ringtap records whole stacks without frame pointers, in perf's file format.
This package has the command, the libraries, their headers and the Python package.")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# These are loaded on demand, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcurl4, libdebuginfod1, libllvm14, libpfm4")
if(TARGET ringtap_python)
  set(CPACK_RINGTAP_PYTHON_FOLDER "${PROJECT_BINARY_DIR}/python")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3 (>= 3.11), python3-pandas")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_LIST_DIR}/prerm")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
endif()
include(CPack)
