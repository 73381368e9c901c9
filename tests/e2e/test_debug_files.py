"""Debug info is found wherever it lives, and used only if it belongs to the binary."""

import contextlib
import http.server
import json
import re
import shutil
import threading
from pathlib import Path

import pytest
from harness import (
    WORKLOADS,
    Stacks,
    environment,
    need_root,
    record,
    ringtap,
    run,
    tool,
    with_mounts,
    workload,
)
from made_up import build_id, functions, sample_at

NO_ID = "-Wl,--build-id=none"
# Optimising scatters these inlined calls, so each gets a list of ranges.
LOOPS = """
static inline long mix(long x, long y) { return x % 7 ? x * y + (x >> 3) : y / (x | 1); }
long sum(const long *items, long count) {
    long a = 1, b = 2;
    while (count--) { a += mix(items[count], b); b ^= mix(a, count); }
    return a + b;
}
"""


def put(source, path):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(source, path))


class Subject:
    """A copy of a program, a recording of every address of one function, and the right answer."""

    def __init__(self, *flags):
        self.program = put(workload("inlined", *flags), "bin/program")
        self.flags = flags
        self.id = build_id(self.program)
        self.by_id = f".build-id/{self.id[:2]}/{self.id[2:]}"
        self.recording = sample_at(self.program, functions(self.program)["_ZL4workd"])
        self.whole = self.chains()
        assert max(map(len, self.whole.values())) == 4

    def chains(self, *flags, **options):
        self.result = self.recording.read("export", "-f", "folded", *flags, **options)
        return {int(stack[0], 16): stack[1:] for stack in Stacks.parse(self.result.stdout)}

    def is_unnamed(self, *flags, **options):
        found = self.chains(*flags, **options).values()
        return all(len(chain) == 1 and chain[0].startswith("program+0x") for chain in found)

    def has_only_symbols(self):
        return set(self.chains().values()) == {("work",)}

    def strip(self, link=False):
        run("objcopy", "--only-keep-debug", self.program, "program.debug")
        run("objcopy", "-S", *["--add-gnu-debuglink=program.debug"] * link, self.program)
        assert self.is_unnamed()
        return Path("program.debug")


def other_build(*flags):
    return workload("inlined", "-DWORK=impostor", *flags)


