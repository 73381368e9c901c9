# The command. It sees include/ and not src/, and has our library linked into it.

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS cli/*.c)
add_library(ringtap_command OBJECT ${command_sources})
target_include_directories(ringtap_command PRIVATE include cli)
target_compile_options(ringtap_command PRIVATE ${source_warnings} ${lto_compile_options})
target_link_libraries(ringtap_command PUBLIC PkgConfig::COMMAND_NEEDS)

add_executable(ringtap)
target_link_libraries(ringtap PRIVATE ringtap_command ringtap_static)
target_link_options(ringtap PRIVATE LINKER:--as-needed ${lto_link_options})
if(RINGTAP_SANITIZE)
  # The tests start it thousands of times, and a sanitizer adds 3 MB of data to relocate.
  target_link_options(ringtap PRIVATE -no-pie)
endif()

if(RINGTAP_STATIC)
  if(RINGTAP_SANITIZE)
    message(FATAL_ERROR "sanitizers cannot be linked statically: turn RINGTAP_STATIC off")
  endif()
  add_executable(ringtap-static cmake/static_libc.c
                 $<TARGET_OBJECTS:ringtap_command> $<TARGET_OBJECTS:ringtap_objects>)
  target_compile_options(ringtap-static PRIVATE ${source_warnings})
  target_link_options(ringtap-static PRIVATE -static-pie ${lto_link_options}
                      LINKER:--wrap=dlopen,--wrap=getpwnam_r
                      LINKER:--wrap=getpwuid_r,--wrap=getgrnam_r,--wrap=getgrouplist)
  target_link_libraries(ringtap-static PRIVATE -Wl,--start-group ${COMMAND_NEEDS_STATIC_LDFLAGS}
                        ${LIBRARY_NEEDS_STATIC_LDFLAGS} ${IBERTY} m -Wl,--end-group)
endif()
