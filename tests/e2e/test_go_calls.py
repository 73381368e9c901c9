"""Inlined frames and lines from Go's own table, against Go's runtime and against its DWARF."""

import json
import os
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import WORKLOADS, record, run, run_folder, tool
from made_up import functions, sample_at

pytestmark = pytest.mark.once

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
RELEASES = {"old": "go", "new": CACHE / "ringtap-tools/go-1.26/bin/go"}


def build(release, link_flags, *flags):
    program = Path("nested_calls").absolute()
    settings = {"GOCACHE": str(run_folder() / "go"), "GOPROXY": "off", "GOTOOLCHAIN": "local"}
    settings |= {"CC": "gcc", "CGO_ENABLED": "1"}
    command = (tool(RELEASES[release]), "build", f"-ldflags={link_flags}", *flags, "-o", program)
    run(*command, WORKLOADS / "nested_calls.go", env=settings, timeout=300)
    return program


def frames_of_samples(recording):
    """Each frame is a function, FILE:LINE, and whether it is inlined. Innermost first."""
    script = recording.read("script", "-F", "comm,ip,sym,srcline").stdout
    frame = re.compile(r"(?m)^\t *\w+ (.*)\n  (\S+)( \(inlined\))?$")
    return [
        tuple((name, line, bool(mark)) for name, line, mark in frame.findall(sample))
        for sample in script.split("\n\n")[:-1]
    ]


# lld leaves the pointers of a position-independent program to its relocations.
LINKS = {
    "internal": ("-s -w",),
    "external": ("-s -w -linkmode=external",),
    "lld": ("-s -w -linkmode=external -extldflags=-fuse-ld=lld", "-buildmode=pie"),
}


@pytest.mark.parametrize(
    ("release", "link"),
    [("old", "internal"), ("old", "lld"), ("new", "internal"), ("new", "external")],
)
def test_a_stripped_program_has_the_frames_of_its_runtime(release, link):
    program = build(release, *LINKS[link])
    recording = record("-e", "cpu-clock:u", "--call-graph", "fp", "--", program)
    program.unlink()
    callers = tuple(
        (name, f"{Path(file).name}:{line}", is_inlined == "true")
        for name, file, line, is_inlined in re.findall(
            r"caller (\S+) (\S+) (\d+) (\w+)", recording.result.stderr
        )
        if name.startswith("main.")
    )
    assert [is_inlined for *_, is_inlined in callers] == [True, True, False, False]
    found = Counter(
        frames[1:5] for frames in frames_of_samples(recording) if frames[0][0] == "main.spin"
    )
    assert found[callers] > max(20, 0.9 * found.total())


def plain(name):
    """Go's table and its DWARF spell type arguments, and the symbols of assembly, differently."""
    return re.sub(r"\[.*]|\.abi0$", "", name).replace("·", ".")


@pytest.mark.parametrize("release", RELEASES)
def test_frames_agree_with_dwarf(release):
    program = build(release, "-compressdwarf=false")
    code = [at for name, body in functions(program).items() if "." in name for at in body]
    addresses = random.Random(1).sample(code, 2000)
    command = (tool("llvm-symbolizer"), "--output-style=JSON", "-e", program)
    answers = run(*command, feed="".join(f"{address:#x}\n" for address in addresses)).stdout
    theirs = [
        [(plain(f["FunctionName"]), f"{Path(f['FileName']).name}:{f['Line']}") for f in frames]
        for frames in (json.loads(answer)["Symbol"] for answer in answers.splitlines())
    ]
    run("strip", program)
    ours = [
        [(plain(name), line) for name, line, _ in frames]
        for frames in frames_of_samples(sample_at(program, addresses))
    ]
    assert sum(len(frames) > 1 for frames in theirs) > 300
    pairs = zip(ours, theirs, strict=True)
    # DWARF has no lines for some of the code that the compiler makes up.
    assert [(a, b) for a, b in pairs if a != b and b[0][1] != ":0"] == []
