"""The kernel's own instructions, which a guest's /proc/kcore has."""

import json

import pytest
from guests import X86_64, boot

LLVM = "usr/lib/x86_64-linux-gnu/libLLVM-14.so.1"


@pytest.fixture(scope="module")
def guest():
    libraries = {LLVM: X86_64.library_root / LLVM}
    X86_64.libraries(libraries[LLVM], libraries)
    files = {f"/{path}": here for path, here in libraries.items()}
    with boot(programs=[X86_64.workload("storm")], files=files) as guest:
        guest.run("ringtap record -F 1000 -o perf.data -- storm 1 100000; chmod 644 perf.data")
        yield guest


def annotated(guest, **options):
    text = guest.run("ringtap annotate --json do_syscall_64", **options).stdout
    return json.loads(text)["functions"][0]


def test_root_sees_instructions_and_the_names_of_calls(guest):
    function = annotated(guest)
    instructions = [line for line in function["lines"] if line["kind"] == "instruction"]
    start = guest.run("grep ' do_syscall_64$' /proc/kallsyms").stdout.split()[0]
    assert instructions[0]["address"] == f"0x{start}"
    assert sum(line["total"]["samples"] for line in instructions) == function["total"]["samples"]
    assert any((line["callee"] or "").startswith("syscall_e") for line in instructions)


def test_another_user_is_told_why_there_are_none(guest):
    function = annotated(guest, user=True)
    assert function["view"] == "source"
    assert function["notes"][0]["kind"] == "no_code"
