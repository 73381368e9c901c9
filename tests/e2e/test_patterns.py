"""--focus, --ignore and --fold on exact numbers of page faults, and --sum on exact writes."""

import gzip
import json
import re
from pathlib import Path

import pytest
from harness import new_folder, record, ringtap, run, with_tracefs, workload

pytestmark = pytest.mark.once

WRITES = "syscalls:sys_enter_write"


@pytest.fixture(scope="module")
def layers():
    flags = ("-e", "page-faults:u", "-c", 1, "--call-graph", "dwarf,2048", "-m", "8M")
    recording = record(*flags, "--", workload("layers"), output=new_folder() / "perf.data")
    assert recording.info()["lost"] == 0
    return recording


def paths(recording, *flags):
    """Samples by their path below main, of those that went through one of main's three calls."""
    found = {}
    for stack, samples in recording.stacks(*flags).items():
        if "main" in stack[:-1] and samples >= 100:
            found[" ".join(stack[stack.index("main") + 1 :])] = samples
    return found


HEAD, BODY = {"parse_head guard touch": 100}, {"parse_body touch": 200}
GUARDED, BARE = {"render guard touch": 400}, {"render touch": 800}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ((), HEAD | BODY | GUARDED | BARE),
        (("--focus", "parse_"), HEAD | BODY),
        (("--focus", " ^parse_(head|tail)$ "), HEAD),
        (("--focus", "guard"), HEAD | GUARDED),
        (("--focus", "parse_body", "--focus", "render"), BODY | GUARDED | BARE),
        (("--ignore", "guard"), BODY | BARE),
        (("--focus", "render", "--ignore", "guard"), BARE),
        (("--fold", "guard"), {"parse_head touch": 100, "render touch": 1200} | BODY),
        (("--fold", "touch|guard"), {"parse_head": 100, "parse_body": 200, "render": 1200}),
        (("--fold", "^render", "--focus", "render"), {"guard touch": 400, "touch": 800}),
        (("--focus", "guard", "--no-inline"), {}),
    ],
)
def test_patterns_choose_stacks_and_frames(layers, flags, expected):
    assert paths(layers, *flags) == expected


def test_every_command_takes_the_same_samples_and_frames(layers):
    flags = ("--focus", "^parse_|render", "--ignore", "parse_body", "--fold", "touch")
    (event,) = json.loads(layers.read("report", "--json", *flags).stdout)["events"]
    own = {row["symbol"]: row["self"]["samples"] for row in event["rows"] if row["self"]["samples"]}
    script = layers.read("script", "-F", "ip,sym", *flags).stdout
    innermost = [sample.split()[1] for sample in script.split("\n\n") if sample.strip()]
    diff = ringtap("diff", "--json", *flags, layers.path, layers.path).stdout

    assert own == {"guard": 500, "render": 800}
    assert json.loads(layers.read("info", "--json", *flags).stdout)["matching"] == 1300
    assert {name: innermost.count(name) for name in set(innermost)} == own
    assert "render" in diff
    assert not re.search("touch|parse_body", diff)
    for kind in ("svg", "firefox"):
        drawn = layers.read("export", "-f", kind, *flags).stdout
        assert "parse_head" in drawn
        assert "parse_body" not in drawn


def test_folding_every_frame_loses_no_sample(layers):
    stacks = layers.stacks("--fold", ".")
    assert stacks.total() == layers.info()["samples"]
    assert stacks[("layers", "_start")] >= 1500


def test_a_label_is_text_and_no_set_of_letters(layers):
    result = layers.read("export", "--focus", "[runnable]")
    assert not result.stdout
    assert "no sample matches --focus" in result.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--ignore", "rendre"), "no function matches --ignore"),
        (("--fold", "rendre"), "no function matches --fold"),
        (("--focus", "(render"), "not a valid regular expression"),
        (("--ignore", "."), "--ignore leaves no sample"),
    ],
)
def test_a_pattern_that_does_nothing_says_so(layers, flags, message):
    assert message in layers.read("report", *flags).stderr


def test_an_empty_pattern_is_refused(layers):
    assert "--focus: a name is empty" in layers.read("report", "--focus", " ", status=2).stderr


@pytest.fixture(scope="module")
def writes():
    """dd writes 3 times 1000 bytes, and head 70 bytes once. cat fails to read a folder."""
    script = (
        "dd if=/dev/zero of=/dev/null bs=1000 count=3 status=none;"
        "head -c 70 /dev/zero >/dev/null; cat / 2>&- || true"
    )
    events = ("-e", f"{WRITES},syscalls:sys_exit_read")
    output = new_folder() / "perf.data"
    return record(*events, "--", "sh", "-c", script, output=output, under=with_tracefs())


def test_a_field_is_summed_in_tables_and_exports(writes):
    flags = ("-e", WRITES, "-c", "dd,head", "--sum", "count")
    (event,) = json.loads(writes.read("report", "--json", "-s", "comm", *flags).stdout)["events"]
    folded = writes.read("export", *flags).stdout

    assert (event["measure"], event["unit"], event["samples"]) == ("sum of count", "count", 4)
    assert {row["comm"]: row["self"]["weight"] for row in event["rows"]} == {"dd": 3000, "head": 70}
    assert re.findall(r"^(\w+);.* (\d+)$", folded, re.M) == [("dd", "3000"), ("head", "70")]
    assert "whose count adds up to 3,070" in writes.read("report", *flags).stdout


@pytest.mark.parametrize("kind", ["folded", "svg", "html", "pprof", "firefox"])
def test_every_format_takes_a_field(writes, kind):
    flags = ("-e", WRITES, "-c", "dd", "--sum", "count", "-f", kind)
    written = writes.read("export", *flags, text=False).stdout
    expected = {"folded": b" 3000\n", "svg": b"3,000", "pprof": b"sum_of_count"}
    assert expected.get(kind, b"count") in (
        gzip.decompress(written) if kind == "pprof" else written
    )


def test_an_operator_is_text():
    Path("a.cpp").write_text("""
        static volatile long sink;
        struct A { void operator|(int); void operator+(int); void operator()(int); };
        void A::operator|(int) { for (long i = 0; i < 30000000; i++) sink = i; }
        void A::operator+(int) { for (long i = 0; i < 30000000; i++) sink = i; }
        void A::operator()(int) { for (long i = 0; i < 30000000; i++) sink = i; }
        int main() { A a; a | 1; a + 1; a(1); }""")
    run("g++", "a.cpp", "-o", "a")
    recording = record("--", "./a")
    for name in ("A::operator|", "A::operator+", "A::operator()"):
        kept = recording.stacks("--focus", name).functions()
        assert {function for function in kept if "A::" in function} == {name}


def test_a_negative_value_weighs_nothing(writes):
    flags = ("-e", "syscalls:sys_exit_read", "-c", "cat")
    shown = writes.read("script", "-F", "trace", *flags).stdout.split()
    values = [int(word, 16) for word in shown]
    (event,) = json.loads(writes.read("report", "--json", "--sum", "ret", *flags).stdout)["events"]

    assert max(values) >= 2**63
    assert event["weight"] == sum(value for value in values if value < 2**63)


def test_a_field_that_no_event_has_is_refused(writes, layers):
    assert re.search("choose from .*count", writes.read("report", "--sum", "buf", status=1).stderr)
    assert "only tracepoints" in layers.read("report", "--sum", "count", status=1).stderr
