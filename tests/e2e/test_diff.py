"""ringtap diff, on programs whose functions take as long as they are told to."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import need_root, new_folder, record, ringtap, run, tool, workload

pytestmark = pytest.mark.once

# A hypervisor adds up to a sample each time that it takes the CPU, so many samples blur less.
LOSSLESS = ("-F", 4000, "--call-graph", "dwarf,1024", "-m", "2M")


def recorded(program, *times, flags=LOSSLESS):
    return record(*flags, "--", program, *times, output=new_folder() / "perf.data").path


@pytest.fixture(scope="module")
def before():
    return recorded(workload("mix"), 100, 100, 100)


@pytest.fixture(scope="module")
def after():
    """Another build, under another name."""
    program = shutil.copy(workload("mix", "-O1", "-no-pie"), new_folder() / "mix-new")
    return recorded(program, 200, 100, 40)


def changes(*arguments):
    result = json.loads(ringtap("diff", "--json", *arguments).stdout)
    return {change["function"]: change for change in [result["total"], *result["changes"]]}


def test_functions_are_matched_across_builds(before, after):
    found = changes(before, after)
    assert [found[name]["verdict"] for name in ("first", "second", "third")] == [
        "slower",
        "noise",
        "faster",
    ]
    assert found["first"]["percent"] == pytest.approx(100 / 3, abs=6)
    assert found["third"]["percent"] == pytest.approx(-20, abs=6)


def test_totals_are_those_of_the_report(before, after):
    total = changes(before, after)["all"]
    for side, path in (("before", before), ("after", after)):
        (event,) = json.loads(ringtap("report", "--json", "-i", path).stdout)["events"]
        assert total[side] == {"samples": event["samples"], "weight": event["weight"]}


def test_children_count_what_a_function_calls(before, after):
    found = changes("--children", before, after)
    assert found["main"]["after"]["samples"] > 0.95 * found["all"]["after"]["samples"]


def test_shares_see_no_change_in_a_longer_run(before):
    longer = recorded(workload("mix"), 200, 200, 200)
    assert changes(before, longer)["second"]["verdict"] == "slower"
    assert changes("--shares", before, longer)["second"]["verdict"] == "noise"


def test_the_table_has_the_largest_change_first(before, after):
    shutil.copy(before, "perf.data.old")
    shutil.copy(after, "perf.data")
    rows = ringtap("diff").stdout.partition("Function\n")[2].splitlines()
    assert [row.split()[-2:] for row in rows[:2]] == [["slower", "first"], ["faster", "third"]]


def test_the_threshold_is_a_gate(before, after):
    assert "first has grown" in ringtap("diff", before, after, "--threshold", 15, status=1).stderr
    ringtap("diff", "--threshold", 60, before, after)
    ringtap("diff", "--threshold", 0, before, before)


def test_an_empty_recording_does_not_pass_the_gate(before):
    empty = recorded("true", flags=("-c", "1000G"))
    assert "no samples" in ringtap("diff", "--threshold", 5, before, empty, status=2).stderr


def test_a_cut_recording_does_not_pass_the_gate(before, after):
    Path("cut").write_bytes(after.read_bytes()[: after.stat().st_size // 4])
    assert changes(before, "cut")["third"]["verdict"] == "faster"
    assert "cannot be judged" in ringtap("diff", "--threshold", 60, before, "cut", status=2).stderr


def test_a_missing_recording_is_not_answered_with_a_flag_that_diff_lacks(before):
    assert "name two recordings" in ringtap("diff", before, "none", status=2).stderr


def test_output_that_is_refused_is_trouble_even_beside_a_regression(before, after):
    gate = ("diff", "--threshold", 15, before, after)
    with open("/dev/full", "w") as full:
        assert "cannot write the output" in ringtap(*gate, stdout=full, status=2).stderr
    assert "missing/change.svg" in ringtap(*gate, "-o", "missing/change.svg", status=2).stderr


def test_different_events_are_not_compared(before):
    faults = recorded(workload("mix"), 1, 1, 1, flags=("-e", "page-faults", "-c", 1))
    assert "different things" in ringtap("diff", before, faults, status=2).stderr


def test_the_flame_graph_is_coloured_by_change(before, after):
    ringtap("diff", "-o", "change.svg", before, after)
    colours = {
        box.find("{*}title").text.split()[0]: bytes.fromhex(box.find("{*}rect").get("fill")[1:])
        for box in ElementTree.parse("change.svg").iterfind(".//*[@id='frames']/{*}g")
    }
    redness = {name: red - blue for name, (red, _, blue) in colours.items()}
    assert redness["first"] > 20 > abs(redness["second"])
    assert redness["third"] < -20


def test_names_stay_text(before):
    program = shutil.copy(workload("mix", "-s"), new_folder() / "\x1b[2J<script>")
    output = ringtap("diff", "-o", "change.svg", before, recorded(program, 50, 0, 0)).stdout
    assert "[unnamed in \\x1b[2J<script>]" in output
    assert len(ElementTree.parse("change.svg").findall(".//{*}script")) == 1


def compared(*arguments):
    """The rows by their function, the causes that matter, and the kinds of the notes."""
    result = json.loads(ringtap("diff", "--json", *arguments).stdout)
    causes = [cause["function"] for cause in result["causes"] if abs(cause["percent"]) > 15]
    rows = {row["function"]: row for row in result["changes"]}
    return rows, causes, {note["kind"] for note in result["notes"]}


def assert_same_work(first, second, note=None):
    for pair in ((first, second), (second, first)):
        for flags in ((), ("--children",)):
            ringtap("diff", "--shares", "--threshold", 15, *flags, *pair)
        assert note in compared(*pair)[2] | {None}


def built_in_place(*builds, times=((150, 150), (150, 150))):
    """Each build has too much debug information for its frames to be stored."""
    program, recordings = new_folder() / "app", []
    padding = program.with_name("padding")
    padding.write_bytes(b"\1" * (33 << 20))
    for build, time in zip(builds, times, strict=True):
        run("objcopy", f"--add-section=.debug_padding={padding}", build, program)
        recordings.append(recorded(program, *time))
    padding.unlink()
    return recordings


INLINING = "-DCHECKSUM=ALWAYS_INLINE"


@pytest.mark.parametrize(
    ("first", "second"),
    [((), ("-O1",)), ((), (INLINING,)), ((INLINING,), ()), ((INLINING, "-DSTIR=DISTINCT"), ())],
    ids=["same calls", "call is inlined", "call is new", "other call"],
)
def test_a_rebuild_in_place_is_no_change(first, second):
    builds = workload("callers", *first), workload("callers", *second)
    assert_same_work(*built_in_place(*builds), "inlined" if len(first) < 2 else "moved")


def test_a_rebuild_in_place_still_shows_the_slower_caller():
    builds = workload("callers"), workload("callers", "-O1")
    rows, causes, _ = compared(*built_in_place(*builds, times=((150, 150), (300, 150))))
    assert (causes, rows["checksum"]["verdict"], "stir" in rows) == (["parse"], "slower", False)


def test_inlined_frames_are_kept_where_both_have_them():
    pair = [recorded(workload("callers", *flags), 150, 150) for flags in ((), (INLINING,))]
    assert_same_work(*pair)
    rows, _, notes = compared(*pair)
    assert min(rows["stir"][side]["samples"] for side in ("before", "after")) > 500
    assert "inlined" not in notes


@pytest.fixture(scope="module")
def plain():
    return recorded(workload("callers"), 150, 150)


def test_a_stripped_build_is_no_change(plain):
    program = shutil.copy(workload("callers", "-s"), new_folder() / "shipped")
    assert_same_work(plain, recorded(program, 150, 150), "names")


def test_a_recording_without_stacks_is_no_change(plain):
    flat = recorded(workload("callers"), 150, 150, flags=("--call-graph", "none"))
    assert_same_work(plain, flat, "stacks")


def test_a_small_stack_window_is_no_change():
    whole, cut = (
        recorded(workload("deep"), 20, 512, 100, flags=("--no-join", "--call-graph", window))
        for window in ("dwarf,32768", "dwarf,2048")
    )
    assert_same_work(whole, cut, "cut")


def test_kernel_time_is_left_out_if_one_recording_could_not_see_it():
    need_root()
    copy = ("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=60")
    job = ("sh", "-c", f"{' '.join(copy)}; {workload('callers')} 150 150")
    user, both = (recorded(*job, flags=("-e", event)) for event in ("cpu-clock:u", "cpu-clock"))
    assert_same_work(user, both, "kernel")
    assert "[kernel.kallsyms]" not in {row["binary"] for row in compared(user, both)[0].values()}


def test_recordings_that_share_no_mode_do_not_pass_the_gate():
    need_root()
    copy = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=200000")
    pair = [recorded(*copy, flags=("-e", f"cpu-clock:{mode}")) for mode in "uk"]
    assert "share nothing" in ringtap("diff", "--threshold", 5, *pair, status=2).stderr


def test_elapsed_time_counts_a_sleep_after_the_last_sample(plain):
    sleepy = recorded(workload("callers"), 50, 50, 500)
    assert json.loads(ringtap("diff", "--json", plain, sleepy).stdout)["after"]["elapsed"] >= 6e8


def test_a_longer_wait_is_blamed_on_what_waited_and_not_on_the_scheduler():
    need_root()
    pair = [recorded(workload("callers"), 20, 20, time, flags=("--off-cpu",)) for time in (20, 900)]
    cause = json.loads(ringtap("diff", "--json", *pair).stdout)["causes"][0]
    assert (cause["verdict"], "rest" in cause["path"]) == ("slower", True)
    assert "sleep" in cause["innermost"]


def two_helpers(blank_lines):
    """A program with a static helper() in each of two files, in a folder of its own."""
    folder, header = new_folder(), Path(__file__).parent.parent / "workloads" / "burn.h"
    for name in ("left", "right"):
        helper = "DISTINCT static void helper(int time) { burn(time); }"
        caller = f"void {name}(int time) {{ helper(time); }}"
        (folder / f"{name}.c").write_text("\n" * blank_lines + helper + caller)
    (folder / "main.c").write_text(
        "#include <stdlib.h>\nvoid left(int), right(int);"
        "int main(int n, char **v) { left(atoi(v[1])); right(atoi(v[2])); }"
    )
    run(tool("gcc"), "-O2", "-g", "-include", header, *folder.glob("*.c"), "-o", folder / "app")
    return folder / "app"


@pytest.mark.parametrize("in_place", [False, True])
def test_static_namesakes_are_separate_rows_though_they_moved(in_place):
    builds, times = (two_helpers(0), two_helpers(40)), ((200, 100), (100, 200))
    if in_place:
        pair = built_in_place(*builds, times=times)
    else:
        pair = [recorded(build, *time) for build, time in zip(builds, times, strict=True)]
    rows = {name: row for name, row in compared(*pair)[0].items() if "helper" in name}
    assert {name: row["verdict"] for name, row in rows.items()} == {
        "helper [left.c]": "faster",
        "helper [right.c]": "slower",
    }
    assert all(row["before"]["samples"] and row["after"]["samples"] for row in rows.values())


def test_dwarf_for_only_a_part_of_one_build_is_no_change():
    """As with a Rust program, whose standard library has DWARF whether the program does or not."""
    Path("library.c").write_text("int answer(void) { return 0; }")
    Path("a.c").write_text("""
        int answer(void);
        static inline __attribute__((always_inline)) void inner(void)
        { for (volatile long i = 0; i < 100000000; i++); }
        __attribute__((noipa)) void outer(void) { inner(); }
        int main(void) { outer(); return answer(); }""")
    run("gcc", "-g", "-c", "library.c")
    for name, flags in (("with", ("-g",)), ("without", ())):
        Path(name).mkdir()
        run("gcc", "-O2", *flags, "a.c", "library.o", "-o", f"{name}/a")
        record("--", f"{name}/a", output=f"{name}.data")
    result = json.loads(ringtap("diff", "--json", "with.data", "without.data").stdout)
    changes = {change["function"]: change for change in result["changes"]}

    assert "inner" not in changes
    assert min(changes["outer"][side]["samples"] for side in ("before", "after")) > 50
