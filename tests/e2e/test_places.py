"""Code that is not where a file says: in a vDSO, moved to other memory, or inside an archive."""

import json
import os
import platform
import struct
import zipfile
from pathlib import Path

import pytest
from harness import (
    NO_KERNEL_NAMES,
    hear,
    need_hardware,
    record,
    ringtap,
    run,
    start,
    tool,
    until_it_has_run,
    workload,
)

CALLS = ("main", "far_outer", "far_inner")
FOR_EVER = 100000


def library(*flags):
    return workload("moving_text", "-DLIBRARY", "-shared", "-fPIC", "-Wl,-e,far_outer", *flags)


def assert_named(recording):
    stacks = recording.stacks()
    assert stacks.under("_start").share(*CALLS) > 0.8
    assert stacks.share("_start") > 0.8


def attach(*arguments, **options):
    with start(workload("moving_text"), *arguments, **options) as process:
        hear(process)
        return record("-p", process.pid, "--", *until_it_has_run(process.pid, 300), **options)


def rows_of(recording, *flags):
    return json.loads(recording.read("report", "--json", *flags).stdout)["events"][0]["rows"]


def test_a_32_bit_process_has_its_own_vdso():
    need_hardware(platform.machine() == "x86_64", "32-bit x86")
    narrow = workload("clocks", "-m32", "-idirafter", "/usr/include/x86_64-linux-gnu")
    script = f"cp {narrow} narrow; {workload('clocks')} 100; ./narrow 400"
    recording = record("--", "sh", "-c", script)
    for thread in ("clocks", "narrow"):
        rows = rows_of(recording, "-c", thread, "-d", "[vdso]")
        assert "clock_gettime" in rows[0]["symbol"]
    mappings = recording.read("script", "--show-mmap-events").stdout.splitlines()
    ids = {
        line.split("<")[1].split(">")[0]
        for line in mappings
        if line.endswith(" [vdso]") and "MMAP" in line
    }
    assert len(ids) == 2


MOVES = [
    ("fixed", "one", ()),
    ("writable", "one", ()),
    ("mremap", "all", ()),
    ("memfd", "all", ("-no-pie",)),
    ("memfd", "all", ("-Wl,-z,noseparate-code",)),
    ("mremap", "all", ("-fuse-ld=lld", "-Wl,--build-id=none")),
]


@pytest.mark.parametrize(("how", "pages", "flags"), MOVES)
def test_a_program_that_moves_its_text_keeps_its_names(how, pages, flags):
    recording = record("--", workload("moving_text", *flags), "move", 300, how, pages)
    assert_named(recording)
    assert "far_inner" in run(tool("perf"), "script", "-F", "ip,sym", *NO_KERNEL_NAMES).stdout


@pytest.mark.parametrize(
    ("how", "pages", "flags"),
    [
        ("fixed", "all", ()),
        ("memfd", "one", ()),
        ("mremap", "all", ("-Wl,-z,noseparate-code,-z,max-page-size=0x200000",)),
    ],
)
def test_a_library_whose_text_has_moved_keeps_its_names(how, pages, flags):
    arguments = (how, pages, library(*flags))
    assert_named(record("--", workload("moving_text"), "move", 300, *arguments))
    assert_named(attach("move", FOR_EVER, *arguments))


def test_a_program_may_have_moved_all_its_segments():
    assert_named(attach("move", FOR_EVER, "memfd", "data", user=True))


def test_top_names_text_that_had_moved_before():
    with start(workload("moving_text"), "move", FOR_EVER, "memfd", "all") as process:
        hear(process)
        table = ringtap("top", "-p", process.pid, "-d", "300ms", "--iterations", 1).stdout
    assert "far_inner" in table


def test_generated_code_does_not_get_the_names_of_an_unloaded_library():
    recording = record("--", workload("moving_text"), "reuse", 300, library())
    assert rows_of(recording)[0]["dso"] == "[jit]"
    assert not recording.stacks().functions() & {"far_outer", "far_inner"}


def zip_aligned(members):
    """Writes app.apk as zipalign would. Returns the offset of its last member."""
    with zipfile.ZipFile("app.apk", "w") as archive:
        for name, source in members.items():
            entry = zipfile.ZipInfo(name)
            data = archive.fp.tell() + 30 + len(name) + 4
            entry.extra = struct.pack("<HH", 0xD935, -data % 4096) + bytes(-data % 4096)
            archive.writestr(entry, source.read_bytes())
    return data + -data % 4096


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)])
def test_a_library_in_a_zip_has_its_own_name(flags):
    offset = zip_aligned({"lib/other.so": workload("spin"), "lib/libfar.so": library(*flags)})
    recording = record("--", workload("moving_text"), "member", 300, "app.apk", offset)
    assert_named(recording)
    row = rows_of(recording)[0]
    assert row["dso"] == "libfar.so"
    assert row["path"] == f"{Path.cwd()}/app.apk!{offset:#x}/lib/libfar.so"
    assert rows_of(recording, "-s", "srcline")[0]["file"].endswith("moving_text.c")
    assert_named(attach("member", FOR_EVER, "app.apk", offset))

    zip_aligned({"lib/other.so": workload("spin"), "lib/libfar.so": workload("clocks")})
    assert rows_of(recording)[0]["symbol"] == "far_inner"


def test_an_archive_may_be_a_memfd():
    offset = zip_aligned({"libfar.so": library()})
    with open(os.memfd_create("app"), "wb") as archive:
        archive.write(Path("app.apk").read_bytes())
        archive.flush()
        path = f"/proc/{os.getpid()}/fd/{archive.fileno()}"
        assert_named(record("--", workload("moving_text"), "member", 300, path, offset))


@pytest.mark.parametrize(
    ("flags", "name"), [(("-Wl,-soname,libfar.so.1",), "libfar.so.1"), ((), "bundle@0x20000")]
)
def test_a_library_may_lie_behind_another_elf_file(flags, name):
    outer = workload("spin").read_bytes().ljust(0x20000, b"\0")
    Path("bundle").write_bytes(outer + library(*flags).read_bytes())
    recording = record("--", workload("moving_text"), "member", 300, "bundle", 0x20000)
    assert_named(recording)
    assert rows_of(recording)[0]["dso"] == name
