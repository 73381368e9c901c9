"""AUX rings, byte for byte, against counting_pmu: see there for its pattern and its terms."""

import re
import shutil
import struct
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pytest
from guests import BUILD_TIMEOUT, X86_64, boot, fetched
from harness import Recording, new_folder, run, tool

AUX, SWITCH, SWITCH_CPU_WIDE, ID_INDEX, INFO, AUXTRACE = 11, 14, 15, 69, 70, 71
TRUNCATED, INDEX_FEATURE = 1, 18
RING = 16384
WRITTEN = "/sys/module/counting_pmu/parameters/written"
CYCLE = bytes(range(1, 252))

# `produce BYTES` has the event scheduled in, by $step, until the PMU has written so many.
SETUP = f"""
insmod /counting_pmu.ko
mkfifo commands answers
cat >functions <<'END'
control() {{ echo $1 >commands; read answer <answers; }}
snapshot() {{ control snapshot; }}
nap() {{ usleep 2000; }}
restart() {{ control disable; control enable; }}
produce() {{ while read n <{WRITTEN}; [ $n -lt $1 ]; do $step; done; }}
END
devices=made-up/bus/event_source/devices
for pmu in intel_pt arm_spe_0; do
    mkdir -p $devices/$pmu/format $devices/$pmu/caps
    cat /sys/bus/event_source/devices/counting/type >$devices/$pmu/type
done
ln -s /sys/devices made-up/devices
cd $devices/intel_pt
echo config:0 >format/pt; echo config:10 >format/tsc; echo config:11 >format/noretcomp
echo 24 >max_nonturbo_ratio
echo 1 >caps/mtc; echo 249 >caps/mtc_periods; echo 1 >caps/psb_cyc; echo 7 >caps/psb_periods
"""


def build_module():
    sources = fetched("headers") / "usr/src"
    folder = shutil.copytree(Path(__file__).with_name("counting_pmu"), new_folder() / "module")
    headers = sources / f"linux-headers-{X86_64.kernel_version}"
    makefile = next(sources.glob("*-common/Makefile"))
    run("make", "-C", headers, "-f", makefile, f"M={folder}", "modules", timeout=BUILD_TIMEOUT)
    return folder / "counting_pmu.ko"


@pytest.fixture(scope="module")
def guest():
    files = {"/counting_pmu.ko": build_module()}
    # The kernel ties its clock to the counter only if it trusts that.
    with boot(X86_64, files=files, kernel_flags="tsc=reliable") as guest:
        guest.run(SETUP)
        yield guest


