"""The cross-built recorder on arm64, whose emulated PMU delivers real `cycles` samples."""

import json

import pytest
from guests import ARM64, boot
from harness import Recording, ringtap, run, tool
from intervals import assert_mixed_calls_are_counted, lines_of
from workers import assert_worked, worker

# A fixed period, since the kernel is slow to find the one for a frequency. QEMU counts 1 GHz.
PERIOD = "-c 2000000"
SIGNED = "-mbranch-protection=standard"
DEPTH = 30


@pytest.fixture(scope="module")
def guest():
    programs = [ARM64.workload(name) for name in ("deep", "excursions", "on_cue", "system_calls")]
    signed = {f"/signed/{name}": ARM64.workload(name, SIGNED) for name in ("deep", "excursions")}
    libpfm = f"usr/lib/{ARM64.triplet}/libpfm.so.4"
    with boot(ARM64, programs, signed | {libpfm: ARM64.library_root / libpfm}) as guest:
        yield guest


@pytest.fixture(params=["/bin", "/signed"])
def programs(request):
    """The folder of a build: plain, or with return addresses signed by pointer authentication."""
    return request.param


def assert_whole(stacks):
    assert stacks
    assert {stack[1] for stack in stacks} == {"_start"}


def assert_deep(recording):
    stacks = recording.stacks()
    # The kernel can copy no stack while the stack pointer is in a page that is still untouched.
    untouched = recording.info()["stacks"]["cut_causes"]["unreadable"]
    assert stacks.under("[cut]", "descend").total() <= untouched
    for leaf in ("heavy", "light"):
        assert_whole(stacks.under(leaf))
        assert stacks.under(leaf) == stacks.under("main", *["descend"] * DEPTH, leaf)


def test_signed_programs_really_sign(guest):
    assert "paca" in guest.run("grep Features /proc/cpuinfo").stdout.split()
    code = run(f"{ARM64.triplet}-objdump", "-d", ARM64.workload("deep", SIGNED)).stdout
    assert "paciasp" in code


def test_cycles_is_the_default_event(guest):
    recording = guest.record(f"-F 500 -- deep {DEPTH} 256 40")
    info = recording.info()
    assert (info["architecture"], info["events"][0]["name"]) == ("aarch64", "cycles")
    assert_whole(recording.stacks().under("heavy"))


def test_deep_stacks_are_whole(guest, programs):
    assert_deep(guest.record(f"{PERIOD} -- {programs}/deep {DEPTH} 256 40"))


def test_stacks_pass_through_a_signal_handler(guest, programs):
    stacks = guest.record(f"{PERIOD} -- {programs}/excursions signal").stacks().under("work")
    assert_whole(stacks)
    assert stacks == stacks.under("main", "interrupted").under("handler", "work")


def test_vdso_is_named_and_has_callers(guest, programs):
    stacks = guest.record(f"{PERIOD} -- {programs}/excursions vdso").stacks()
    in_vdso = stacks.under("__kernel_clock_gettime")
    assert_whole(in_vdso)
    assert in_vdso == in_vdso.under("main", "ask_vdso", "clock_gettime", "__kernel_clock_gettime")


def test_threads_are_named_and_whole(guest, programs):
    stacks = guest.record(f"{PERIOD} -- {programs}/excursions threads").stacks().under("work")
    assert stacks.threads() == {"worker-0", "worker-1", "worker-2"}
    assert stacks == stacks.under("worker", "work")
    assert "[cut]" not in stacks.functions()


def test_kernel_frames_sit_on_user_stacks(guest):
    flags = "-e raw_syscalls:sys_enter --filter 'id == 131' -g"  # tgkill
    stacks = guest.record(f"{flags} -- /signed/excursions signal").stacks()
    assert_whole(stacks)
    assert stacks.under("main", "interrupted").under("el0_svc").total() == 1


def test_running_process_is_attached_to(guest):
    with worker(guest, "old") as old, guest.recorder(f"{PERIOD} -p {old.pid}") as recording:
        old.work()
    assert_worked(recording.stacks(), "old")


def test_stock_perf_reads_the_file(guest):
    recording = guest.record(f"{PERIOD} -- deep {DEPTH} 256 10")
    events = run(tool("perf"), "script", "-i", recording.path, "-F", "event").stdout.split()
    assert events == ["cycles:"] * recording.info()["samples"] != []


