"""Inlined frames and source lines travel in a recording, from `record` or from `embed`."""

import gzip
import os
import shutil
import stat
from pathlib import Path

import pytest
import specimens as made
from harness import (
    NOBODY,
    Recording,
    killed_recording,
    need_root,
    record,
    ringtap,
    run,
    tool,
    workload,
)
from synthetic import USER, Writer
from test_layouts import BASE, opening

VIEWS = (
    ("script", "-F", "ip,sym,srcline"),
    ("script", "-F", "ip,sym,srcline", "--no-inline"),
    ("export", "-f", "folded"),
    ("export", "-f", "folded", "--no-inline"),
    ("report", "--percent-limit", "0", "--sort", "sym"),
    ("report", "--percent-limit", "0", "--sort", "srcline"),
)
INLINED = "shop::Till<int>::count"


def install(name, *flags, padding=0):
    """A copy of a workload. `padding` makes its debug information that much larger."""
    program = Path(shutil.copy(workload(name, *flags), ".")).absolute()
    if padding:
        Path("padding").write_bytes(b"\1" * padding)
        run("objcopy", "--add-section", ".debug_padding=padding", program)
    return program


def record_user(*arguments, **options):
    return record("-e", "cpu-clock:u", *arguments, **options)


def views(recording, *flags):
    """The headings of reports are left out: they tell of missing binaries."""
    texts = (recording.read(*view, *flags).stdout for view in VIEWS)
    return [text.rpartition("\nEvent ")[2] for text in texts]


def elsewhere():
    Path("empty").mkdir(exist_ok=True)
    return ("--symfs", "empty")


def has_frames(recording):
    return INLINED in recording.stacks(*elsewhere()).functions()


@pytest.mark.parametrize(("name", "argument"), [("inlined", 40), ("shapes", "ladder")])
def test_stored_frames_are_those_of_the_dwarf(name, argument):
    program = install(name, "-static")
    recording = record_user("--", program, argument)
    from_dwarf = views(recording.without_footer())
    assert f"{name}.cpp:" in from_dwarf[0]
    program.unlink()
    assert views(recording) == from_dwarf


def test_namesakes_stay_apart():
    """The functions called `step` differ only in what DWARF says of them."""
    for side in ("left", "right"):
        Path(f"{side}.c").write_text(f"""
            static inline __attribute__((always_inline)) void step(void)
            {{ for (volatile int i = 0; i < 20000000; i++); }}
            void {side}(void) {{ step(); }}
        """)
    Path("main.c").write_text("void left(void), right(void); int main(void) { left(); right(); }")
    run(tool("gcc"), "-O2", "-g", "-static", "left.c", "right.c", "main.c", "-o", "sides")
    recording = record_user("--", "./sides")
    from_dwarf = views(recording.without_footer())
    Path("sides").unlink()
    assert views(recording) == from_dwarf
    assert {"step [left.c]", "step [right.c]"} <= recording.stacks().functions()


def test_stored_frames_outlast_a_rebuild_and_a_diff_uses_them():
    before = record_user("--", install("inlined"), 40, output="before.data")
    after = record_user("--", install("inlined", "-O1"), 80)
    assert INLINED in before.stacks().functions()
    assert INLINED in ringtap("diff", before.path, after.path, "--json").stdout


def test_embed_adds_what_was_too_costly_and_changes_nothing_else():
    program = install("inlined", padding=33 << 20)
    recording = record("--", program, 40)
    recording.path.chmod(0o640)
    here, original = views(recording), recording.path.read_bytes()
    assert not has_frames(recording)

    assert f"stored         {program}\n" in recording.read("embed", "-o", "copy.data").stdout
    assert recording.path.read_bytes() == original
    assert stat.S_IMODE(os.stat("copy.data").st_mode) == 0o600
    recording.read("embed")
    assert recording.path.read_bytes() == Path("copy.data").read_bytes()
    assert stat.S_IMODE(recording.path.stat().st_mode) == 0o640

    program.unlink()
    assert views(recording, *elsewhere()) == here
    recording.read("embed", *elsewhere())
    assert views(recording, *elsewhere()) == here
    run(tool("perf"), "script", "-F", "tid", "-G", "-i", recording.path)


