"""A recording that a release made opens, whole, in this build."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import REPOSITORY, Recording, Stacks, new_folder, run, with_tracefs, workload

pytestmark = pytest.mark.once

RELEASES = ["6d598ff"]  # One commit for each released version of the format.
SMALL = ("-F", 2000, "--call-graph", "dwarf,8192")


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    """That commit's command. It is built once for each machine."""
    kept = Path.home() / ".cache/ringtap-tools" / f"ringtap-{request.param}"
    if not kept.exists():
        folder = new_folder()
        run("git", "-C", REPOSITORY, "archive", "-o", folder / "tree.tar", request.param)
        run("tar", "-xf", "tree.tar", cwd=folder)
        run("cmake", "-GNinja", "-B", "build", "-DCMAKE_BUILD_TYPE=None", cwd=folder)
        run("cmake", "--build", "build", "--target", "ringtap", cwd=folder, timeout=900)
        kept.parent.mkdir(parents=True, exist_ok=True)
        Path(shutil.copy(folder / "build/ringtap", f"{kept}.{folder.name}")).rename(kept)
    return kept


def both_read(release, *flags):
    """The stacks of perf.data as the release and as this build give them, once both agree on it."""
    recording = Recording(Path("perf.data").absolute())
    then, now = json.loads(run(release, "info", "--json").stdout), recording.info()
    for fact in ("samples", "lost", "dropped", "finished", "command_line"):
        assert now[fact] == then[fact]
    causes, old_causes = now["stacks"].pop("cut_causes"), then["stacks"].pop("cut_causes")
    assert now["stacks"] == then["stacks"]
    assert causes == dict.fromkeys(causes, 0) | old_causes
    assert not [warning for warning in now["warnings"] if warning["kind"] == "damaged"]
    return Stacks.parse(run(release, "export", *flags).stdout), recording.stacks(*flags)


def in_program(stacks):
    """From main to the workload's last function. Labels elsewhere may have grown since."""
    found = Stacks()
    for stack, samples in stacks.items():
        ours = tuple(name for name in stack[1:] if name in ("main", "spin", "work", "doze"))
        found[stack[0], *ours] += samples
    return found


@pytest.mark.parametrize(
    "flags", ["", "-z", "--call-graph fp", "--call-graph none", "--overwrite", "--threads"]
)
def test_its_names_and_stacks_outlast_the_program(release, flags):
    shutil.copy(workload("spin", "-O0", "-fno-omit-frame-pointer"), "spin")
    run(release, "record", *SMALL, *flags.split(), "--", "./spin", 60)
    Path("spin").unlink()
    then, now = both_read(release)
    assert in_program(now) == in_program(then)
    assert now.under("spin").total() > 50


@pytest.mark.parametrize("flags", ["--no-unwind -o perf.data", "-o - >perf.data"])
def test_raw_stacks_and_streams_are_named_from_the_program(release, flags):
    run("sh", "-c", f"{release} record -F 2000 {flags} -- {workload('spin')} 60")
    then, now = both_read(release)
    assert in_program(now) == in_program(then)
    assert now.under("main", "spin").total() > 50


def test_its_deepest_stacks_keep_every_frame(release):
    run(release, "record", "-F", 500, "--", workload("deep"), 3000, 16, 10)
    then, now = both_read(release)
    assert max(map(len, now)) > 1000
    assert sorted(map(len, now.elements())) == sorted(map(len, then.elements()))


def test_its_waits_keep_their_lengths(release):
    run(release, "record", "--off-cpu", *SMALL, "--", workload("waits"), 2)
    then, now = both_read(release, "--view", "waiting")
    assert now.total() == pytest.approx(then.total(), abs=len(now) + len(then))
    assert now.total() > 100_000


def test_its_tracepoints_keep_their_fields(release):
    run(release, "record", "-e", "sched:sched_process_exec", "/bin/true", under=with_tracefs())
    text = Recording(Path("perf.data")).read("script").stdout
    assert text == run(release, "script").stdout
    assert re.search(r"filename=/bin/true pid=\d+", text)
