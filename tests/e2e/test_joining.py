"""Stacks that are deeper than the kernel's window: joined where that is sound, otherwise cut."""

import random
import re
from pathlib import Path

import pytest
from harness import WORKLOADS, Recording, record, run, tool, workload

ROOMY = ("-m", "32M")


def shares(recording):
    info = recording.info()
    return {
        kind: count / info["samples"]
        for kind, count in info["stacks"].items()
        if kind in ("whole", "joined", "cut")
    }


def assert_no_wrong_stack(stacks, depth):
    """Whatever is not marked as cut is exactly what the program had."""
    for leaf in ("heavy", "light"):
        claimed = stacks.under(leaf).where(lambda stack: stack[1] != "[cut]")
        assert claimed.total() > 0
        assert claimed == claimed.under("main", *["descend"] * depth, leaf)
        assert {stack[1] for stack in claimed} == {"_start"}


@pytest.mark.threads
@pytest.mark.parametrize("flags", [(), ("--threads",)], ids=["one-reader", "several"])
def test_a_stack_of_three_windows_is_joined(flags):
    recording = record(*flags, "--", workload("deep"), 200, 1024, 300)
    assert shares(recording)["joined"] > 0.6
    assert_no_wrong_stack(recording.stacks(), 200)


def test_joining_can_be_turned_off():
    found = shares(record("--no-join", "--", workload("deep"), 200, 1024, 10))
    assert found["joined"] == 0
    assert found["cut"] > 0.7


def test_raw_stacks_are_not_completed_from_other_samples():
    program, perf = workload("deep"), (tool("perf"), "record", "-N", "-B", "--no-bpf-event")
    beyond_the_window = record("--no-unwind", "--", program, 200, 1024, 10).stacks()
    assert beyond_the_window.under("heavy").share("[cut]") == 1

    run(*perf, "-o", "theirs.data", "--call-graph", "dwarf,4096", "--", program, 40, 1024, 10)
    assert Recording(Path("theirs.data")).stacks().under("heavy").share("[cut]") == 1


