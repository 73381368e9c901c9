#!/usr/bin/env python3
"""usage: scripts/python_layouts.py PYTHON... >src/runtime/python/python_layouts.h

Writes where each version of CPython keeps the members that ringtap reads, from the headers of the
interpreters that are given. From 3.13 on a process says that itself, in its _Py_DebugOffsets, and
what is written is where in that table to look.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

# Each member of struct python_layout: from which version on it is what. An entry that starts with a
# dot is a member of _Py_DebugOffsets, one with a comma gives offsetof(), and any other is C.
MEMBERS = {
    "first_interpreter": {
        9: "_PyRuntimeState, interpreters.head",
        13: ".runtime_state.interpreters_head",
    },
    "next_interpreter": {9: "PyInterpreterState, next", 13: ".interpreter_state.next"},
    "first_thread": {
        9: "PyInterpreterState, tstate_head",
        11: "PyInterpreterState, threads.head",
        13: ".interpreter_state.threads_head",
    },
    "next_thread": {9: "PyThreadState, next", 13: ".thread_state.next"},
    "current_frame": {
        9: "PyThreadState, frame",
        11: "PyThreadState, cframe",
        13: ".thread_state.current_frame",
    },
    "thread_chunk": {11: "PyThreadState, datastack_chunk", 13: ".thread_state.datastack_chunk"},
    "frame_of_cframe": {11: "_PyCFrame, current_frame", 13: "0"},
    "frame_caller": {
        9: "PyFrameObject, f_back",
        11: "_PyInterpreterFrame, previous",
        13: ".interpreter_frame.previous",
    },
    "frame_code": {
        9: "PyFrameObject, f_code",
        11: "_PyInterpreterFrame, f_code",
        13: ".interpreter_frame.executable",
    },
    "frame_instruction": {
        9: "PyFrameObject, f_lasti",
        11: "_PyInterpreterFrame, prev_instr",
        13: ".interpreter_frame.instr_ptr",
    },
    "frame_owner": {
        11: "_PyInterpreterFrame, is_entry",
        12: "_PyInterpreterFrame, owner",
        13: ".interpreter_frame.owner",
    },
    "frame_locals": {11: "_PyInterpreterFrame, localsplus", 13: ".interpreter_frame.localsplus"},
    "frame_copy": {14: ".interpreter_frame.tlbc_index"},
    "code_name": {
        9: "PyCodeObject, co_name",
        11: "PyCodeObject, co_qualname",
        13: ".code_object.qualname",
    },
    "code_file": {9: "PyCodeObject, co_filename", 13: ".code_object.filename"},
    "code_lines": {
        9: "PyCodeObject, co_lnotab",
        10: "PyCodeObject, co_linetable",
        13: ".code_object.linetable",
    },
    "code_bytecode": {
        9: "PyCodeObject, co_code",
        11: "PyCodeObject, co_code_adaptive",
        13: ".code_object.co_code_adaptive",
    },
    "code_copies": {14: ".code_object.co_tlbc"},
    "code_first_line": {9: "PyCodeObject, co_firstlineno", 13: ".code_object.firstlineno"},
    "flags_from_first_line": {9: "FROM_FIRST_LINE(co_flags)"},
    "locals_from_first_line": {11: "FROM_FIRST_LINE(co_nlocalsplus)"},
    "stack_from_first_line": {11: "FROM_FIRST_LINE(co_stacksize)"},
    "object_type": {9: "PyObject, ob_type", 13: ".pyobject.ob_type"},
    "object_size": {9: "PyVarObject, ob_size", 13: ".bytes_object.ob_size"},
    "bytes_data": {9: "PyBytesObject, ob_sval", 13: ".bytes_object.ob_sval"},
    "text_length": {9: "PyASCIIObject, length", 13: ".unicode_object.length"},
    "text_state": {9: "PyASCIIObject, state", 13: ".unicode_object.state"},
    "ascii_data": {9: "sizeof(PyASCIIObject)", 13: ".unicode_object.asciiobject_size"},
    "wide_from_ascii": {9: "sizeof(PyCompactUnicodeObject) - sizeof(PyASCIIObject)"},
}
PREAMBLE = """
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#include <stddef.h>
#define FROM_FIRST_LINE(it) offsetof(PyCodeObject, it) - offsetof(PyCodeObject, co_firstlineno)
"""


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def statement(member: str, source: str) -> str:
    if source.startswith("."):
        form, value = "TOLD_AT(%d)", f"offsetof(_Py_DebugOffsets, {source[1:]})"
    else:
        form, value = "%d", f"offsetof({source})" if "," in source else source
    return f'printf("\\t\\t.{member} = {form},\\n", (int)({value}));'


def call_opcodes(python: str) -> str:
    ask = (
        "import dis; print(*(n for s, n in getattr(dis, '_all_opmap', {}).items() if 'CALL' in s))"
    )
    bits = sum(1 << int(number) for number in output(python, "-c", ask).split())
    words = ", ".join(f"{bits >> 16 * i & 0xFFFF:#x}" for i in range(16))
    return f"\t\t.call_opcodes = {{ {words} }},\n" if bits else ""


def layout_of(python: str) -> str:
    ask = "import sys, sysconfig; print(sys.version_info[1], sysconfig.get_path('include'))"
    version, headers = output(python, "-c", ask).split(maxsplit=1)
    statements = [statement("version", version)]
    for member, sources in MEMBERS.items():
        if since := [first for first in sources if first <= int(version)]:
            statements.append(statement(member, sources[max(since)]))
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "layout.c"), Path(folder, "layout")
        source.write_text(f"{PREAMBLE}int main(void) {{ {' '.join(statements)} }}")
        output("cc", "-I", headers.strip(), source, "-o", program)
        return f"\t{{\n{output(program)}{call_opcodes(python)}\t}},\n"


if len(sys.argv) < 2:
    sys.exit(__doc__)
print("/* scripts/python_layouts.py has written this, from the headers of each version. */")
print('#pragma once\n\n#include "runtime/python/python_layout.h"\n')
print("static const struct python_layout python_layouts[] = {")
print("".join(map(layout_of, sys.argv[1:])) + "};")
