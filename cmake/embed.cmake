# embed_text(SOURCES SYMBOL FILE...) appends to the list SOURCES a generated C file that defines
# `const char SYMBOL[]` as the text of the FILEs. CMake itself writes it, by running this file as a
# script, so it needs no other tool and works when cross-compiling.
#
# JavaScript modules become one script, by losing their imports and exports. So their top-level names
# must differ, and the one that starts the work comes last.

if(CMAKE_SCRIPT_MODE_FILE)
  set(text "")
  foreach(input IN LISTS INPUT)
    file(READ "${input}" part)
    string(REGEX REPLACE "\nimport {[^;]*;" "" part "${part}")
    string(REPLACE "\nexport " "\n" part "${part}")
    string(APPEND text "${part}")
  endforeach()
  if(text MATCHES "]]>|</script|</style")
    message(FATAL_ERROR "${INPUT} holds ${CMAKE_MATCH_0}, which would end it early inside a page")
  endif()
  string(HEX "${text}" bytes)
  string(REPEAT "." 48 line)
  string(REGEX REPLACE "(${line})" "\\1\"\n\t\"" bytes "${bytes}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "\\\\x\\1" bytes "${bytes}")
  file(WRITE "${OUTPUT}" "const char ${SYMBOL}[] =\n\t\"${bytes}\";\n")
  return()
endif()

function(embed_text sources symbol)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/" OUTPUT_VARIABLE input)
  set(output "${PROJECT_BINARY_DIR}/embedded/${symbol}.c")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DINPUT=${input}" "-DOUTPUT=${output}" "-DSYMBOL=${symbol}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${input} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    COMMENT "Embedding ${symbol}"
    VERBATIM)
  set(${sources} ${${sources}} "${output}" PARENT_SCOPE)
endfunction()
