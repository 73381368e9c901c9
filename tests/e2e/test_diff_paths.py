"""What ringtap diff makes of call paths, on written recordings whose every count is known."""

import json
import random
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
import specimens as made
from harness import ringtap
from synthetic import PID, USER, Writer

SPACE, SIZE = 1 << 24, 16


def write(path, stacks, program="app", lost=0, unfinished=False, seconds=1):
    """A stack is its functions, outermost first, perhaps after [cut]. f@lib is in a library."""
    writer = Writer()
    frames = sorted({frame for stack in stacks for frame in stack.split()} - {"[cut]"})
    binaries = {}
    for frame in frames:
        binaries.setdefault(frame.partition("@")[2] or program, []).append(frame)
    records, names, addresses = [writer.comm(program)], b"", {}
    for number, (binary, functions) in enumerate(binaries.items(), 1):
        records.append(writer.mmap(f"/none/{binary}", number * SPACE, SPACE))
        bounds = {frame.partition("@")[0].encode(): (SIZE, SIZE) for frame in functions}
        names += made.stored_entry(0, f"/none/{binary}".encode(), bounds)
        addresses |= {f: number * SPACE + SIZE * i + 8 for i, f in enumerate(functions, 1)}
    for stack, count in stacks.items():
        chain = [addresses[frame] for frame in reversed(stack.split()) if frame != "[cut]"]
        status = made.CUT if stack.startswith("[cut]") else made.WHOLE
        records.append(count * made.with_misc(writer.sample(USER, *chain), status))
    records.append(made.task(writer, made.EXIT, PID, PID, 1 + seconds * 10**9))
    records.append(writer.record(made.PRIVATE, writer.words(lost, 0, 0, 0, 1), made.LOSSES))
    Path(path).write_bytes(made.our_file(writer, b"".join(records), made.footer(names), unfinished))


class Diff:
    def __init__(self, before, after, *flags, **options):
        write("before", before)
        write("after", after, **options)
        result = ringtap("diff", "--json", "--threshold", 0, *flags, "before", "after", status=None)
        assert result.returncode in (0, 1), result.stderr
        self.passes, self.said = not result.returncode, result.stderr
        self.json = json.loads(result.stdout)
        self.causes = {cause["function"]: cause for cause in self.json["causes"]}
        self.counts = {row["function"]: counts(row) for row in self.json["changes"]}
        self.notes = [note["kind"] for note in self.json["notes"]]


def counts(change):
    return change["before"]["samples"], change["after"]["samples"]


def in_main(**stacks):
    return {"_start main " + stack.replace("_", " "): count for stack, count in stacks.items()}


EVEN = in_main(parse_sum=1000, render_sum=1000)


def test_the_caller_that_got_slower_is_named():
    diff = Diff(EVEN, in_main(parse_sum=1660, render_sum=1000))
    (cause,) = diff.causes.values()
    assert (cause["path"], cause["innermost"]) == (["_start", "main", "parse"], "sum")
    assert (counts(cause), cause["percent"]) == ((1000, 1660), pytest.approx(33))
    assert [line.split(" has grown by 33.00%")[0] for line in diff.said.splitlines()] == [
        "ringtap: the total",
        "ringtap: parse",
    ]
    rows = ringtap("diff", "before", "after").stdout.partition("Cause\n")[2].splitlines()
    assert [" ".join(row.split()) for row in rows[:4]] == [
        "1.00 us 1.66 us +33.00% slower parse",
        "under main < _start",
        "mostly in sum",
        "",
    ]


def test_one_caller_cannot_hide_behind_another_that_got_faster():
    diff = Diff(EVEN, in_main(parse_sum=1500, render_sum=500))
    assert {name: cause["verdict"] for name, cause in diff.causes.items()} == {
        "parse": "slower",
        "render": "faster",
    }
    assert not diff.passes


def test_a_leaf_that_got_slower_under_every_caller_is_named_itself():
    diff = Diff(EVEN | in_main(idle=999), in_main(parse_sum=1500, render_sum=1500, idle=999))
    (cause,) = diff.causes.values()
    assert (cause["function"], cause["path"], counts(cause)) == ("sum", None, (2000, 3000))


def test_a_leaf_is_named_though_no_one_path_to_it_stands_out():
    before, after = ({f"main f{i} malloc": n for i in range(200)} for n in (10, 15))
    assert list(Diff(before, after).causes) == ["malloc"]


