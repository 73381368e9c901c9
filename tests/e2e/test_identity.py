"""Names come from the very file that ran, whatever has become of it since."""

import os
import re
import shutil
from pathlib import Path
from subprocess import PIPE

import pytest
from harness import (
    Recording,
    binary,
    finish,
    hear,
    need_hardware,
    need_root,
    record,
    run,
    start,
    tell,
    tool,
    with_mounts,
    workload,
)

pytestmark = pytest.mark.once

BUILD_IDS = pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)], ids=["id", "no-id"])


def install(name, *flags):
    """Puts a new file at ./program, which works in a function of that name."""
    shutil.copy(workload("inlined", f"-DWORK={name}", *flags), "new")
    return Path("new").rename("program").absolute()


def assert_genuine(recording):
    stacks = recording.stacks()
    assert stacks.of_thread(max(stacks, key=stacks.get)[0]).share("main", "genuine") > 0.5
    assert "impostor" not in stacks.functions()


def attach(target, user=False):
    """Records a process that has said that it is ready, until it ends."""
    path = Path("perf.data").absolute()
    command = (binary(), "record", "-o", path, "-p", target.pid, "--")
    with start(*command, "sh", "-c", "echo on; read over", user=user, stdin=PIPE) as recorder:
        hear(recorder)
        finish(target, feed="\n")
        tell(recorder)
        finish(recorder)
    return Recording(path, user=user)


@BUILD_IDS
@pytest.mark.parametrize("how", ["launched", "attached"])
def test_another_mount_namespace(how, flags):
    program = install("impostor", *flags)
    genuine = workload("inlined", "-DWORK=genuine", *flags)
    inside = (*with_mounts(f"mount --bind {genuine} {program}"), program)
    if how == "launched":
        recording = record("--", *inside, 300)
    else:
        with start(*inside, 60, "wait", stdin=PIPE) as target:
            hear(target)
            recording = attach(target)
    assert_genuine(recording)


@BUILD_IDS
@pytest.mark.parametrize("user", [False, True], ids=["self", "ordinary"])
@pytest.mark.parametrize("fate", ["replaced", "deleted"])
def test_the_file_is_gone_before_the_recording_starts(fate, user, flags):
    program = install("genuine", *flags)
    with start(program, 60, "wait", user=user, stdin=PIPE) as target:
        hear(target)
        program.unlink()
        if fate == "replaced":
            install("impostor", *flags)
        assert_genuine(attach(target, user))


@pytest.mark.parametrize("user", [False, True], ids=["self", "ordinary"])
def test_a_program_in_a_memfd(user):
    with open(os.memfd_create("program"), "wb") as memory:
        memory.write(workload("inlined", "-DWORK=genuine").read_bytes())
        memory.flush()
        path, kept = f"/proc/self/fd/{memory.fileno()}", [memory.fileno()]
        with start(path, 60, "wait", user=user, stdin=PIPE, pass_fds=kept) as target:
            hear(target)
            assert_genuine(attach(target, user))


@BUILD_IDS
def test_the_file_is_replaced_after_the_recording(flags):
    recording = record("--", install("genuine", *flags), 60)
    install("impostor", *flags)
    assert_genuine(recording)
    assert "shop::open" not in recording.without_footer().stacks().functions()


def test_a_recording_of_perf_never_takes_the_new_file_s_names():
    program = install("genuine")
    run(tool("perf"), "record", "-N", "-e", "cpu-clock:u", "-o", "perf.data", program, 60)
    recording = Recording(Path("perf.data"))
    assert recording.stacks().share("genuine") > 0.5
    install("impostor")
    stacks = recording.stacks()
    assert stacks.where(lambda s: s[-1].startswith("program+0x")).total() > stacks.total() / 2