def test_stat_scales_counters_that_take_turns(guest):
    events = ",".join(["cycles"] * 12)
    text = guest.run(f"ringtap stat -x, -e task-clock,{events} deep {DEPTH} 64 5").stderr
    clock, *counts = (line.split(",") for line in text.splitlines())
    assert len(counts) == 12
    assert min(float(count[4]) for count in counts) < 70
    for count in counts:
        assert int(count[0]) == pytest.approx(float(clock[0]) * 1e6, rel=0.25)


def test_a_vendors_name_counts_and_samples_on_the_pmu(guest):
    """libpfm4 does not know QEMU's processor. Every Arm core has this event at the same code."""
    ringtap = "LIBPFM_FORCE_PMU=arm_ac57 ringtap"
    name = "arm_ac57::CPU_CYCLES"
    text = guest.run(f"{ringtap} stat -x, -e '{{cycles,{name}}}' deep {DEPTH} 64 5").stderr
    generic, vendors = (int(line.split(",")[0]) for line in text.splitlines())
    assert vendors == pytest.approx(generic, rel=0.25)
    guest.run(f"{ringtap} record {PERIOD} -e {name}:u -o vendor.data -- deep {DEPTH} 256 20")
    assert_whole(Recording(guest.fetch("vendor.data")).stacks().under("heavy"))
    assert "l1d_cache_refill" in guest.run(f"{ringtap} list vendor").stdout.split()


@pytest.fixture(scope="module")
def hybrid(guest):
    """A prefix for commands. It presents the one real PMU as two kinds of core."""
    guest.run("""
        for cpu in 0 1; do
            pmu=made-up/bus/event_source/devices/kind$cpu
            mkdir -p $pmu
            cat /sys/bus/event_source/devices/armv8*/type >$pmu/type
            echo $cpu >$pmu/cpus
        done
    """)
    return "SYSFS_PATH=/tmp/made-up"


# This kernel refuses a PMU's type in the config of a generic event, as all before Linux 6.6 do.
@pytest.mark.parametrize(("event", "cpus"), [("", 2), ("-e cycles:P", 2), ("-e kind1/cycles/", 1)])
def test_a_hybrid_machine_samples_cycles_on_each_kind_of_core(guest, hybrid, event, cpus):
    work = "; ".join(f"echo | taskset -c {cpu} on_cue on{cpu}" for cpu in (0, 1))
    guest.run(f"{hybrid} ringtap record {PERIOD} {event} -o hybrid.data -- sh -c '{work}'")
    recording = Recording(guest.fetch("hybrid.data"))
    assert "cycles" in recording.info()["events"][0]["name"]
    assert recording.info()["lost_is_exact"]
    assert recording.stacks().under("main", "work").threads() == set(["on0", "on1"][-cpus:])


def test_one_kind_of_core_cannot_be_chosen_for_a_thread(guest, hybrid):
    command = f"{hybrid} ringtap record {PERIOD} --per-thread -e kind1/cycles/ -- true"
    assert "no counter for kind1/cycles/" in guest.run(command, status=125).stderr


def test_a_hybrid_machine_counts_and_lists_cycles(guest, hybrid):
    assert guest.run(f"{hybrid} ringtap stat -x, -e cycles true").stderr.split(",")[0].isdigit()
    assert "cycles" in guest.run(f"{hybrid} ringtap list hw").stdout.split()


@pytest.mark.parametrize("flags", ["", "--per-thread"])
def test_a_generic_event_opens_on_a_named_pmu(guest, flags):
    recording = guest.record(f"{PERIOD} {flags} -e 'armv8*/cycles/' -- deep {DEPTH} 256 40")
    assert_whole(recording.stacks().under("heavy"))


def test_system_calls_have_arm64s_names_and_flags_on_any_machine(guest):
    guest.run("ringtap trace record -m 2M -o calls.data /bin/system_calls mixed", status=3)
    path = guest.fetch("calls.data")
    summary = json.loads(ringtap("trace", "-i", path, "-s", "--json").stdout)
    assert_mixed_calls_are_counted(summary, access="faccessat")
    output = guest.run("ringtap trace --json -m 2M -e openat /bin/system_calls descriptors").stdout
    arguments = [call["arguments"] for call in lines_of(output)]
    assert ["AT_FDCWD", '"."', "O_RDONLY|O_DIRECTORY|O_CLOEXEC"] in arguments
