# Each NAME.c is a libFuzzer target. Like unit tests, they may reach into src/.
file(GLOB fuzzers CONFIGURE_DEPENDS *.c)
foreach(source ${fuzzers})
  get_filename_component(name ${source} NAME_WE)
  # Without libFuzzer they are only compiled, so that the warnings and the linter see them.
  if(RINGTAP_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} ${source})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${source})
  endif()
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(fuzz_${name} PRIVATE ringtap_static)
endforeach()

set(cli ${PROJECT_SOURCE_DIR}/cli)
target_include_directories(fuzz_flag_values PRIVATE ${cli})
target_sources(fuzz_flag_values PRIVATE ${cli}/flags/values.c ${cli}/terminal/figures.c
                                        ${cli}/reading/clauses.c)
target_include_directories(fuzz_push_reason PRIVATE ${cli})
target_sources(fuzz_push_reason PRIVATE ${cli}/push/reason.c)
