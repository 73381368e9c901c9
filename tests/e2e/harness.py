"""What the end-to-end tests share: running ringtap, building workloads, and reading results.

Every test runs in a new folder of its own, which is its working directory:

    def test_main_is_sampled():
        recording = record("--", workload("deep"), 20, 64, 10)
        assert recording.stacks().share("main") > 0.9

The program under test is $RINGTAP, or build/ringtap. Arguments may be paths and numbers.
"""

import atexit
import contextlib
import functools
import json
import os
import platform
import re
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from perf_data import EXIT, PerfData

REPOSITORY = Path(__file__).resolve().parents[2]
WORKLOADS = REPOSITORY / "tests" / "workloads"
TIMEOUT = 120  # Seconds. It only ends a hang, so it allows for a very busy machine.
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
# Locked memory is limited by user, so each run and each of its workers needs a user of its own.
NOBODY = int(os.environ.get("RINGTAP_TEST_UID", "65534")) - WORKER
IS_ROOT = os.geteuid() == 0
LACKS_HARDWARE = "this machine lacks "
# For a `perf script` that prints no kernel name. Reading them takes most of a short run.
NO_KERNEL_NAMES = ("--kallsyms", "/dev/null")
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|: runtime error: ")


@functools.cache
def run_folder():
    """A folder that lasts for this run, and that every user can read."""
    folder = Path(tempfile.mkdtemp(prefix="ringtap-tests-")).resolve()
    folder.chmod(0o755)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def new_folder():
    """An empty folder in which the ordinary user can write too."""
    folder = Path(tempfile.mkdtemp(dir=run_folder()))
    folder.chmod(0o777)
    return folder


@functools.cache
def binary():
    """A copy of ringtap, since the ordinary user may be unable to enter the build folder."""
    built = Path(os.environ.get("RINGTAP", REPOSITORY / "build" / "ringtap"))
    if not built.is_file():
        pytest.exit(f"{built} does not exist: run scripts/build, or set RINGTAP", 2)
    copy = Path(shutil.copy(built, run_folder() / "ringtap"))
    copy.chmod(0o755)
    return copy


@functools.cache
def workload(name, *flags, compiler=None):
    """Builds tests/workloads/NAME.c or .cpp, once for each set of flags. The program is NAME."""
    source = WORKLOADS / f"{name}.c"
    if not source.exists():
        source = source.with_suffix(".cpp")
    compiler = compiler or ("gcc" if source.suffix == ".c" else "g++")
    program = new_folder() / name
    defaults = ["-O2", "-g", "-fomit-frame-pointer", "-pthread", "-D_GNU_SOURCE"]
    run(tool(compiler), *defaults, source, *flags, "-o", program)
    program.chmod(0o755)
    return program


# Running programs


@functools.cache
def _home(ordinary):
    home = new_folder()
    (home / "cache").mkdir(mode=0o700)
    if ordinary:
        os.chown(home / "cache", NOBODY, NOBODY)
    return home


def environment(user=False):
    """Our environment, with one private home and cache for each user, and no network lookups."""
    home = _home(user and IS_ROOT)
    ours = {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache"), "DEBUGINFOD_URLS": ""}
    inherited = {name: text for name, text in os.environ.items() if not name.startswith("SUDO_")}
    return {**inherited, **ours, "LC_ALL": "C.UTF-8"}


@contextlib.contextmanager
def start(*command, user=False, under=(), env=None, **options):
    """Starts a command in a session of its own, and kills what is left of it after the block.

    `user` runs it as an ordinary user, `under` is a command to put before it, such as
    with_tracefs(), and `env` adds variables. Other options are those of subprocess.Popen.
    """
    defaults = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "env": {**environment(user), **(env or {})},
        "start_new_session": True,
    }
    if options.get("text", True):
        defaults.update(encoding="utf-8", errors="surrogateescape")
    if user and IS_ROOT:
        defaults.update(user=NOBODY, group=NOBODY, extra_groups=[])
    words = [str(word) for word in (*under, *command)]
    with subprocess.Popen(words, **{**defaults, **options}) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def finish(process, status=0, feed=None, timeout=TIMEOUT):
    """Waits for a started process, and checks its status unless `status` is None."""
    output, errors = process.communicate(feed, timeout=timeout)
    messages = errors.decode(errors="replace") if isinstance(errors, bytes) else errors or ""
    assert not SANITIZER_REPORT.search(messages), messages
    assert status in (None, process.returncode), (
        f"{' '.join(process.args)} ended with {process.returncode}, not {status}:\n{messages}"
    )
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def run(*command, status=0, feed=None, timeout=TIMEOUT, **options):
    """Runs a command to its end, with `feed` as its input. See start() and finish()."""
    if feed is not None:
        options["stdin"] = subprocess.PIPE
    with start(*command, **options) as process:
        return finish(process, status, feed, timeout)


