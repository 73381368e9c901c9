# The Python package, laid out in python/ringtap of the build folder. Its extension has the library
# linked into it, and keeps to the stable ABI of Python 3.11.

set(RINGTAP_PYTHON_HEADERS "" CACHE PATH "The folder of Python.h; by default pkg-config finds it")
set(headers "${RINGTAP_PYTHON_HEADERS}")
if(NOT headers)
  pkg_check_modules(PYTHON QUIET python3>=3.11)
  if(NOT PYTHON_FOUND)
    message(WARNING "the Python package will not be built: it needs the headers of Python 3.11 or later")
    return()
  endif()
  set(headers ${PYTHON_INCLUDE_DIRS})
endif()

set(package "${CMAKE_CURRENT_BINARY_DIR}/ringtap")
file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
add_library(ringtap_python MODULE ${native_sources})
target_include_directories(ringtap_python SYSTEM PRIVATE ${headers})
target_compile_definitions(ringtap_python PRIVATE Py_LIMITED_API=0x030b0000)
target_compile_options(ringtap_python PRIVATE ${source_warnings})
target_link_libraries(ringtap_python PRIVATE ringtap_static)
target_link_options(ringtap_python PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
set_target_properties(ringtap_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY "${package}")

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     ringtap/*.py ringtap/*.pyi ringtap/py.typed)
foreach(module ${modules})
  configure_file(${module} ${module} COPYONLY)
endforeach()

# Only the .deb asks for this component. Elsewhere, pip knows where a package belongs.
install(TARGETS ringtap_python DESTINATION ringtap COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY ringtap DESTINATION . COMPONENT python EXCLUDE_FROM_ALL
        PATTERN __pycache__ EXCLUDE)
