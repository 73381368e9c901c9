"""Debian's programs, each with a load that lasts until it is ended."""

import os
import random
import shlex
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.runner import ROOT, BenchError, Command, run

NOBODY = 65534
# Postgres refuses to run as root.
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
ORDINARY = AS_NOBODY if os.geteuid() == 0 else []
WITHOUT_SHA_NI = "OPENSSL_ia32cap=:~0x20000000"

OPENBLAS = """
#include <cblas.h>
enum { N = 1000 };
static double a[N * N], b[N * N], c[N * N];
static float x[N * N], y[N * N], z[N * N];
int main(void) {
    for (;;) {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, b, N, 0, c, N);
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, N, N, N, 1, x, N, y, N, 0, z, N);
        cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 500, 500, 500, (double[]){1, 0},
                    a, 500, b, 500, (double[]){0, 0}, c, 500);
    }
}
"""

GMP = """
#include <gmp.h>
#include <stdlib.h>
int main(void) {
    mpz_t a, b, c;
    mpz_inits(a, b, c, NULL);
    for (;;) {
        mpz_fac_ui(a, 50000);
        mpz_sqrt(b, a);
        mpz_gcd(c, a, b);
        free(mpz_get_str(NULL, 10, a));
        mpz_ui_pow_ui(b, 3, 2000);
        mpz_powm(c, a, b, b);
    }
}
"""

DUKTAPE = """
#include <pthread.h>
#include "/usr/share/duktape/duktape.c"
static void *interpret(void *unused) {
    duk_eval_string(duk_create_heap_default(), "for (;;) { var rows = [];"
        "for (var i = 0; i < 999; i++) rows.push({n: Math.sin(i), at: new Date(i).toISOString()});"
        "JSON.parse(JSON.stringify(rows).replace(/0+/g, '1')).sort(function (a, b) {"
        "return a.n - b.n; }); }");
    return unused;
}
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, interpret, NULL);
    interpret(NULL);
}
"""

NGINX = """
daemon off; pid nginx.pid; events {}
http {
    access_log access.log; gzip on; gzip_types *;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server { listen 127.0.0.1:%d; root /usr/share/common-licenses; }
}
"""


@dataclass(frozen=True)
class Program:
    """command is profiled. load is a shell command that is not, and is repeated while that runs."""

    command: Command
    load: str = "sleep 1000"


def unpack(folder: Path, *packages: str) -> None:
    """Installing a server's package would start a service, so this only unpacks it."""
    folder.chmod(0o755)
    (folder / "data").mkdir(0o700)
    if ORDINARY:
        os.chown(folder / "data", NOBODY, NOBODY)
    run(folder, ["apt-get", "download", *packages])
    for package in folder.glob("*.deb"):
        run(folder, ["dpkg", "-x", package, "."])


def postgres(folder: Path) -> Program:
    unpack(folder, "postgresql-15", "postgresql-client-15")
    tools = folder / "usr/lib/postgresql/15/bin"
    run(folder, [*ORDINARY, tools / "initdb", "-NU", "postgres", "--no-locale", "data"])
    with (folder / "data/postgresql.conf").open("a") as settings:
        settings.write(f"listen_addresses = ''\nunix_socket_directories = '{folder}/data'\n")
        settings.write("fsync = off\n")
    pgbench = [f"{tools}/pgbench", "-h", f"{folder}/data", "-U", "postgres", "postgres"]
    control: Command = [*ORDINARY, tools / "pg_ctl", "-D", "data", "-l", "data/log"]
    run(folder, [*control, "start"])
    try:
        run(folder, [*pgbench, "-i"])
    finally:
        run(folder, [*control, "stop"])
    load = shlex.join([*pgbench, "-n", "-c", "2", "-T", "1000"])
    return Program([*ORDINARY, tools / "postgres", "-D", "data"], load)


def redis(folder: Path) -> Program:
    """redis-tools has no service. Its checker is the server, when called by that name."""
    (folder / "redis-server").symlink_to("/usr/bin/redis-check-rdb")
    return Program(
        ["./redis-server", "--port", "0", "--unixsocket", "socket", "--save", ""],
        "redis-benchmark -s socket -n 20000 -P 16 -r 10000 -t set,get,lpush,lpop,zadd,lrange_100",
    )


def nginx(folder: Path) -> Program:
    unpack(folder, "nginx")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(NGINX % port)
    return Program(
        [*ORDINARY, "usr/sbin/nginx", "-p", "data", "-c", "../nginx.conf", "-e", "stderr"],
        f"wrk -t 1 -d 1000 -H 'Accept-Encoding: gzip' http://127.0.0.1:{port}/BSD",
    )


def openssl(settings: list[str], algorithms: list[str], folder: Path) -> Program:
    speeds = (f"openssl speed -seconds 1000 -bytes 16384 {name} &" for name in algorithms)
    return Program(["env", *settings, "sh", "-c", f"{' '.join(speeds)} wait"])