def test_a_caller_is_named_though_none_of_its_callees_stands_out():
    before, after = ({f"main load f{i}": n for i in range(200)} for n in (10, 15))
    diff = Diff(before | {"main idle": 2000}, after | {"main idle": 2000})
    assert (list(diff.causes), diff.counts["f0"]) == (["load"], (10, 15))


def test_a_function_that_also_holds_unchanged_work_is_passed_over():
    before = in_main(run_step_parse_sum=1000, run_step_render_sum=1000, idle=1000)
    assert list(Diff(before, before | in_main(run_step_parse_sum=2000)).causes) == ["parse"]


def test_a_function_is_named_if_most_of_what_it_calls_got_slower():
    before = in_main(count_hash=1000, count_clone=1000, count_grow=1000, idle=1000)
    diff = Diff(before, before | in_main(count_hash=2000, count_clone=2000, count_grow=700))
    assert {name: counts(cause) for name, cause in diff.causes.items()} == {"count": (3000, 4700)}


def test_a_function_that_got_faster_does_not_hide_a_slower_path():
    before = in_main(run_parse_sum=1000, run_render_sum=9000, idle=1000)
    diff = Diff(before, before | in_main(run_parse_sum=2000, run_render_sum=4000))
    assert diff.said.startswith("ringtap: parse has grown")


def test_functions_that_hold_everything_are_passed_over():
    before = in_main(run_spin=1000) | {"clone start_thread wait": 1000}
    assert list(Diff(before, before | in_main(run_spin=2000)).causes) == ["spin"]


def test_new_work_is_named():
    diff = Diff(EVEN, EVEN | in_main(verify_sum=600))
    assert {name: counts(cause) for name, cause in diff.causes.items()} == {"verify": (0, 600)}


@pytest.mark.parametrize(
    "after",
    [
        in_main(read_sum=1000, render_sum=1000),
        in_main(guard_run_parse_sum=1000, guard_run_render_sum=1000),
        in_main(sum=1000, render_sum=1000),
        in_main(parse_sum_inner_innermost=1000, render_sum_inner_innermost=1000),
        in_main(parse_parse_parse_sum=1000, render_sum=1000),
        in_main(render_sum=1000) | {"[cut] parse sum": 1000},
    ],
    ids=["renamed", "wrapped", "tail call", "inlined unseen", "recursion", "cut"],
)
def test_the_same_work_on_another_path_is_no_change(after):
    for diff in (Diff(EVEN, after), Diff(after, EVEN), Diff(EVEN, after, "--children")):
        assert (diff.passes, diff.causes) == (True, {})


def test_a_call_that_was_inlined_at_all_but_a_rare_site_is_no_change():
    inlined = in_main(sort_memcmp=990, sort_compare_memcmp=10, idle=1000)
    called = in_main(sort_compare_memcmp=1000, idle=1000)
    assert Diff(inlined, called).causes == Diff(called, inlined).causes == {}


def test_callers_that_trade_nearly_all_their_work_are_both_named():
    diff = Diff(in_main(parse_sum=20, render_sum=1000), in_main(parse_sum=1000, render_sum=20))
    assert set(diff.causes) == {"parse", "render"}


def test_a_change_below_a_renamed_function_keeps_its_size():
    diff = Diff(
        in_main(old_parse_sum=1000, old_render_sum=1000),
        in_main(new_parse_sum=1660, new_render_sum=1000),
    )
    assert {name: counts(cause) for name, cause in diff.causes.items()} == {"parse": (1000, 1660)}


def test_stacks_that_are_cut_alike_keep_their_paths():
    before = {"[cut] run parse sum": 1000, "[cut] run render sum": 1000}
    diff = Diff(before, before | {"[cut] run parse sum": 1660})
    assert (list(diff.causes), diff.notes) == (["parse"], [])


def test_stacks_that_are_cut_differently_still_show_a_regression():
    diff = Diff(EVEN, {"[cut] parse sum": 1660, "[cut] render sum": 1000})
    assert (counts(diff.causes["sum"]), diff.notes) == ((2000, 2660), ["cut"])


