"""ringtap export -f firefox, against version 49 of the Firefox Profiler's processed format."""

import gzip
import json
from pathlib import Path

import pytest
from harness import Stacks, record, workload
from made_up import build_id
from test_export import SHOWN_FUNCTION, record_odd_names

# Each table's columns. A column of indexes names what it points into, and what stands for none.
TABLES = {
    "samples": {"stack": ("stackTable",), "time": None},
    "stackTable": {
        "frame": ("frameTable",),
        "prefix": ("stackTable", None),
        "category": ("categories",),
        "subcategory": None,
    },
    "frameTable": {
        "func": ("funcTable",),
        "category": ("categories", None),
        "nativeSymbol": ("nativeSymbols", None),
        "implementation": ("stringArray", None),
        **dict.fromkeys(
            ["address", "inlineDepth", "subcategory", "innerWindowID", "line", "column"]
        ),
    },
    "funcTable": {
        "name": ("stringArray",),
        "fileName": ("stringArray", None),
        "resource": ("resourceTable", -1),
        **dict.fromkeys(["isJS", "relevantForJS", "lineNumber", "columnNumber"]),
    },
    "resourceTable": {"lib": ("libs", None), "name": ("stringArray",), "host": None, "type": None},
    "nativeSymbols": dict.fromkeys(["libIndex", "address", "name", "functionSize"]),
    "markers": dict.fromkeys(["data", "name", "startTime", "endTime", "phase", "category"]),
}
THREAD_FIELDS = {
    *("processType", "processStartupTime", "processShutdownTime", "registerTime"),
    *("unregisterTime", "pausedRanges", "name", "isMainThread", "pid", "tid"),
}
LIBRARY_FIELDS = {"arch", "name", "path", "debugName", "debugPath", "breakpadId", "codeId"}


def check_thread(profile, thread):
    assert set(thread) >= THREAD_FIELDS
    assert isinstance(thread["pid"], str)
    sizes = {name: thread[name]["length"] for name in TABLES}
    sizes.update(
        stringArray=len(thread["stringArray"]),
        libs=len(profile["libs"]),
        categories=len(profile["meta"]["categories"]),
    )
    for name, columns in TABLES.items():
        table = thread[name]
        assert {len(cells) for cells in table.values() if isinstance(cells, list)} == {sizes[name]}
        for column, target in columns.items():
            assert column in table
            if target:
                assert set(table[column]) <= {*range(sizes[target[0]]), *target[1:]}
    prefixes = enumerate(thread["stackTable"]["prefix"])
    assert all(prefix is None or prefix < index for index, prefix in prefixes)
    assert thread["samples"]["time"] == sorted(thread["samples"]["time"])


def export(recording, *flags):
    recording.read("export", "-o", "profile.json", *flags)
    profile = json.loads(Path("profile.json").read_text(encoding="utf-8"))
    assert profile["meta"]["preprocessedProfileVersion"] == 49
    assert "grey" in [category["color"] for category in profile["meta"]["categories"]]
    assert all(set(library) == LIBRARY_FIELDS for library in profile["libs"])
    for thread in profile["threads"]:
        check_thread(profile, thread)
    return profile


def samples_of(profile):
    """The stack, time and weight of each. A stack is as in folded output, without the thread."""
    found = []
    for thread in profile["threads"]:
        paths, table = {None: ()}, thread["stackTable"]
        for index, (prefix, frame) in enumerate(zip(table["prefix"], table["frame"], strict=True)):
            name = thread["funcTable"]["name"][thread["frameTable"]["func"][frame]]
            paths[index] = (*paths[prefix], thread["stringArray"][name].replace(";", ":"))
        samples = thread["samples"]
        stacks = [paths[stack] for stack in samples["stack"]]
        found += zip(stacks, samples["time"], samples["weight"] or [1] * len(stacks), strict=True)
    return found


def stacks_of(profile):
    return Stacks(stack for stack, _, _ in samples_of(profile))


def folded(recording):
    return Stacks(stack[1:] for stack in recording.stacks().elements())


def test_processes_stacks_inlines_and_times():
    script = f"{workload('inlined')} 50; {workload('deep')} 20 512 20"
    flags = ("-e", "cpu-clock", "-F", 1000, "--call-graph", "dwarf,4096")
    recording = record(*flags, "--", "sh", "-c", script)
    profile = export(recording)
    assert stacks_of(profile) == folded(recording)
    assert any(stack[0] == "[cut]" for stack in stacks_of(profile))
    assert profile["meta"]["interval"] == 1
    assert build_id(workload("deep")) in [library["codeId"] for library in profile["libs"]]

    threads = {thread["name"]: thread for thread in profile["threads"]}
    first, second = (threads[name]["samples"]["time"] for name in ("inlined", "deep"))
    assert 0 <= first[0] < first[-1] - 30 < second[-1]
    assert max(threads["inlined"]["frameTable"]["inlineDepth"]) >= 2
    assert any(threads["inlined"]["frameTable"]["line"])

    recording.read("export", "-o", "profile.json.gz")
    assert json.loads(gzip.decompress(Path("profile.json.gz").read_bytes())) == profile

    # The profiler needs a thread, and a range of time.
    empty = export(recording, "--comms", "nobody")
    assert [thread["samples"]["length"] for thread in empty["threads"]] == [0]
    assert empty["meta"]["profilingEndTime"] > empty["meta"]["profilingStartTime"] == 0


def test_waits_weigh_their_milliseconds():
    profile = export(record("--off-cpu", "--", workload("waits"), 1), "--view", "wall")
    threads = {thread["name"]: thread for thread in profile["threads"]}
    assert threads["holder"]["processName"] == "waits"
    assert [threads[name]["isMainThread"] for name in ("waits", "holder")] == [True, False]
    samples = threads["waits"]["samples"]
    assert samples["weightType"] == "tracing-ms"
    running = sum(w for w, c in zip(samples["weight"], samples["threadCPUDelta"], strict=True) if c)
    assert sum(samples["weight"]) - running >= 45
    assert sum(samples["threadCPUDelta"]) == pytest.approx(running * 1e6)


def test_odd_names_stay_text():
    recording = record_odd_names()
    profile = export(recording)
    assert stacks_of(profile) == folded(recording)
    assert profile["threads"][0]["name"] == "a b;\\x0a<i>\\x1b\\xff"
    assert SHOWN_FUNCTION in profile["threads"][0]["stringArray"]