def test_embed_takes_debug_information_that_came_later():
    program = install("inlined")
    Path("root").mkdir()
    shutil.copy(program, "root")
    run("strip", program)
    recording = record_user("--", program, 40)
    assert f"no debug info  {program}\n" in recording.read("embed").stdout
    recording.read("embed", "--symfs", "root")
    assert recording.stacks(*elsewhere()).share("main", "work", "shop::open") > 0.5


@pytest.mark.parametrize("flags", [("--no-unwind",), ("--off-cpu",), ("-z",)])
def test_embed_finds_every_place(flags):
    recording = record("-F", 500, *flags, "--", install("inlined"), 40)
    assert has_frames(recording) == (flags != ("--no-unwind",))
    here = recording.read(*VIEWS[0]).stdout
    recording.read("embed")
    # Raw stacks still need the binaries' code, but not their debug information.
    Path("root").mkdir()
    for path in Path("/proc/self/maps").read_text().split():
        if "/libc.so" in path or "/ld-linux" in path:
            shutil.copy(path, "root")
    run("strip", "-o", "root/inlined", "inlined")
    assert recording.read(*VIEWS[0], "--symfs", "root").stdout == here


def test_a_recorder_reads_no_dwarf_of_another_user():
    need_root()
    program = install("inlined")
    os.chown(program, NOBODY, NOBODY)
    assert not has_frames(record_user("--", program, 40))
    sudo = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
    assert has_frames(record_user("--", program, 40, env=sudo, output="sudo.data"))


def test_a_package_of_split_dwarf_counts_towards_the_budget():
    program = install("inlined", "-gsplit-dwarf")
    assert has_frames(record_user("--", program, 40))
    Path("padding").write_bytes(b"\1" * (33 << 20))
    run("objcopy", "--add-section", ".debug_padding.dwo=padding", program, "inlined.dwp")
    assert not has_frames(record_user("--", program, 40))


def test_embed_refuses_what_it_cannot_rewrite():
    whole = record_user("--", workload("inlined"), 5, output="whole.data").path.read_bytes()
    packed = Recording(Path("packed.data"))
    packed.path.write_bytes(gzip.compress(whole))
    Path("damaged.data").write_bytes(whole[:-30] + bytes(6) + whole[-24:])
    run(tool("perf"), "record", "-N", "-B", "--no-bpf-event", "-o", "other.data", "true")
    reasons = {
        packed.path: "with -o",
        Path("damaged.data"): "damaged",
        Path("other.data"): "ringtap did not write it",
        killed_recording().path: "unfinished",
    }
    for path, reason in reasons.items():
        before = path.read_bytes()
        assert reason in ringtap("embed", "-i", path, status=1).stderr
        assert path.read_bytes() == before
    packed.read("embed", "-o", "unpacked.data")
    assert Recording(Path("unpacked.data")).info()["finished"]


@pytest.mark.parametrize(
    ("frames", "is_sound"),
    [
        ((2, 1, 2, 7, 0, 2, 9), True),
        ((2, 0, 2, 7, 0, 2, 9), False),  # An inlined frame without a function.
        ((2, 2, 2, 7, 0, 2, 9), False),  # A function that is not listed.
        ((2, 1, 3, 7, 0, 2, 9), False),  # A text that is not listed.
        ((2, 1, 2, 7), False),
        ((0,), False),
    ],
)
def test_the_documented_layout(frames, is_sound):
    writer = Writer()
    rest = made.uleb(0, 0, 2) + b"helper\0a.c\0" + made.uleb(1, 1, 0, 0, 2, 5, 1, 0x1000, *frames)
    names = made.stored_entry(0, b"/none/app", {b"main": (0x1000, 16)}, rest=rest)
    records = opening(writer) + writer.sample(USER, BASE)
    Path("perf.data").write_bytes(made.our_file(writer, records, made.footer(names)))
    result = ringtap("script", "-F", "ip,sym,srcline")
    assert ("helper\n  a.c:7 (inlined)" in result.stdout) == is_sound
    assert ("main\n  a.c:9" in result.stdout) == is_sound
    assert ("damaged" in result.stderr) != is_sound
    assert " main\n" in result.stdout