def test_frame_pointers_complete_a_stack_that_was_never_seen_growing():
    program = workload("turns", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer")
    stacks = record("--", program, 90, 0, 20_000_000, 10).stacks()
    for caller in ("first", "second"):
        exact = stacks.under("main", caller, *["descend"] * 90, f"{caller}_leaf")
        assert exact.total() >= 0.98 * stacks.under(f"{caller}_leaf").total() > 0


@pytest.mark.parametrize(
    "shape",
    [
        (200, 12000, 2_400_000, 100),
        (80, 0, 3_000_000, 200),
        (80, 20, 30_000, 20_000),
        (80, 1000, 100_000, 3000),
        (200, 100, 10_000, 30_000, "random"),
        (100, 0, 300_000, 2000, "random"),
    ],
    ids=["slowly", "at-once", "between-samples", "near-the-rate", "by-chance", "at-once-by-chance"],
)
def test_callers_that_take_turns_are_not_invented(shape):
    stacks = record("--", workload("turns"), *shape).stacks()
    wrong = stacks.where(
        lambda s: ("first" in s and "second_leaf" in s) or ("second" in s and "first_leaf" in s)
    )
    assert stacks.under("first_leaf").total() > 100
    assert wrong.total() < 0.001 * stacks.total()


def generate_callers(seed):
    """A program in which job_K calls one recursion, whose work is always done by leaf_K."""
    chance = random.Random(seed)
    frame, count = chance.choice((200, 1000, 3000)), chance.randint(2, 5)
    # With no tag, the frames of all jobs are the same byte for byte.
    tag = chance.choice(("0", "0", "job", "++calls", "++calls / 50"))
    deepest = chance.choice((80_000, 200_000)) // frame
    jobs = []
    for job in range(count):
        depth = chance.choice((deepest, deepest, f"1 + random() % {deepest}", deepest // 10))
        step = chance.choice((0, 0, 50, 1_000_000 // deepest))
        bottom = chance.choice((2_000, 50_000, 1_000_000, 20_000_000))
        nap = chance.choice((0, 0, 0, 200))
        jobs.append(
            f"DISTINCT void leaf_{job}(long times) {{ multiply(times); }}\n"
            f"DISTINCT void job_{job}(long job) {{ leaf = leaf_{job}; step = {step};"
            f" bottom = {bottom}; nap = {nap}; descend({depth}, {tag}); }}\n"
        )
    turns = [job for job in range(count) for _ in range(chance.choice((1, 3, 30)))]
    return f"""
        #include <stdlib.h>
        #include <unistd.h>
        #include "burn.h"
        static void (*volatile leaf)(long);
        static long step, bottom, nap;
        long calls;
        ALWAYS_INLINE void multiply(long times) {{
            for (unsigned long v = 3; times > 0; times--) {{ v *= v; asm volatile("" : "+r"(v)); }}
        }}
        DISTINCT void descend(long depth, long tag) {{
            volatile long frame[{frame // 8}];
            frame[0] = tag;
            if (step) leaf(step);
            if (depth > 1) descend(depth - 1, tag);
            else if (leaf(bottom), nap) usleep(nap);
            frame[1] = frame[0];
        }}
        {"".join(jobs)}
        void (*jobs[])(long) = {{ {", ".join(f"job_{job}" for job in range(count))} }};
        int main(void) {{
            static const int turns[] = {{ {", ".join(map(str, turns))} }};
            for (long round = 0; round % 8 || thread_milliseconds() < 600; round++) {{
                int job = turns[{chance.choice(("round", "random()"))} % {len(turns)}];
                jobs[job](job);
            }}
        }}
    """


def has_wrong_caller(stack):
    jobs = {name[-1] for name in stack if re.fullmatch(r"(job|leaf)_\d", name)}
    return len(jobs) > 1


@pytest.mark.unsanitized
def test_no_mix_of_callers_and_descents_gives_wrong_callers():
    wrong = joined = samples = 0
    for seed in range(12):
        Path("jobs.c").write_text(generate_callers(seed))
        run(tool("gcc"), "-O2", "-I", WORKLOADS, "jobs.c", "-o", "jobs")
        recording = record("--", "./jobs")
        stacks = recording.stacks()
        wrong += stacks.where(has_wrong_caller).total()
        joined += recording.info()["stacks"]["joined"]
        samples += stacks.total()
    assert joined > 0.1 * samples
    assert wrong < 0.001 * samples


def test_a_caller_that_descends_at_once_gets_its_own_time():
    """The other one descends gradually, which is no evidence about this one."""
    stacks = record("--", workload("jobs"), 30).stacks()
    assert stacks.share("export_job") < 0.3
    # On a busy machine, more of its stacks are cut.
    assert stacks.share("import_job") + stacks.share("[cut]") > 0.7
    assert stacks.share("import_job") > 0.05


@pytest.mark.parametrize("flags", [(), ("-z",)], ids=["plain", "compressed"])
def test_more_frames_than_a_record_holds_are_kept_cheaply(flags):
    recording = record(*ROOMY, *flags, "--", workload("deep"), 9000, 1, 100)
    assert_no_wrong_stack(recording.stacks(), 9000)
    samples = recording.info()["samples"]
    assert recording.path.stat().st_size < 16_000 * samples

    # perf sees the innermost frames of each.
    script = run(
        tool("perf"),
        "script",
        "-i",
        recording.path,
        "-F",
        "ip,sym",
        "--max-stack",
        3,
        "--no-inline",
    )
    assert len(script.stdout.strip().split("\n\n")) == samples
    assert "heavy" in script.stdout


def test_a_deep_file_that_is_cut_keeps_its_first_stacks():
    recording = record(*ROOMY, "--", workload("deep"), 2000, 1, 120)
    half = Recording(recording.path.with_name("half.data"))
    half.path.write_bytes(recording.path.read_bytes()[: recording.path.stat().st_size // 2])
    assert_no_wrong_stack(half.stacks(), 2000)