def compiled(source: str, library: str, settings: list[str], folder: Path) -> Program:
    (folder / "main.c").write_text(source)
    run(folder, ["gcc", "-O2", "main.c", library])
    return Program(["env", *settings, "./a.out"])


def x264(folder: Path) -> Program:
    """The clip is coarse noise that drifts."""
    noise = random.Random(1).randbytes(100_000)
    picture = bytes(value // 4 + 96 for value in noise for _ in range(5))
    frames = (picture[643 * frame :][: 640 * 360 * 3 // 2] for frame in range(60))
    (folder / "clip").write_bytes(b"".join(frames))
    os.mkfifo(folder / "pipe.yuv")
    return Program(
        ["x264", "--quiet", "--input-res", "640x360", "-o", "/dev/null", "pipe.yuv"],
        "while cat clip; do :; done >pipe.yuv",
    )


def zstd(folder: Path) -> Program:
    """Compresses and decompresses in turn, for a second each."""
    return Program(["zstd", "-q", "-b3", "-i1000", "/usr/bin/gdb"])


def gofmt(folder: Path) -> Program:
    sources = Path(run(folder, ["go", "env", "GOROOT"]).read_text().strip(), "src/net")
    return Program(["gofmt", "-l", *[sources] * 1000])


def ripgrep(folder: Path) -> Program:
    return Program(["rg", "-c", r"\w+_t\s+\w+\(.*\d", *["/usr/include"] * 1000])


def musl(folder: Path) -> Program:
    """The Duktape interpreter in two threads, linked statically. It is built once."""
    binary = ROOT / "build/bench/duktape-musl"
    if not binary.exists():
        (folder / "main.c").write_text(DUKTAPE)
        binary.parent.mkdir(parents=True, exist_ok=True)
        run(folder, ["musl-gcc", "-O2", "-static", "main.c", "-o", binary])
    return Program([binary])


HASHES = ["sha1", "sha256", "sha512"]
CIPHERS = ["-evp aes-128-gcm", "-evp chacha20-poly1305", "rsa2048", "ecdsap256", "ecdhx25519"]
PROGRAMS: dict[str, Callable[[Path], Program]] = {
    "postgres": postgres,
    "redis": redis,
    "nginx": nginx,
    "openssl": partial(openssl, [], ["sha256", *CIPHERS]),
    "openssl-avx2": partial(openssl, [WITHOUT_SHA_NI], HASHES),
    "openblas": partial(compiled, OPENBLAS, "-lopenblas", []),
    "openblas-avx2": partial(compiled, OPENBLAS, "-lopenblas", ["OPENBLAS_CORETYPE=Haswell"]),
    "x264": x264,
    "gmp": partial(compiled, GMP, "-lgmp", []),
    "zstd": zstd,
    "go": gofmt,
    "rust": ripgrep,
    "musl": musl,
}


def descendants(pid: int) -> list[int]:
    children: list[int] = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            children += map(int, listing.read_text().split())
    return [each for child in children for each in (child, *descendants(child))]


def cpu_ticks(pid: int) -> int:
    with suppress(OSError):
        return sum(
            map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13])
        )
    return 0


def busy(recorder: int) -> list[int]:
    """The processes under a recorder that work during the next half second."""
    time.sleep(0.5)  # So that none is missed that the load is about to start.
    before = {pid: cpu_ticks(pid) for pid in descendants(recorder)}
    time.sleep(0.5)
    return [pid for pid, ticks in before.items() if cpu_ticks(pid) > ticks + 1]


def end(pids: list[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
            os.kill(pid, signal.SIGCONT)


@contextmanager
def running(folder: Path, recorder: Command, program: Program) -> Iterator[list[int]]:
    """Runs a program under its load and a recorder, and yields its busy processes."""
    log = folder / "log"
    environment = os.environ | {"HOME": str(folder), "XDG_CACHE_HOME": str(folder / "cache")}
    with log.open("w") as output:
        start = partial(subprocess.Popen, cwd=folder, env=environment, stdout=output, stderr=output)
        process = start([*recorder, *program.command])
        load = start(["sh", "-c", f"while sleep 0.2; do {program.load}; done"], process_group=0)
    try:
        deadline = time.monotonic() + 60
        while not (workers := busy(process.pid)):
            if process.poll() is not None or time.monotonic() > deadline:
                raise BenchError(f"the program does no work:\n{log.read_text(errors='replace')}")
        yield workers
        if process.poll() is not None:
            words = shlex.join(map(str, [*recorder, program.command[0]]))
            raise BenchError(f"{words} ended early:\n{log.read_text(errors='replace')}")
    finally:
        end(descendants(process.pid))
        os.killpg(load.pid, signal.SIGKILL)
        load.wait()
        process.wait()
