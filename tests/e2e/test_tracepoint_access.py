"""What record, stat and list say when tracefs is missing or closed.

A mount's options change tracefs for the whole machine, so a closed one is made up here.
tests/guest/test_kernel.py has the real one, and each level of privilege.
"""

import pytest
from harness import NOBODY, paranoia, ringtap, with_mounts

ROOT = "/sys/kernel/tracing"
SWITCH = "sched:sched_switch"
UNMOUNTED = "umount -a -l -t tracefs"
MADE_UP = f"""{UNMOUNTED}
    mount -t tmpfs -o mode=755 - {ROOT}
    mkdir -p {ROOT}/events/sched/sched_switch
    echo 1 >{ROOT}/events/sched/sched_switch/id
"""
AS_USER = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
AS_CONFINED_ROOT = ("setpriv", "--bounding-set=-dac_override,-dac_read_search")


@pytest.fixture(params=["record", "stat", "list"])
def complaint(request):
    """Runs the command after a script of mounts, and returns its cause and its cure."""

    def complain(mounts, user=()):
        words = (SWITCH,) if request.param == "list" else ("-e", SWITCH, "true")
        result = ringtap(request.param, *words, under=(*with_mounts(mounts), *user), status=None)
        assert result.returncode != 0 or SWITCH in result.stdout
        cause, cure = result.stderr.splitlines()
        return cause, cure

    return complain


def test_root_is_told_to_mount_it(complaint):
    assert complaint(UNMOUNTED) == (
        "ringtap: tracepoints need tracefs, which is not mounted",
        f"ringtap: mount it with: sudo mount -t tracefs tracefs {ROOT}",
    )


def test_an_ordinary_user_hears_of_the_mount_and_of_privilege(complaint):
    cause, cure = complaint(UNMOUNTED, AS_USER)
    assert "not mounted" in cause
    assert ("take privilege" in cause) == (paranoia() >= 0)
    assert "run as root, after mounting it with: sudo mount -t tracefs" in cure


@pytest.mark.parametrize("closed", ["", "events/sched", "events/sched/sched_switch/id"])
def test_an_ordinary_user_hears_that_it_is_closed(complaint, closed):
    cause, cure = complaint(f"{MADE_UP} chmod go= {ROOT}/{closed}", AS_USER)
    assert "which this user may not read" in cause
    assert ("take privilege" in cause) == (paranoia() >= 0)
    assert f"sudo mount -o remount,mode=750,gid={NOBODY} {ROOT}" in cure


def test_a_confined_root_is_not_told_to_be_root(complaint):
    cause, cure = complaint(f"{MADE_UP} chmod 0 {ROOT}", AS_CONFINED_ROOT)
    assert cause.endswith("which this user may not read")
    assert "on the host" in cure


def test_a_kernel_without_it_is_not_told_to_mount_it(complaint):
    cause, cure = complaint(f"{UNMOUNTED}; echo proc >known; mount --bind known /proc/filesystems")
    assert "this kernel lacks" in cause
    assert "CONFIG_EVENT_TRACING" in cure