def test_many_paths_do_not_fail_the_gate_by_chance():
    """At three deviations, about three of these 2,000 paths would be slower in each pair."""
    chance = random.Random(1)
    stacks = [f"main f{i} g{j} leaf{(i + j) % 500}" for i in range(50) for j in range(40)]
    for _ in range(8):
        diff = Diff(*(Counter(chance.choices(stacks, k=100_000)) for _ in range(2)))
        assert (diff.passes, diff.causes) == (True, {})


def test_elapsed_time_is_pointed_out_if_the_cpu_time_did_not_follow():
    assert Diff(EVEN, in_main(parse_sum=2000, render_sum=2000), seconds=2).notes == []
    assert Diff(EVEN, EVEN).notes == []
    assert Diff(EVEN, EVEN, seconds=2).notes == ["elapsed"]
    said = "from 1.00 s to 2.00 s, more than the CPU time explains"
    assert said in ringtap("diff", "before", "after").stdout


def test_overloads_are_separate_rows():
    diff = Diff({"main _Z1fi": 900, "main _Z1fd": 100}, {"main _Z1fi": 100, "main _Z1fd": 900})
    assert diff.counts == {"f(int)": (900, 100), "f(double)": (100, 900)}


def test_an_overload_matches_though_only_one_side_has_its_namesake():
    diff = Diff({"main _Z1fi": 900}, {"main _Z1fi": 900, "main _Z1fd": 300})
    assert diff.counts == {"f(int)": (900, 900), "f(double)": (0, 300)}


def test_a_unique_name_matches_whatever_else_changed():
    before = {"main _Z1fi": 900, "main g.isra.0": 500, "main h@libfoo.so.1": 300, "main i": 200}
    after = {"main _Z1fd": 900, "main g.cold": 500, "main h@libfoo.so.2": 300, "main i@bar": 200}
    diff = Diff(before, after, program="other")
    assert diff.counts == {"f": (900, 900), "g": (500, 500), "h": (300, 300), "i": (200, 200)}
    assert diff.passes


def test_namesakes_in_two_renamed_binaries_are_separate_rows():
    before = {"main sum": 900, "main sum@libfoo.so.1": 100}
    diff = Diff(before, {"main sum": 100, "main sum@libfoo.so.2": 900}, program="new")
    assert diff.counts == {"sum (new)": (900, 100), "sum (libfoo.so.2)": (100, 900)}


def test_every_output_has_the_warnings_of_both_recordings():
    write("before", EVEN, lost=77)
    write("after", EVEN, unfinished=True)
    text = ringtap("diff", "-o", "change.svg", "before", "after").stdout
    result = json.loads(ringtap("diff", "--json", "before", "after").stdout)
    drawn = [row.text for row in ElementTree.parse("change.svg").iterfind(".//*[@class='warning']")]
    for side, kind in (("before", "lost"), ("after", "unfinished")):
        warnings = json.loads(ringtap("info", "--json", "-i", side).stdout)["warnings"]
        assert (result[side]["warnings"], warnings[0]["kind"]) == (warnings, kind)
        assert warnings[0]["text"] in text.partition(side.title())[2]
        assert f"{side.title()} · {warnings[0]['label']}: {warnings[0]['text']}" in drawn


def test_the_picture_judges_each_path_and_gives_its_change_on_hover():
    from browsing import shared_browser, webdriver

    write("before", EVEN)
    write("after", in_main(parse_sum=1660, render_sum=1000))
    ringtap("diff", "-o", "change.svg", "before", "after")
    browser = shared_browser()
    browser.set_window_size(1400, 900)
    browser.get(Path("change.svg").absolute().as_uri())

    def looks(name):
        for box in browser.find_elements("xpath", f"//*[@id='frames']/*[.='{name}']/*[1]"):
            webdriver.ActionChains(browser, duration=0).move_to_element(box).perform()
            lines = browser.find_element("id", "details").text.split("\n")
            yield box.get_attribute("fill"), *lines[1:3]

    (slower,), (same,) = looks("parse"), looks("render")
    change = "Before: 1.00 us · After: 1.66 us · Change: +66.0% (+33.0% of the whole)"
    assert slower[1:] == ("app · slower", change)
    assert (same[1], same[0] != slower[0]) == ("app · within noise", True)
    assert list(looks("sum")) == [slower, same]
    assert browser.get_log("browser") == []
    titles = [title.text for title in ElementTree.parse("change.svg").iterfind(".//{*}title")]
    assert f"parse (1,660 samples, 1.66 us, 62.4%)\n{change}" in titles