@pytest.mark.parametrize("form", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(form):
    subject = Subject()
    run("objcopy", f"--compress-debug-sections={form}", subject.program)
    assert subject.chains() == subject.whole


def build_units(compiler, *flags):
    """Builds bin/program from three units, of which the first has its code in one section."""
    Path("bin").mkdir(exist_ok=True)
    common = (tool(compiler), "-O2", "-g", "-D_GNU_SOURCE", *flags, "-c")
    Path("first.c").write_text(LOOPS)
    run(*common, "-x", "c", "first.c", "-o", "first.o")
    run(*common, "-x", "c", "-ffunction-sections", "-Dsum=other", "first.c", "-o", "second.o")
    run(*common, WORKLOADS / "inlined.cpp", "-o", "third.o")
    run(tool(compiler), "first.o", "second.o", "third.o", "-o", "bin/program")
    return Path("bin/program").absolute()


def frames_of_units(program):
    """The names and lines at every address of the three units."""
    code = {n: at for n, at in functions(program).items() if re.search("sum|other|work|main", n)}
    recording = sample_at(program, [address for name in sorted(code) for address in code[name]])
    text = recording.read("script", "-F", "comm,ip,sym,srcline").stdout
    return re.sub(r"(?m)^(\t *\w+ | *[0-9a-f]+ *$)", "", text)


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_split_dwarf(compiler, version):
    expected = frames_of_units(build_units(compiler, f"-gdwarf-{version}"))
    assert "mix\n" in expected
    program = build_units(compiler, f"-gdwarf-{version}", "-gsplit-dwarf")
    assert frames_of_units(program) == expected
    pieces = [Path(shutil.move(piece, "bin")) for piece in sorted(Path().glob("*.dwo"))]
    assert frames_of_units(program) == expected
    run(tool("dwp" if version == 4 else "llvm-dwp"), *pieces, "-o", "package")
    pieces[0].write_bytes(pieces[1].read_bytes())
    assert 0 < frames_of_units(program).count("mix\n") < expected.count("mix\n")
    for piece in pieces:
        piece.unlink()
    assert "inlined)" not in frames_of_units(program)
    put("package", "bin/program.dwp")
    assert frames_of_units(program) == expected
    run("objcopy", "--compress-debug-sections=zstd", "bin/program.dwp")
    assert frames_of_units(program) == expected


@pytest.mark.parametrize("flags", [(), (NO_ID,)])
@pytest.mark.parametrize("place", ["bin", "bin/.debug"])
def test_debuglink(place, flags):
    subject = Subject(*flags)
    debug = put(subject.strip(link=True), f"{place}/program.debug")
    assert subject.chains() == subject.whole
    put(other_build(*flags), debug)
    assert subject.is_unnamed()


def test_symfs_and_its_debug_folder():
    subject = Subject()
    debug = subject.strip(link=True)
    put(subject.program, f"root{subject.program}")
    subject.program.unlink()
    for place in (f"{subject.by_id}.debug", f"{subject.program.parent}/program.debug"):
        placed = put(debug, f"root/usr/lib/debug/{place}")
        assert subject.chains("--symfs", "root") == subject.whole
        assert subject.is_unnamed()
        put(other_build(), placed)
        assert subject.is_unnamed("--symfs", "root")
    assert "not a folder" in subject.recording.read("report", "--symfs", "none", status=2).stderr


def test_the_cache_of_perf(folder):
    subject = Subject()
    put(subject.strip(), f".debug/{subject.by_id}/debug")
    put(subject.program, f".debug/{subject.by_id}/elf")
    put(other_build(), subject.program)
    assert subject.chains(env={"HOME": str(folder)}) == subject.whole
    assert subject.is_unnamed()


@pytest.mark.parametrize("flags", [(), ("--relative",), ("--dwarf-5",)])
def test_dwz(folder, flags):
    subject = Subject()
    twin, shared = put(subject.program, "bin/twin"), folder / "shared.debug"
    run(tool("dwz"), "-m", shared, *flags, subject.program, twin)
    assert subject.chains() == subject.whole
    put(other_build(), shared)
    assert subject.has_only_symbols()


def in_build_id_folder(subject):
    put(subject.strip(), f"debug/{subject.by_id}.debug")


def behind_a_link(subject):
    put(subject.strip(link=True), "bin/.debug/program.debug")


def shared_by_dwz(subject):
    shared = ("-m", "debug/shared", "-M", "/usr/lib/debug/shared")
    run(tool("dwz"), *shared, subject.program, put(subject.program, "twin"))
    in_build_id_folder(subject)


def in_pieces(subject):
    (piece,) = workload("inlined", *subject.flags).parent.glob("*.dwo")
    return shutil.move(piece, "bin")


def in_a_package(subject):
    piece = in_pieces(subject)
    run(tool("llvm-dwp"), piece, "-o", "bin/program.dwp")
    Path(piece).unlink()


CONTAINED = {
    "build id": (in_build_id_folder, ()),
    "debuglink": (behind_a_link, ()),
    "checksum": (behind_a_link, (NO_ID,)),
    "dwz": (shared_by_dwz, ()),
    "dwo": (in_pieces, ("-gsplit-dwarf", "-DMOVED")),  # No other test may share that build.
    "dwp": (in_a_package, ("-gsplit-dwarf", "-gdwarf-5")),
}


@pytest.mark.parametrize(
    ("form", "reads_dwarf"), [("build id", False), *((form, True) for form in CONTAINED)]
)
def test_debug_files_that_only_a_container_has(form, reads_dwarf):
    arrange, flags = CONTAINED[form]
    subject = Subject(*(flag for flag in flags if flag != NO_ID))
    if NO_ID in flags:
        run("objcopy", "--remove-section=.note.gnu.build-id", subject.program)
    Path("debug").mkdir()
    Path("inside").mkdir()
    arrange(subject)
    # The only copies are in file systems that end with the namespace.
    container = with_mounts(
        "mount -t tmpfs - inside; mv bin inside; mount -t tmpfs - /usr/lib/debug\n"
        "cp -r debug/. /usr/lib/debug; rm -r debug"
    )
    command = ("--", *container, "inside/bin/program", 400)
    if reads_dwarf:
        # The only table is made when the command has ended.
        assert "shop::Till<int>::count" in ringtap("top", "-d100", "-E100", *command).stdout
    else:
        assert record(*command).stacks().share("main", "work") > 0.5
    assert not list(Path("inside").iterdir())


def test_the_debug_file_of_a_chroot_that_is_deleted():
    need_root()
    subject = Subject("-static")
    put(subject.strip(), f"root/usr/lib/debug/{subject.by_id}.debug")
    put(subject.program, "root/program")
    recording = record("--", "sh", "-c", "chroot root /program 400; rm -r root")
    assert recording.stacks().share("main", "work") > 0.5


def test_the_report_says_why_a_binary_lacks_names():
    subject = Subject()

    def listed():
        return json.loads(subject.recording.read("report", "--json").stdout)["without_symbols"]

    entry = {"path": str(subject.program), "build_id": subject.id, "runtime": None}
    assert listed() == []
    subject.strip()
    assert listed() == [{**entry, "cause": "stripped"}]
    assert re.search(
        r"which is stripped\n +install its debug", subject.recording.read("report").stdout
    )
    put(other_build(), subject.program)
    assert listed() == [{**entry, "cause": "replaced"}]
    assert re.search(
        r"which has been replaced\n +give --symfs", subject.recording.read("report").stdout
    )
    subject.program.unlink()
    assert listed() == [{**entry, "cause": "missing"}]
    assert re.search(r"which is missing\n +put it back", subject.recording.read("report").stdout)


def test_minidebuginfo():
    subject = Subject()
    run("objcopy", "--strip-debug", subject.strip(), "mini")
    run(tool("xz"), "mini")
    run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", subject.program)
    assert subject.has_only_symbols()


def test_record_stores_names_from_debug_files_and_unwinds_by_them():
    subject = Subject("-fno-asynchronous-unwind-tables", "-fno-exceptions")
    debug = put(subject.strip(link=True), "bin/program.debug")
    recording = record("--", subject.program, 50)
    debug.unlink()
    assert recording.stacks().share("__libc_start_call_main", "main", "work", "shop::open") > 0.7


def test_a_debug_file_that_comes_after_the_recording_is_used():
    subject = Subject()
    debug = subject.strip(link=True)
    recording = record("--", subject.program, 50)
    assert "work" not in recording.stacks().functions()
    put(debug, "bin/program.debug")
    assert recording.stacks().share("main", "work", "shop::open") > 0.7


@contextlib.contextmanager
def debuginfod(files, stall=False):
    """Yields the variables that point to a server on loopback, and the paths that it was asked."""
    asked, over = [], threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if stall:
                over.wait()
                return
            body = files[self.path].read_bytes() if self.path in files else b""
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        variables = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(Path("fetched").absolute()),
            "no_proxy": "*",
        }
        try:
            yield variables, asked
        finally:
            over.set()
            server.shutdown()


