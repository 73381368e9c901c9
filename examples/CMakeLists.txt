# A project of its own, which uses an installed ringtap:
#
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.18)
project(ringtap_examples LANGUAGES C)

set(LIBRARY ringtap::ringtap CACHE STRING "ringtap::ringtap, which is shared, or ringtap::static")
find_package(ringtap 0.1 REQUIRED)

foreach(name count flight_recorder read_recording self_profile tracepoint wall_clock)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE ${LIBRARY})
endforeach()
