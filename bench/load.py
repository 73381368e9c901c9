"""Heavy loads, at full size and at a tenth, each within 2 GB of memory and five minutes of CPU."""

import json
import os
import pty
import resource
import subprocess
import tempfile
import termios
from collections.abc import Callable
from pathlib import Path

from bench import runner, storm
from bench.figures import CPU, LOST, MEMORY, SAMPLES, Column, Figures, count, megabytes, seconds
from bench.scale import built
from bench.table import print_figures

CAPPED = ("prlimit", "--data=2000000000", "--cpu=300")
SIDEBAND = Column("lost sideband", count)
REPORT = Column("reading CPU", seconds)
REPORT_MEMORY = Column("its memory", megabytes)


def read(folder: Path, *words: str) -> Figures:
    usage = runner.measure(folder, [*CAPPED, runner.RINGTAP, *words], "peak")
    return {REPORT: usage.cpu, REPORT_MEMORY: usage.memory}


def summed_up(folder: Path) -> Figures:
    info = json.loads(
        runner.run(folder, [runner.RINGTAP, "info", "--json", "-i", runner.OUTPUT]).read_text()
    )
    counts = {
        SAMPLES: info["samples"],
        LOST: info["lost"] + info["dropped"],
        SIDEBAND: info["lost_sideband"],
    }
    return counts | read(folder, "report", "-i", runner.OUTPUT)


def recorded(folder: Path, workload: runner.Command, *flags: str) -> Figures:
    figures = runner.record(folder, [*CAPPED, *runner.ringtap_record(*flags)], workload)
    return {CPU: figures[CPU], MEMORY: figures[MEMORY]}


def burden(way: str) -> Callable[[Path, int], Figures]:
    def run(folder: Path, size: int) -> Figures:
        figures = recorded(folder, [built(folder, "burden"), way, str(size)])
        for perf_map in (folder / "stdout").read_text().split():
            os.unlink(perf_map)
        return figures | summed_up(folder)

    return run


def libraries(folder: Path, size: int) -> Figures:
    (folder / "work.c").write_text('void work(long n) { while (n--) __asm__ volatile(""); }')
    runner.run(
        folder, ["gcc", "-O2", "-shared", "-fPIC", "-Wl,--build-id", "work.c", "-o", "work.so"]
    )
    library = (folder / "work.so").read_bytes()
    build_id = library.index(b"\x03\0\0\0GNU\0") + 8
    for number in range(size):
        (folder / f"{number}.so").write_bytes(
            library[:build_id] + number.to_bytes(4, "little") + library[build_id + 4 :]
        )
    return burden("libraries")(folder, size)


def threads(folder: Path, size: int) -> Figures:
    command = [str(built(folder, "burden")), "threads", str(size)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        assert target.stdout
        target.stdout.readline()
        return recorded(folder, ["sleep", "2"], "-p", str(target.pid)) | summed_up(folder)


def processes(folder: Path, size: int) -> Figures:
    return recorded(folder, [built(folder, "churn"), "commands", str(size)]) | summed_up(folder)


def workers(folder: Path, size: int) -> Figures:
    work = "import json; [json.loads(json.dumps(list(range(99)))) for _ in range(4000)]"
    script = f"for _ in $(seq {size}); do /usr/bin/python3 -c '{work}' & done; wait"
    return recorded(folder, ["sh", "-c", script]) | summed_up(folder)


def behind(reader: str) -> Callable[[Path, int], Figures]:
    """A pipe stands for the disk. Every call of the storm must be kept or counted as lost."""

    def run(folder: Path, size: int) -> Figures:
        storm.need_tracepoints()
        os.mkfifo(folder / runner.OUTPUT)
        with subprocess.Popen(f"({reader}) <{runner.OUTPUT} >copy", shell=True, cwd=folder):
            figures = recorded(folder, [built(folder, "storm"), "1", str(size)], *storm.EVENT)
        (folder / "copy").replace(folder / runner.OUTPUT)
        figures |= summed_up(folder)
        # measure.c makes one such call of its own.
        if figures[SAMPLES] + figures[LOST] != size + 1:
            raise runner.BenchError(
                f"{figures[SAMPLES] + figures[LOST]} calls are accounted for, of {size + 1}"
            )
        return figures

    return run


def reading(*words: str) -> Callable[[Path, int], Figures]:
    """Of samples without stacks."""

    def run(folder: Path, size: int) -> Figures:
        storm.need_tracepoints()
        figures = recorded(folder, [built(folder, "storm"), "1", str(size)], "-z", *storm.EVENT)
        return figures | summed_up(folder) | read(folder, *words)

    return run


def on_screen(folder: Path, size: int) -> Figures:
    """Until the table is drawn."""
    figures = reading("info", "-i", runner.OUTPUT)(folder, size)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command: runner.Command = [runner.MEASURE, "peak", "screen", *CAPPED, runner.RINGTAP, "report"]
    with subprocess.Popen(
        [*command, "--tui", "-i", runner.OUTPUT],
        cwd=folder,
        env=os.environ | {"TERM": "xterm"},
        stdin=theirs,
        stdout=theirs,
    ):
        os.close(theirs)
        shown = b""
        while b"getppid" not in shown or b"%" not in shown:
            shown += os.read(ours, 65536)
        os.write(ours, b"q")
    os.close(ours)
    usage = runner.Usage.read(folder / "screen")
    return figures | {REPORT: usage.cpu, REPORT_MEMORY: usage.memory}


def most_threads() -> int:
    """Each takes two descriptors on each CPU."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    return min(10_000, (limit - 1000) // (2 * (os.cpu_count() or 1)))


# A load, and its full size.
LOADS = {
    "mappings": (burden("mappings"), 60_000),
    "libraries": (libraries, 5_000),
    "replaced-code": (burden("replacing"), 100_000),
    "perf-map": (burden("map"), 2_000_000),
    "threads": (threads, most_threads()),
    "processes": (processes, 20_000),
    "python-workers": (workers, 100),
    "stalled-disk": (behind("sleep 10; cat"), 10_000_000),
    "slow-disk": (behind("for _ in $(seq 10); do head -c 1M; sleep 1; done; cat"), 10_000_000),
    "report": (reading("report", "-i", runner.OUTPUT), 20_000_000),
    "range": (reading("report", "-i", runner.OUTPUT, "--time", "70%-71%"), 20_000_000),
    "screen": (on_screen, 20_000_000),
    "diff": (reading("diff", runner.OUTPUT, runner.OUTPUT), 20_000_000),
    "html": (reading("export", "-i", runner.OUTPUT, "-o", "page.html"), 20_000_000),
}


def measure(names: list[str], _runs: int, _with_peers: bool) -> None:
    results = {}
    for name in names:
        load, full = LOADS[name]
        for size in (full // 10, full):
            with tempfile.TemporaryDirectory(dir=runner.ROOT / "build") as folder:
                runner.warm_up(Path(folder))
                results[f"{name}, {count(size)}"] = load(Path(folder), size)
    print_figures(results)
