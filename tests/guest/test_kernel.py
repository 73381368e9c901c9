"""What depends on the kernel's settings and contents: privilege, throttling, modules, kprobes."""

import pytest
from guests import X86_64, boot
from harness import run, tool
from workers import assert_worked, work_once, worker

SETTINGS = "/proc/sys/kernel"
# Nearly all of its time is spent in the kernel, under call_repeatedly > syscall.
IN_KERNEL = "storm 1 300000"
IN_MODULE = "dd if=/dev/cpu/0/cpuid of=/dev/null bs=64k count=40"


@pytest.fixture(scope="module")
def guest():
    programs = [X86_64.workload("on_cue"), X86_64.workload("storm")]
    programs.append(X86_64.workload("moving_text", "-no-pie", "-DPAGE_BYTES=2097152"))
    with boot(programs=programs, files={"/cpuid.ko": X86_64.module("cpuid")}) as guest:
        yield guest


def paranoid(guest, level):
    return guest.setting(f"{SETTINGS}/perf_event_paranoid", level)


def kernel_parts(recording):
    """What lies below the C library's syscall() in each of storm's stacks."""
    stacks = recording.stacks().under("call_repeatedly", "syscall")
    assert stacks
    return {stack[stack.index("syscall") + 1 :] for stack in stacks} - {()}


def test_paranoid_3_names_the_setting_and_runs_nothing(guest):
    with paranoid(guest, 3):
        said = guest.run("! ringtap record -o refused.data -- touch ran", user=True).stderr
    assert "kernel.perf_event_paranoid is 3" in said
    assert "sysctl kernel.perf_event_paranoid=2" in said
    guest.run("test ! -e ran; test ! -e refused.data")


def test_paranoid_2_gives_user_space_and_says_so(guest):
    with paranoid(guest, 2):
        recording = guest.record(f"-F 1000 -- sh -c '{work_once('w')}; {IN_KERNEL}'", user=True)
    assert recording.result.stderr.count("user space only") == 1
    assert recording.info()["events"][0]["user_only"]
    assert_worked(recording.stacks(), "w")
    assert kernel_parts(recording) == set()


def test_paranoid_1_gives_named_kernel_frames(guest):
    with paranoid(guest, 1):
        recording = guest.record(f"-F 1000 -- {IN_KERNEL}", user=True)
    assert "user space only" not in recording.result.stderr
    assert any("do_syscall_64" in part for part in kernel_parts(recording))


@pytest.mark.parametrize("target", ["-a", "-C 0", "-G /"])
def test_paranoid_1_refuses_whole_cpus(guest, target):
    with paranoid(guest, 1):
        said = guest.run(f"! ringtap record -o refused.data {target} -- true", user=True).stderr
    assert "kernel.perf_event_paranoid is 1" in said
    assert "sysctl kernel.perf_event_paranoid=0" in said


def test_paranoid_0_gives_the_whole_machine(guest):
    with paranoid(guest, 0), worker(guest, "own", user=True) as own, worker(guest, "roots"):
        guest.run("chmod 666 roots.in roots.out")
        cue = f"for name in {own.name} roots; do echo >$name.in; read line <$name.out; done"
        stacks = guest.record(f"-F 500 -a -- sh -c '{cue}'", user=True).stacks()
    assert_worked(stacks, "own")
    # Its mappings are closed to us, so its time is counted but not named.
    assert stacks.of_thread("roots")
    assert not stacks.of_thread("roots").under("work")


def test_another_users_process_is_refused(guest):
    with paranoid(guest, 0), worker(guest, "roots") as roots:
        said = guest.run(f"! ringtap record -o refused.data -p {roots.pid}", user=True).stderr
    assert f"process {roots.pid}: it belongs to another user" in said


TRACEFS = "/sys/kernel/tracing"
SWITCH = "sched:sched_switch"
TRACEPOINT_USES = [
    f"ringtap record -o switches.data -e {SWITCH} true",
    f"ringtap stat -x, -e {SWITCH} true",
    f"ringtap list {SWITCH}",
]


@pytest.fixture
def closes_tracefs(guest):
    yield
    guest.run(f"mount -o remount,mode=700,gid=0 {TRACEFS}; rm -f switches.data*")


@pytest.mark.usefixtures("closes_tracefs")
def test_the_cure_for_tracefs_and_privilege_works(guest):
    with paranoid(guest, 3):
        cause, cure = guest.run(TRACEPOINT_USES[0], user=True, status=125).stderr.splitlines()
        assert "may not read" in cause
        assert "kernel.perf_event_paranoid is 3" in cause
        guest.run(cure.partition("with: ")[2].replace("sudo ", ""))
        assert "ringtap:" not in guest.run("; ".join(TRACEPOINT_USES[1:]), user=True).stderr
        assert f" of {SWITCH}, " in guest.run(TRACEPOINT_USES[0], user=True).stderr


