"""Boots Debian's kernel in QEMU, for tests that watch or change a whole machine.

A test module boots one guest, which has busybox, ringtap and no network:

    @pytest.fixture(scope="module")
    def guest():
        with boot(X86_64, programs=[X86_64.workload("spin")]) as guest:
            yield guest

    def test_whole_machine(guest):
        assert guest.record("-a -- spin 100").stacks().under("main", "spin")
"""

import contextlib
import fcntl
import functools
import gzip
import os
import re
import select
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import REPOSITORY, run

TIMEOUT = 300  # Seconds. It only ends a hang, so it allows for emulation on a very busy machine.
BUILD_TIMEOUT = 1200
REPLY = re.compile(rb"ringtap-reply (\d+) (\d+) (\d+)\n")
OLD_KERNEL = "old-kernel"
USER = "visitor"
PASSWD = f"root:x:0:0::/root:/bin/sh\n{USER}:x:1000:1000::/tmp:/bin/sh\n"
TWO_NODES = (
    "-smp 4,sockets=2,cores=2"
    " -object memory-backend-ram,id=m0,size=512M -numa node,cpus=0-1,memdev=m0"
    " -object memory-backend-ram,id=m1,size=512M -numa node,cpus=2-3,memdev=m1"
)
KERNEL_FLAGS = (
    "quiet panic=-1"
    " no_timer_check"  # On a busy host, that check can fail for no fault of the timer.
    " norandmaps"  # QEMU translates a program again for each address that it is loaded at.
    " cryptomgr.notests"
)


def _prepare(*command):
    """Runs a slow step with the user's own home and cache, where its results last."""
    result = subprocess.run(command, capture_output=True, text=True, timeout=BUILD_TIMEOUT)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr
    return result.stdout


@functools.cache
def fetched(name):
    """A folder that scripts/fetch-guest has downloaded before the tests."""
    return Path(_prepare(REPOSITORY / "scripts" / "fetch-guest", "--offline", name).strip())


def _kernel_in(folder):
    return next(folder.glob("kernel/boot/vmlinuz-*"))


@dataclass(frozen=True)
class Architecture:
    name: str  # Debian's.
    triplet: str
    qemu: str
    console: str
    loader: str

    @property
    def folder(self):
        return fetched(self.name)

    @property
    def kernel(self):
        return _kernel_in(self.folder)

    @property
    def kernel_version(self):
        """As `uname -r` prints it. Modules build against the package linux-headers-VERSION."""
        return self.kernel.name.removeprefix("vmlinuz-")

    def module(self, name):
        """One of the kernel's own modules."""
        return next(self.folder.glob(f"kernel/**/{name}.ko"))

    def workload(self, name, *flags):
        return harness.workload(name, *flags, compiler=f"{self.triplet}-gcc")

    @property
    def library_root(self):
        return Path("/") if self is X86_64 else self.folder / "sysroot"

    @functools.cached_property
    def ringtap(self):
        if self is X86_64:
            return harness.binary()
        # CMake cannot change the sysroot of a folder that it has configured.
        build = REPOSITORY / f"build-{self.name}" / self.folder.name
        options = [
            f"-DCMAKE_TOOLCHAIN_FILE={REPOSITORY}/cmake/{self.name}.cmake",
            f"-DCMAKE_SYSROOT={self.library_root}",
            "-DRINGTAP_WERROR=ON",
            "-DRINGTAP_CCACHE=ON",
            "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O2 -DNDEBUG",  # No test reads its debug information.
        ]
        build.mkdir(parents=True, exist_ok=True)
        with (build / "lock").open("w") as lock:  # Several workers may need it at once.
            fcntl.flock(lock, fcntl.LOCK_EX)
            _prepare("cmake", "-S", REPOSITORY, "-B", build, "-G", "Ninja", *options)
            _prepare("cmake", "--build", build, "--target", "ringtap")
        return build / "ringtap"

    def libraries(self, program, found):
        """Adds what the program needs to `found`, as {path in the guest: path here}."""
        for name in re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-d", program).stdout):
            paths = [f"{folder}/{self.triplet}/{name}" for folder in ("lib", "usr/lib")]
            path = next(path for path in paths if (self.library_root / path).exists())
            if path not in found:
                found[path] = self.library_root / path
                self.libraries(found[path], found)


X86_64 = Architecture(
    "amd64", "x86_64-linux-gnu", "qemu-system-x86_64", "ttyS0", "lib64/ld-linux-x86-64.so.2"
)
ARM64 = Architecture(
    "arm64",
    "aarch64-linux-gnu",
    "qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on,sve=off",
    "ttyAMA0",
    "lib/ld-linux-aarch64.so.1",
)