def pattern(start, size):
    return (CYCLE * (size // 251 + 2))[start % 251 :][:size]


class Piece(NamedTuple):
    position: int  # Of its record, in the file.
    offset: int  # In the stream.
    ring: int
    tid: int
    cpu: int
    data: bytes


class Trace:
    """A file or a pipe's contents, read by no code of ringtap's."""

    def __init__(self, path, written):
        self.path, self.written, self.bytes = path, written, path.read_bytes()
        self.records, self.pieces = defaultdict(list), []
        self.is_pipe = struct.unpack_from("8xQ", self.bytes)[0] == 16
        at, size = (16, len(self.bytes) - 16) if self.is_pipe else self.unpack("QQ", 40)
        self.end = at + size
        while at < self.end:
            kind, size = self.unpack("I2xH", at)
            self.records[kind].append(self.bytes[at + 8 : at + size])
            if kind == AUXTRACE:
                padded, *fields = self.unpack("8xQQ8xIii", at)
                data = self.bytes[at + size : at + size + padded].rstrip(b"\0")
                assert padded == len(data) + -len(data) % 8
                self.pieces.append(Piece(at, *fields, data))
                size += padded
            at += size
        assert at == self.end

    def unpack(self, layout, at):
        return struct.unpack_from(layout, self.bytes, at)

    def index(self):
        features = int.from_bytes(self.bytes[72:104], "little")
        assert features >> INDEX_FEATURE & 1
        slot = (features % (1 << INDEX_FEATURE)).bit_count()
        (at,) = self.unpack("Q", self.end + 16 * slot)
        return [self.unpack("QQ", at + 8 + 16 * i) for i in range(self.unpack("Q", at)[0])]

    def places(self):
        """{ring: (cpu, tid)}, by the index of ids."""
        bodies = self.records[ID_INDEX]
        entries = [entry for body in bodies for entry in struct.iter_unpack("QQqq", body[8:])]
        return {ring: (cpu, tid) for _, ring, cpu, tid in entries}

    def check_container(self):
        assert all(self.places()[piece.ring] == (piece.cpu, piece.tid) for piece in self.pieces)
        assert self.is_pipe or self.index() == [(piece.position, 48) for piece in self.pieces]
        assert Recording(self.path).info()["finished"]

    def check_stream(self):
        """Every byte that the PMU wrote is there, once and in its place."""
        ends = defaultdict(int)
        for piece in self.pieces:
            assert piece.offset == ends[piece.ring]
            assert piece.data == pattern(piece.offset, len(piece.data))
            ends[piece.ring] += len(piece.data)
        assert sum(ends.values()) == self.written
        self.check_container()

    def perf(self, command, *flags, version="perf"):
        return run(tool(version), command, "-i", self.path, *flags, errors="replace").stdout


def trace(guest, flags, script, event="counting/config1=1001/", output="-o perf.data", env=""):
    step = "restart" if "-a" in flags.split() else "nap"  # A CPU's event stays in through a nap.
    result = guest.run(
        f"echo 0 >{WRITTEN}; step={step} {env} ringtap record -q -e {event} {flags}"
        f" -m 64K,{RING // 1024}K --control fifo:commands,answers {output}"
        f" -- sh -c '. ./functions; {script}'\ncat {WRITTEN}"
    )
    return Trace(guest.fetch("perf.data"), int(result.stdout))


@pytest.mark.parametrize("flags", ["", "--per-thread", "-a", "-z", "--aio --threads"])
def test_a_stream_is_whole_after_many_laps(guest, flags):
    script = f"for cpu in 1 2; do taskset -p $cpu $$ >&2; produce $((cpu * {5 * RING})); done"
    recorded = trace(guest, flags, script)
    recorded.check_stream()
    assert recorded.written >= 10 * RING
    cpus = {piece.cpu for piece in recorded.pieces}
    assert cpus == ({-1} if flags == "--per-thread" else {0, 1})
    assert not recorded.records[INFO]
    dump = recorded.perf("report", "-D", "--no-itrace")
    assert dump.count("PERF_RECORD_AUXTRACE size") == len(recorded.pieces)


def test_a_stream_goes_through_a_pipe(guest):
    recorded = trace(guest, "", f"produce {5 * RING}", output="-o - >perf.data")
    assert recorded.is_pipe
    assert recorded.written >= 5 * RING
    recorded.check_stream()


def test_the_end_of_a_threads_trace_waits_for_a_stalled_pipe(guest):
    """Each ping makes a piece, and each piece takes a block of the queue, which has under 100."""
    script = ". ./functions; for i in $(seq 250); do nap; control ping; done; >over"
    guest.run(
        f"echo 0 >{WRITTEN}; ringtap record -q -e counting/config1=1001/ --per-thread -o -"
        f" -m 64K,{RING // 1024}K --control fifo:commands,answers -- sh -c '{script}'"
        " | { until [ -e over ]; do sleep 0.1; done; sleep 1; cat >perf.data; }"
    )
    Trace(guest.fetch("perf.data"), int(guest.run(f"cat {WRITTEN}").stdout)).check_stream()


@pytest.mark.parametrize("flags", ["", "--per-thread"])
def test_a_truncated_trace_is_enabled_again(guest, flags):
    """Each burst is larger than the ring, so each ends with the kernel disabling the event."""
    recorded = trace(guest, flags, f"produce {8 * RING}", f"counting/config1={RING + 1}/")
    recorded.check_stream()
    notices = [struct.unpack_from("8xQQ", body) for body in recorded.records[AUX]]
    assert len(notices) >= 8
    assert all(flags & TRUNCATED for _, flags in notices)
    assert sum(size for size, _ in notices) == recorded.written


def test_samples_are_recorded_beside_a_trace(guest):
    event = "counting/config1=1001/ -e syscalls:sys_enter_sync"
    recorded = trace(guest, "", f"sync; produce {3 * RING}; sync", event)
    recorded.check_stream()
    assert recorded.perf("script", "--no-itrace", "-F", "event").count("sys_enter_sync") == 2


def test_each_rotated_file_has_its_own_index(guest):
    guest.run(
        f"echo 0 >{WRITTEN}; step=nap ringtap record -e counting/config1=1001/ -m 64K,16K"
        " --per-thread -o turn --switch-output --control fifo:commands,answers"
        " -- sh -c '. ./functions; produce 9000; snapshot; produce 50000'"
    )
    parts = [Trace(guest.fetch(name), None) for name in guest.run("ls turn.*").stdout.split()]
    assert [bool(part.pieces) for part in parts] == [True, True]
    for part in parts:
        part.check_container()
    stream = b"".join(piece.data for part in parts for piece in part.pieces)
    assert stream == pattern(0, int(guest.run(f"cat {WRITTEN}").stdout))


THREE_SNAPSHOTS = "; snapshot; ".join(
    f"read n <{WRITTEN}; produce $((n + {2 * RING}))" for _ in range(3)
)


@pytest.mark.parametrize(("flag", "size"), [("-S", RING), ("-S5000", 5000), ("-S -z", RING)])
@pytest.mark.parametrize("head_is_offset", [0, 1])
def test_snapshots_hold_the_newest_bytes(guest, flag, size, head_is_offset):
    event = f"counting/config1=3001,config2={head_is_offset}/"
    recorded = trace(guest, f"--per-thread {flag}", THREE_SNAPSHOTS, event)
    recorded.check_container()
    assert [len(piece.data) for piece in recorded.pieces] == [size] * 3
    assert recorded.pieces[-1].data == pattern(recorded.written - size, size)
    end = 0
    for piece in recorded.pieces:
        assert piece.offset >= end
        assert piece.data == pattern(piece.data[0] - 1 if head_is_offset else piece.offset, size)
        end = piece.offset + size


def test_snapshots_of_rings_that_never_fill_add_up_to_the_stream(guest):
    script = "taskset -p 1 $$ >&2; snapshot; taskset -p 2 $$ >&2; snapshot; usleep 1"
    recorded = trace(guest, "-S", script, "counting/config1=3/")
    recorded.check_stream()
    assert {piece.cpu for piece in recorded.pieces} == {0, 1}
    assert len(recorded.pieces) >= 3


def made_up(guest, event, flags="", **options):
    recorded = trace(guest, flags, "produce 2000", event, env="SYSFS_PATH=/tmp/made-up", **options)
    return recorded, int(guest.run("cat /sys/bus/event_source/devices/counting/type").stdout)


@pytest.mark.parametrize(
    ("flags", "switches", "per_cpu"), [("", 2, 1), ("-a", 3, 1), ("--per-thread -S", 0, 0)]
)
def test_perf_sets_up_its_intel_pt_decoder(guest, flags, switches, per_cpu):
    recorded, pmu_type = made_up(guest, "intel_pt/config1=101/", flags)
    dump = recorded.perf("report", "-D")
    text = dump.partition("PERF_RECORD_AUXTRACE_INFO type: 1\n")[2].partition("\n\n")[0]
    info = {name: int(value, 0) for name, value in re.findall(r"  (\S.*?) +(\d\w*)\n", text)}
    expected = {
        "PMU Type": pmu_type,
        "Cap Time Zero": 1,
        "TSC bit": 0x400,
        "NoRETComp bit": 0x800,
        "Have sched_switch": switches,
        "Snapshot mode": int("-S" in flags),
        "Per-cpu maps": per_cpu,
        "MTC bit": 0x200,
        "MTC freq bits": 0x3C000,
        "CYC bit": 2,
        "Max non-turbo ratio": 24,
    }
    assert {name: info[name] for name in expected} == expected
    assert dump.count("Intel Processor Trace data") == len(recorded.pieces) > 0
    assert bool(recorded.records[SWITCH] or recorded.records[SWITCH_CPU_WIDE]) == bool(switches)
    assert "/bin/busybox" in recorded.perf("script", "--itrace=e", "--show-mmap-events")

    # The counter at the last copy, once converted, is just after the kernel's last record.
    (counter,) = recorded.unpack("24xQ", recorded.pieces[-1].position)
    time = info["Time Zero"] + (counter * info["Time Muliplier"] >> info["Time Shift"])
    times = re.findall(r"^\d+ (\d+) 0x\w+ \[\w+\]: PERF_RECORD_(?:COMM|MMAP2)", dump, re.MULTILINE)
    assert 0 < time % 2**64 - max(map(int, times)) < 60e9
    assert "use_clockid" not in recorded.perf("evlist", "-v")


@pytest.mark.parametrize(("terms", "config"), [("", 0x200E601), ("tsc=0,noretcomp", 0x200EA01)])
def test_intel_pt_starts_from_what_the_processor_offers(guest, terms, config):
    recorded, _ = made_up(guest, f"intel_pt/{terms}{',' * bool(terms)}config1=101/")
    assert f"config: {config:#x}," in recorded.perf("evlist", "-v")


def test_intel_pt_refuses_another_clock(guest):
    command = "SYSFS_PATH=/tmp/made-up ringtap record -e intel_pt// -k monotonic -- true"
    assert "leave out -k" in guest.run(command, status=125).stderr


@pytest.mark.parametrize("version", ["perf", "perf-6.12"])
def test_perf_sets_up_its_arm_spe_decoder(guest, version):
    recorded, pmu_type = made_up(guest, "arm_spe_0/config1=101/")
    recorded.check_stream()
    assert [struct.unpack("I4xQQ", body) for body in recorded.records[INFO]] == [(4, pmu_type, 1)]
    dump = recorded.perf("report", "-D", version=version)
    assert dump.count("ARM SPE data") == len(recorded.pieces)
    assert "PERF_RECORD_TIME_CONV" in dump
    assert recorded.records[SWITCH]


@pytest.mark.parametrize("pmu", ["intel_pt", "arm_spe_0"])
def test_perf_takes_a_trace_from_a_pipe(guest, pmu):
    """It takes a decoder: with none, perf does not get past the first piece in a pipe."""
    recorded, _ = made_up(guest, f"{pmu}/config1=101/", output="-o - >perf.data")
    dump = run(tool("perf"), "report", "-D", "-i", "-", feed=recorded.bytes, text=False).stdout
    assert dump.count(b"PERF_RECORD_AUXTRACE size") == len(recorded.pieces) > 1