def test_stored_names_are_those_of_the_files():
    """Without its footer, a recording is named from the files. With an empty root, it has none."""
    recording = record("--", "sh", "-c", f"{install('genuine')} 60; ls -lR /usr/include >/dev/null")
    Path("empty").mkdir()
    bare = recording.without_footer()
    assert "genuine" not in bare.stacks("--symfs", "empty").functions()
    assert "genuine" in bare.stacks().functions()
    assert recording.stacks("--symfs", "empty", "--no-inline") == bare.stacks("--no-inline")


def test_a_machine_without_the_binaries_or_the_kernel(folder):
    recording = record("--", install("genuine"), 60)
    Path("empty").mkdir()
    elsewhere = with_mounts(
        "mount --bind /dev/null /proc/kallsyms; mount -t tmpfs - /sys/kernel; rm program"
    )
    flags = ("export", "-f", "folded", "--no-inline")
    here = recording.read(*flags).stdout
    cache = {"XDG_CACHE_HOME": str(folder / "empty")}
    assert recording.read(*flags, "--symfs", "empty", under=elsewhere, env=cache).stdout == here
    assert re.search(r";main;genuine \d+", here)


def test_a_vdso_without_a_build_id_is_ours_only_on_the_same_kernel():
    flags = ("-N", "--no-buildid", "-e", "cpu-clock:u", "-o", "perf.data")
    run(tool("perf"), "record", *flags, workload("outside"))
    recording, names = Recording(Path("perf.data")), {"time", "__vdso_time"}
    assert recording.stacks().functions() & names
    release = os.uname().release.encode() + b"\0"
    recording.path.write_bytes(recording.path.read_bytes().replace(release, b"0" + release[1:]))
    assert not recording.stacks().functions() & names


def test_a_kernel_without_a_build_id_is_ours_only_with_the_same_release_and_address():
    need_root()
    work = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=100000")
    run(
        tool("perf"),
        "record",
        "-NB",
        "--no-bpf-event",
        "-e",
        "cpu-clock:k",
        "-o",
        "perf.data",
        *work,
    )
    recording = Recording(Path("perf.data"))
    contents = recording.path.read_bytes()
    assert recording.stacks().share("[kernel]") < 0.5
    assert "[kernel.kallsyms], which" not in recording.read("report").stdout

    release = os.uname().release.encode() + b"\0"
    anchor = contents.index(b"[kernel.kallsyms]_") - 8
    for other in (
        contents.replace(release, b"0" + release[1:]),
        contents[:anchor] + bytes([contents[anchor] ^ 64]) + contents[anchor + 1 :],
    ):
        recording.path.write_bytes(other)
        assert recording.stacks().share("[kernel]") > 0.5
        assert "[kernel.kallsyms], which is not known" in recording.read("report").stdout


FIXED_ID = ("-Wl,--build-id=0x" + "ab" * 20,)
ALL_IDS = pytest.mark.parametrize(
    "flags", [(), ("-Wl,--build-id=none",), FIXED_ID], ids=["id", "no-id", "one-id"]
)


def work_of(stacks, thread):
    """Which of the two programs' names the samples of a thread have."""
    return stacks.of_thread(thread).functions() & {"genuine", "impostor"}


@ALL_IDS
@pytest.mark.parametrize("graph", ["dwarf", "none"])
@pytest.mark.parametrize("how", ["cp", "install"], ids=["in-place", "new-file"])
def test_a_file_that_is_overwritten_keeps_the_names_of_each_run(how, graph, flags):
    first, second = (workload("inlined", f"-DWORK={n}", *flags) for n in ("genuine", "impostor"))
    script = f"ln -s tool a; ln -s tool b; cp {first} tool; ./a 300; {how} {second} tool; ./b 100"
    stacks = record("--call-graph", graph, "--", "sh", "-c", script).stacks()
    assert (work_of(stacks, "a"), work_of(stacks, "b")) == ({"genuine"}, {"impostor"})


@ALL_IDS
def test_a_file_that_changes_before_it_is_read_gives_no_wrong_name(flags):
    first, second = (workload("inlined", f"-DWORK={n}", *flags) for n in ("genuine", "impostor"))
    script = f"cp {first} tool; kill -STOP $PPID; ./tool 40; cp {second} tool; kill -CONT $PPID"
    stacks = record("--", "sh", "-c", script).stacks()
    assert stacks.of_thread("tool").total() > 50
    assert not work_of(stacks, "tool")