class Guest:
    """A running guest. Scripts run one at a time, in /tmp, and may leave processes behind."""

    def __init__(self, qemu):
        self._qemu = qemu
        self._received = bytearray()
        self._reply()

    def _receive(self):
        port = self._qemu.stdout
        data = select.select([port], [], [], TIMEOUT)[0] and os.read(port.fileno(), 1 << 16)
        if not data:
            self._qemu.kill()  # So that the module's other tests do not wait too.
            last_words = self._received[-4000:].decode(errors="replace")
            raise AssertionError(f"the guest has hung or ended:\n{last_words}")
        self._received += data

    def _reply(self):
        while not (header := REPLY.search(self._received)):
            self._receive()
        status, output_size, errors_size = map(int, header.groups())
        del self._received[: header.end()]
        while len(self._received) < output_size + errors_size:
            self._receive()
        reply = bytes(self._received)
        self._received.clear()
        return status, reply[:output_size], reply[output_size:][:errors_size]

    def run(self, script, status=0, user=False, text=True):
        """Runs a script with `sh -e`, and checks its status unless `status` is None."""
        if user:
            script = f"su {USER} -c {shlex.quote('set -e; ' + script)}"
        line = script.replace("\\", "\\\\").replace("\n", "\\n")
        self._qemu.stdin.write(line.encode() + b"\n")
        self._qemu.stdin.flush()
        actual, output, errors = self._reply()
        errors = errors.decode(errors="replace")
        assert status in (None, actual), f"{script}\nended with {actual}, not {status}:\n{errors}"
        output = output.decode(errors="replace") if text else output
        return subprocess.CompletedProcess(script, actual, output, errors)

    def fetch(self, path):
        """Copies a file into the test's folder, and returns the copy's path."""
        copy = Path(Path(path).name).absolute()
        # The serial port carries only some 200 KB a second.
        packed = self.run(f"gzip -1 <{shlex.quote(str(path))}", text=False).stdout
        copy.write_bytes(gzip.decompress(packed))
        return copy

    def record(self, arguments, **options):
        """Runs `ringtap record ARGUMENTS`, a piece of shell, and brings the recording here."""
        self.run("rm -f perf.data perf.data.old")
        result = self.run(f"ringtap record {arguments}", **options)
        return harness.Recording(self.fetch("perf.data"), result)

    @contextlib.contextmanager
    def recorder(self, flags):
        """Records for the length of the block, and then brings the recording here.

        Meanwhile, /run/recorder holds the recorder's pid.
        """
        recording = harness.Recording(Path("perf.data").absolute())
        self.run(f"""
            rm -f perf.data perf.data.old /run/ready /run/ended
            mkfifo /run/ready /run/ended
            (
                ringtap record --ready-fd 3 {flags} 3>/run/ready 2>/run/said &
                echo $! >/run/recorder
                wait $! && status=0 || status=$?
                echo $status >/run/ended
            ) &
            read -r line </run/ready || {{ cat /run/said >&2; exit 1; }}
        """)
        try:
            yield recording
        finally:
            stop = "kill $(cat /run/recorder) || true; read -r status </run/ended"
            recording.result = self.run(f"{stop}; cat /run/said >&2; exit $status")
        self.fetch("perf.data")

    @contextlib.contextmanager
    def setting(self, path, value):
        """Holds a value in a file of /proc or /sys for the length of the block."""
        before = self.run(f"cat {path}; echo {value} >{path}").stdout.strip()
        try:
            yield
        finally:
            self.run(f"echo {before} >{path}")


def _initramfs(architecture, programs, files):
    contents = {
        "init": Path(__file__).with_name("init"),
        "bin/busybox": architecture.folder / "sysroot/bin/busybox",
        architecture.loader: architecture.library_root / architecture.loader,
        **{path.lstrip("/"): source for path, source in files.items()},
    }
    for program in (architecture.ringtap, *programs):
        contents[f"bin/{program.name}"] = program
        architecture.libraries(program, contents)

    root = harness.new_folder()
    for path, source in contents.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / path)
    (root / "etc").mkdir(exist_ok=True)
    (root / "etc/passwd").write_text(PASSWD)
    archive = harness.new_folder() / "initramfs"
    pack = 'chmod -R a+rX . && find . | cpio --quiet -o -H newc -R 0:0 >"$0"'
    run("sh", "-c", pack, archive, cwd=root)
    return archive


@contextlib.contextmanager
def boot(
    architecture=X86_64,
    programs=(),
    files=None,
    cpus=2,
    two_nodes=False,
    kernel=None,
    kernel_flags="",
    cpu=None,
):
    """Boots a guest for the length of the block.

    `programs` go into /bin, with their libraries. `files` is {path in the guest: path here}.
    With `two_nodes`, CPUs 0-1 are one package and NUMA node, and CPUs 2-3 another.
    With `kernel=OLD_KERNEL`, an x86-64 guest runs Linux 5.10. `cpu` is a model of QEMU's.
    """
    # Opening an event patches x86's kernel by way of a breakpoint. With a thread for each CPU, QEMU
    # can keep a translation of that, at which the guest would then spin for ever.
    accelerator = "tcg,thread=single" if architecture is X86_64 else "tcg"
    command = [
        *architecture.qemu.split(),
        *(TWO_NODES if two_nodes else f"-smp {cpus}").split(),
        *(("-cpu", cpu) if cpu else ()),
        *("-accel", accelerator, "-m", 1024, "-no-reboot"),
        *("-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio"),
        *("-kernel", _kernel_in(fetched(kernel or architecture.name))),
        *("-initrd", _initramfs(architecture, programs, files or {})),
        *("-append", f"console={architecture.console} {KERNEL_FLAGS} {kernel_flags}"),
    ]
    with harness.start(*command, stdin=subprocess.PIPE, stderr=None, text=False) as qemu:
        yield Guest(qemu)
