pkg_check_modules(TEST_NEEDS REQUIRED IMPORTED_TARGET cmocka libdw)

# Each unit/test_*.c is a program. Unit tests may reach into src/.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
if(RINGTAP_SANITIZE STREQUAL thread)
  # These have one thread, and are slow. test_walks also allocates in the handler of its own single
  # steps, which TSan forbids.
  list(FILTER unit_tests EXCLUDE REGEX "/test_(decode|inference|rules|walks)\\.c$")
endif()
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE ringtap_static PkgConfig::TEST_NEEDS ${CMAKE_DL_LIBS})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT DEBUGINFOD_URLS=)
endforeach()
if(TARGET test_decode)
  target_link_libraries(test_decode PRIVATE Zydis)
endif()

foreach(name counts maps rings)
  add_executable(test_libperf_${name} libperf/test_${name}.c)
  target_link_libraries(test_libperf_${name} PRIVATE ringtap_perf PkgConfig::TEST_NEEDS)
  add_test(NAME test_libperf_${name} COMMAND test_libperf_${name})
endforeach()

add_subdirectory(fuzz)