@pytest.mark.usefixtures("closes_tracefs")
@pytest.mark.parametrize(
    ("use", "status", "level"), list(zip(TRACEPOINT_USES, (125, 125, 0), (-1, 1, -1), strict=True))
)
def test_a_tracepoint_names_the_level_that_it_needs(guest, use, status, level):
    guest.run(f"mount -o remount,mode=750,gid=1000 {TRACEFS}")
    with paranoid(guest, 2):
        cause, cure = guest.run(use, user=True, status=status).stderr.splitlines()
    assert cause.endswith("privilege: kernel.perf_event_paranoid is 2")
    assert cure.endswith(f"sysctl kernel.perf_event_paranoid={level}")
    with paranoid(guest, level):
        assert "privilege" not in guest.run(use, user=True).stderr


@pytest.mark.usefixtures("closes_tracefs")
def test_system_calls_are_counted_without_privilege(guest):
    guest.run(f"mount -o remount,mode=750,gid=1000 {TRACEFS}")
    command = "ringtap stat -x, -e syscalls:sys_enter_getppid storm 1 70"
    with paranoid(guest, 2):
        assert guest.run(command, user=True).stderr.startswith("70,")


def test_hidden_kernel_symbols_give_one_labelled_frame(guest):
    # The first recording leaves the kernel's names in ringtap's cache.
    assert kernel_parts(guest.record(f"-F 1000 -- {IN_KERNEL}")) != {("[kernel]",)}
    with guest.setting(f"{SETTINGS}/kptr_restrict", 2):
        recording = guest.record(f"-F 1000 -- {IN_KERNEL}")
    assert kernel_parts(recording) == {("[kernel]",)}
    assert not recording.stacks().under("[cut]", "call_repeatedly")
    assert "kptr_restrict" in recording.result.stderr


def test_throttling_is_reported(guest):
    with guest.setting(f"{SETTINGS}/perf_event_max_sample_rate", 250):
        recording = guest.record(f"-c 500000 -- sh -c '{work_once('w')}'")
    assert recording.info()["throttled"] > 0
    assert "throttled" in recording.result.stderr
    assert "Throttled" in recording.read("info").stdout


def test_default_rate_yields_to_the_kernels_limit(guest):
    with guest.setting(f"{SETTINGS}/perf_event_max_sample_rate", 250):
        recording = guest.record(f"-- sh -c '{work_once('w')}'")
    assert recording.info()["events"][0]["frequency"] == 250
    assert "perf_event_max_sample_rate" in recording.result.stderr


@pytest.fixture
def unloads_module(guest):
    yield
    guest.run("rmmod cpuid")


@pytest.mark.usefixtures("unloads_module")
def test_module_is_named(guest):
    guest.run("insmod /cpuid.ko")
    recording = guest.record(f"-F 1000 -- {IN_MODULE}")
    assert recording.stacks().under("vfs_read", "cpuid_read")
    assert "([cpuid])" in run(tool("perf"), "script", "-i", recording.path, "-F", "ip,dso").stdout


@pytest.mark.usefixtures("unloads_module")
def test_module_loaded_while_recording_is_named(guest):
    recording = guest.record(f"-F 1000 -- sh -c 'insmod /cpuid.ko; {IN_MODULE}'")
    assert recording.stacks().under("vfs_read", "cpuid_read")


@pytest.mark.parametrize("kind", ["kprobe", "kretprobe"])
def test_kprobe_counts_exactly(guest, kind):
    recording = guest.record(f"-e {kind}:__x64_sys_getppid -c 1 -- storm 2 500")
    assert recording.info()["samples"] == 1000


def test_kprobe_on_the_whole_machine_counts_exactly(guest):
    recording = guest.record("-e kprobe:__x64_sys_getppid -c 1 -a -- storm 2 500")
    assert recording.stacks().of_thread("storm").total() == 1000


def test_kprobe_has_stacks_on_both_sides(guest):
    stacks = guest.record("-e kprobe:__x64_sys_getppid -c 1 -g -- storm 1 20").stacks()
    assert stacks.under("call_repeatedly", "syscall").under("do_syscall_64").total() == 20


def test_kprobe_on_no_function_is_an_error(guest):
    said = guest.run("! ringtap record -e kprobe:no_such_function -- true").stderr
    assert "no_such_function" in said


def test_cgroup_without_the_controller_names_the_cure(guest):
    guest.run("mkdir /sys/fs/cgroup/bare")
    said = guest.run("! ringtap record -G bare -- true").stderr
    assert "lacks the perf_event controller" in said
    guest.run(said[said.index("echo +") :])
    guest.run("ringtap record -G bare -- true")


def test_text_on_reserved_huge_pages_keeps_its_names(guest):
    with guest.setting("/proc/sys/vm/nr_hugepages", 2):
        recording = guest.record("-F 500 -- moving_text move 1500 hugetlb one")
    assert recording.stacks().under("_start").under("main", "far_outer", "far_inner")