def test_other_tests_ask_no_server():
    assert environment()["DEBUGINFOD_URLS"] == ""


def test_debuginfod_serves_a_binary_and_its_debug_file():
    subject = Subject()
    files = {f"/buildid/{subject.id}/debuginfo": subject.strip()}
    files[f"/buildid/{subject.id}/executable"] = subject.program.rename("moved")
    with debuginfod(files) as (variables, asked):
        assert subject.chains(env=variables) == subject.whole
    assert sorted(asked) == sorted(files)


@pytest.mark.parametrize("answer", ["nothing", "another build"])
def test_debuginfod_does_not_have_the_file(answer):
    subject = Subject()
    subject.strip()
    path = f"/buildid/{subject.id}/debuginfo"
    with debuginfod({} if answer == "nothing" else {path: other_build()}) as (variables, asked):
        assert subject.is_unnamed(env=variables)
    assert set(asked) == {path}


def test_debuginfod_stalls():
    subject = Subject()
    subject.strip()
    with debuginfod({}, stall=True) as (variables, asked):
        assert subject.is_unnamed(env={**variables, "DEBUGINFOD_TIMEOUT": "1"})
    assert subject.result.stderr.count("gave up waiting for debuginfod") == 1
    assert len(asked) <= 3  # The client library tries each request three times.


def test_debuginfod_is_asked_only_for_what_a_report_needs():
    subject = Subject()
    run("objcopy", "--strip-debug", subject.program)
    idle = put(workload("spin", "-shared", "-fPIC", "-nostartfiles", "-s"), "idle.so")
    with debuginfod({}) as (variables, asked):
        command = ("env", f"LD_PRELOAD={idle}", subject.program, 50)
        recording = record("--", *command, env=variables)
        subject.chains("--no-inline", env=variables)
        assert not asked
        recording.read("report", env=variables)
    assert f"/buildid/{subject.id}/debuginfo" in asked
    assert build_id(idle) not in "".join(asked)
