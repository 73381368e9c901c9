"""Processes that are easy to lose sight of: earlier children, and programs that gain privileges."""

import os
import re
import shutil
import subprocess

import pytest
from harness import (
    IS_ROOT,
    NOBODY,
    binary,
    hear,
    need_root,
    record,
    ringtap,
    run,
    start,
    workload,
)
from puppets import SMALL_STACKS


@pytest.fixture
def server():
    """An idle master, and a busy worker that it has forked."""
    with start(workload("stuck"), "fork", stdin=subprocess.PIPE) as process:
        hear(process)
        yield process


def test_the_children_that_a_process_has_already_are_sampled(server):
    stacks = record(*SMALL_STACKS, "-p", server.pid, "--duration", "500ms").stacks()
    assert stacks.of_thread("worker").under("main", "serve").total() > 0.8 * stacks.total() > 0


def test_no_inherit_keeps_to_the_one_process(server):
    recording = record(*SMALL_STACKS, "--no-inherit", "-p", server.pid, "--duration", "200ms")
    assert "worker" not in recording.stacks().threads()


def test_the_children_are_counted_too(server):
    def busy(*flags):
        counts = ringtap("stat", "-x,", "-e", "task-clock", *flags, "-p", server.pid, "sleep", 0.3)
        return float(re.match(r"[\d.]*", counts.stderr)[0] or 0)

    assert busy() > 10 > busy("--no-inherit")


@pytest.fixture
def privileged():
    """A program that gains a group which no user of the tests has."""
    need_root()
    if os.statvfs(".").f_flag & os.ST_NOSUID:
        pytest.skip("this file system ignores set-group-id")
    shutil.copy(workload("spin"), "privileged")
    os.chown("privileged", 0, NOBODY - 1000)
    os.chmod("privileged", 0o2755)
    return ("sh", "-c", "./privileged 400; true")


def test_root_follows_a_program_that_gains_privileges(privileged):
    recording = record(*SMALL_STACKS, "--", *privileged)
    samples = recording.stacks().of_thread("privileged").under("main", "spin").total()
    missing = [w for w in recording.info()["warnings"] if w["kind"] == "unfollowed"]

    assert samples > (100 if missing else 350)
    assert all("privileged" in warning["text"] for warning in missing)


def test_an_ordinary_user_hears_of_it_everywhere(privileged):
    recording = record(*SMALL_STACKS, "--", *privileged, user=True)
    named = r"privileged \(process \d+\) .*privileges"

    assert re.search(named, recording.result.stderr)
    assert re.search(f"Missing +{named}", recording.read("info").stdout)
    assert re.search(f"Missing +{named}", recording.read("report").stdout)
    assert re.search(named, recording.read("export", "-f", "svg").stdout)


def test_a_pid_namespace_with_the_outer_proc_is_read_rightly():
    if not IS_ROOT or run("unshare", "--pid", "--fork", "true", status=None).returncode:
        pytest.skip("pid namespaces are forbidden here")
    script = f"""{workload("spin")} 60000 & sleep 0.1
        {binary()} record -F 1000 -p $! --duration 400ms; kill $!"""
    run("unshare", "--pid", "--fork", "sh", "-c", script)
    folded = ringtap("export").stdout
    assert re.search(r"^spin;_start;.*;main;spin \d+$", folded, re.M)
    assert "[unknown]" not in folded