def ringtap(*arguments, **options):
    return run(binary(), *arguments, **options)


def bytes_read(*arguments):
    """By ringtap, of all files together."""
    script = '"$@" >/dev/null; grep rchar /proc/$$/io'
    return int(run("sh", "-ec", script, "sh", binary(), *arguments).stdout.split()[1])


def wait_until(condition, timeout=TIMEOUT):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} was still false after {timeout} s"
        time.sleep(0.005)
    return value


def process_state(pid):
    """The main thread's state as ps shows it, such as T (stopped) or Z (ended)."""
    return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()[0]


def until_it_has_run(pid, milliseconds):
    """A command that lasts while the process uses that much CPU time, however busy the machine."""
    ticks = milliseconds * os.sysconf("SC_CLK_TCK") // 1000
    script = """used() { read -r line </proc/$0/stat; set -- ${line##*)}; now=$((${12} + ${13})); }
        used; end=$((now + $1))
        while [ $now -lt $end ]; do sleep 0.02; used; done"""
    return ("sh", "-ec", script, pid, ticks)


# Results


class Stacks(Counter):
    """Samples by stack. A stack is a tuple: (thread name, outermost, ..., innermost)."""

    @classmethod
    def parse(cls, folded):
        stacks = cls()
        for line in folded.split("\n")[:-1]:
            frames, samples = line.rsplit(" ", 1)
            stacks[tuple(frames.split(";"))] += int(samples)
        return stacks

    def where(self, predicate):
        return Stacks({stack: samples for stack, samples in self.items() if predicate(stack)})

    def under(self, *calls):
        """The stacks in which these functions call one another directly, outermost first."""
        return self.where(lambda s: any(s[i : i + len(calls)] == calls for i in range(1, len(s))))

    def of_thread(self, name):
        return self.where(lambda stack: stack[0] == name)

    def share(self, *calls):
        return self.under(*calls).total() / self.total()

    def threads(self):
        return {stack[0] for stack in self}

    def functions(self):
        return {frame for stack in self for frame in stack[1:]}


@dataclass
class Recording:
    path: Path
    result: subprocess.CompletedProcess | None = None  # Of the `ringtap record` that made it.
    user: bool = False
    stolen: float = 0  # See stolen_milliseconds(). How many passed while record() made it.

    def read(self, command, *arguments, **options):
        """Runs `ringtap COMMAND -i FILE ...` as the user who owns the file."""
        return ringtap(command, "-i", self.path, *arguments, user=self.user, **options)

    def info(self):
        return json.loads(self.read("info", "--json").stdout)

    def stacks(self, *arguments):
        """Numbers of samples, whatever their periods; microseconds if there are waits."""
        return Stacks.parse(self.read("export", "--count-samples", *arguments).stdout)

    def without_footer(self):
        """A copy that stores neither names nor frames, and so is named from the binaries."""
        copy = self.path.with_name("bare.data")
        copy.write_bytes(self.path.read_bytes()[:-8] + bytes(8))
        return Recording(copy)

    def samples_for(self, milliseconds, rate=4000, *, rel):
        """The number of samples to expect of that much CPU time, for comparing with `==`."""
        least, most = milliseconds * (1 - rel), milliseconds * (1 + rel) + self.stolen
        return between(least * rate / 1000, most * rate / 1000)