@pytest.mark.parametrize("recorder", ["ringtap", "perf"])
def test_two_programs_with_one_build_id_keep_their_own_names(recorder):
    for name in ("genuine", "impostor"):
        install(name, *FIXED_ID).rename(name[0])
    script = ("sh", "-c", "./g 60; ./i 60")
    if recorder == "perf":
        run(
            tool("perf"),
            "record",
            "-N",
            "--no-bpf-event",
            "-e",
            "cpu-clock:u",
            "-o",
            "perf.data",
            *script,
        )
    stacks = (
        Recording(Path("perf.data")) if recorder == "perf" else record("--", *script)
    ).stacks()
    assert (work_of(stacks, "g"), work_of(stacks, "i")) == ({"genuine"}, {"impostor"})


@pytest.mark.parametrize("flags", [("-Wl,--build-id=none",), FIXED_ID], ids=["no-id", "one-id"])
def test_other_code_at_the_same_path_and_inode_lends_no_inlined_frames(flags):
    recording = record("--", install("genuine", *flags), 60)
    before, bare = recording.stacks(), recording.without_footer()
    Path("program").write_bytes(workload("inlined", "-O1", *flags).read_bytes())
    assert_genuine(recording)
    assert recording.stacks() == before
    assert not any(name.startswith("shop::") for name in bare.stacks().functions())


@pytest.mark.parametrize("script", ["./bare 60; ./program 60", "./program 60; ./bare 60"])
def test_a_stripped_copy_hides_no_names_and_borrows_them(script):
    run("strip", install("genuine"), "-o", "bare")
    stacks = record("--", "sh", "-c", script).stacks()
    for thread in ("bare", "program"):
        assert stacks.of_thread(thread).share("genuine", "shop::open") > 0.5


def test_a_mapped_file_of_another_kind_is_not_called_replaced():
    """A runtime may map code from a file of its own kind."""
    Path("app.dll").write_bytes(b"MZ".ljust(64, b"\0") + b"\x48\xff\xcf\x75\xfb\xc3")
    Path("load.c").write_text("""
        #include <fcntl.h>
        #include <sys/mman.h>
        int main(void) {
            char *code = mmap(0, 4096, PROT_EXEC, MAP_PRIVATE, open("app.dll", O_RDONLY), 0);
            ((void (*)(long))(code + 64))(200000000);
        }""")
    need_hardware(os.uname().machine == "x86_64", "an x86-64 processor")
    run(tool("gcc"), "load.c", "-o", "load")
    assert "app.dll, which is not an ELF file" in record("--", "./load").read("report").stdout


def test_large_builds_with_one_id_that_differ_in_a_few_bytes_keep_their_names():
    Path("a.c").write_text("""
        #define WORK(n) for (volatile long i = 0; i < n; i++)
        asm(".text; .skip 3000000, 0x90");
        void alpha(void) { WORK(FIRST); asm(".skip %c0, 0x90" :: "i"(FIRST > 1 ? 256 : 1)); }
        void beta(void) { WORK(SECOND); asm(".skip %c0, 0x90" :: "i"(FIRST > 1 ? 1 : 256)); }
        asm(".text; .skip 3000000, 0x90");
        int main(void) { alpha(); beta(); }""")
    for name, first, second in (("one", 30000000, 1), ("two", 1, 30000000)):
        flags = (f"-DFIRST={first}", f"-DSECOND={second}", "-Wl,--build-id=0x" + "12" * 20)
        run("gcc", "-fno-toplevel-reorder", *flags, "a.c", "-o", name)
    stacks = record("--", "sh", "-c", "cp one a; ./a; sleep 0.1; rm a; cp two a; ./a").stacks()
    assert min(stacks.of_thread("a").share(name) for name in ("alpha", "beta")) > 0.1