def samples_seen_by(perf, path="perf.data", **options):
    """How many samples that version of perf reads. Options are those of run()."""
    flags = ("-G", "-F", "tid", *NO_KERNEL_NAMES)
    return run(tool(perf), "script", "-i", path, *flags, **options).stdout.count("\n")


def between(least, most):
    return pytest.approx((least + most) / 2, abs=(most - least) / 2)


def stolen_milliseconds():
    """For how long a hypervisor has had this machine's CPUs, in steps of 10.

    That is neither a thread's CPU time nor a wait, and cpu-clock samples an unknown part of it.
    """
    return int(Path("/proc/stat").read_text().split()[8]) * 1000 / os.sysconf("SC_CLK_TCK")


def record(*arguments, output="perf.data", user=False, **options):
    """Runs `ringtap record -o OUTPUT ARGUMENTS...`. Options are those of run()."""
    path, before = Path(output).absolute(), stolen_milliseconds()
    result = ringtap("record", "-o", path, *arguments, user=user, **options)
    return Recording(path, result, user, stolen_milliseconds() - before)


# What a test may need of the machine


def tool(name):
    """The path of a program, such as perf, perf-6.12 or samply. Skips the test without it."""
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


def tools_folder():
    return Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ringtap-tools"


def fetched_tool(path):
    """A program that scripts/fetch-tools has downloaded, such as go-1.26/bin/go."""
    return tool(tools_folder() / path)


def need_root():
    if not IS_ROOT:
        pytest.skip("only root may do this")


def need_hardware(present, what):
    """The only skip that CI accepts."""
    if not present:
        pytest.skip(LACKS_HARDWARE + what)


def need_x86():
    need_hardware(platform.machine() == "x86_64", "an x86-64 processor")


def with_mounts(script):
    """For `under`: runs a shell script, then the command, in a private mount namespace."""
    need_root()
    if run("unshare", "--mount", "true", status=None).returncode != 0:
        pytest.skip("mount namespaces are forbidden here")
    return ("unshare", "--mount", "sh", "-ec", f'{script}\nexec "$@"', "sh")


def with_tracefs():
    return with_mounts(
        "mountpoint -q /sys/kernel/tracing || mount -t tracefs - /sys/kernel/tracing"
    )


def preloading(name, **variables):
    """For `env`: puts tests/workloads/NAME.c in front of libc, and of any sanitizer."""
    return {
        "LD_PRELOAD": str(workload(name, "-shared", "-fPIC")),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        **{variable: str(value) for variable, value in variables.items()},
    }


def paranoia():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


# Recordings in progress


@contextlib.contextmanager
def recorder(*flags, script, output="perf.data", **options):
    """Starts recording a shell script, with a pipe as its input. Options are those of start().

    The script keeps in step with the test by `echo` and `read`: see hear() and tell().
    """
    command = (binary(), "record", "-o", output, *flags, "--", "sh", "-c", script)
    with start(*command, stdin=subprocess.PIPE, **options) as process:
        yield process


def hear(process):
    """The next line of the process's output. It must not have written the one after yet."""
    assert select.select([process.stdout], [], [], TIMEOUT)[0], "the process says nothing"
    line = process.stdout.readline()
    assert line, f"the process has ended: {process.stderr.read()}"
    return line.strip()


def tell(process):
    process.stdin.write("\n")
    process.stdin.flush()


def killed_recording():
    """Records main > spin for 100 ms at 1000 Hz, then kills the recorder with SIGKILL.

    The command is idle by then, so only a timer can have brought the samples to the file.
    """
    recording = Recording(Path("perf.data").absolute())

    def saved():
        """ringtap reads beyond the end that the header names, so it cannot be the judge."""
        with contextlib.suppress(AssertionError):  # The file changed as it was read.
            return any(PerfData(recording.path).records(EXIT))

    script = f"{workload('spin')} 100; echo idle; read never"
    with recorder("-F", 1000, "--call-graph", "dwarf,4096", script=script) as process:
        hear(process)
        wait_until(saved, timeout=20)
        process.kill()
        process.wait()
    return recording
