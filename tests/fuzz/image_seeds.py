"""Tiny libraries for both architectures, each with scenes. image.c describes the form."""

import lzma
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = r"""
int outside(volatile void *);
int recurse(int n) { volatile char a[40]; a[0] = n; return outside(a) ? recurse(n - 1) + *a : 0; }
int grow(int n) { return outside(__builtin_alloca(n)) + 1; }
int realign(int n) { _Alignas(64) char a[8]; char b[n]; return outside(a) + outside(b); }
int leaf(int n) { int x = 1; while (n--) x = x * x + n; return x; }
static void *choose(void) { return leaf; }
static int chosen(int) __attribute__((ifunc("choose")));
int pick(int n) { return chosen(n) + 1; }
"""
# DWARF's operations, in hexadecimal. Each runs on a stack of 1, 2, 3.
OPERATIONS = (
    "12 13 14 1501 16 17 19 1f 20 2305 96",
    "1a 21 33 27 33 22 33 1c 33 1e",
    "1b 1d 33 24 33 25 33 26",
    "29 2a 33 2b 33 2c 33 2d 33 2e",
    "0801 09ff 0a0100 0bffff 0c01000000 0dffffffff 0e0100000000000000 1001 117f",
    "280100 96 2f0000 920700 9402 7700 06",
)
INSTRUCTIONS = "050302 11037e 2f0302 140302 15037e 0603 0703 0803 090304 2e00 0a 12077e 137e 0b c3"
ADVANCES = "0200 030000 0400000000"
# Code that is known by its bytes: clone(), makecontext(), calls of main() and start routines, Go.
KNOWN_CODE = {
    "": "0f054885c07c137401c3 4889dc488b3c244885ff 6448890425 ffd089c7e8 ff9040060000e900000000"
    "48986448890425 cc90e80000000090 c4e27bf6c0 0f38f000 554889e5",
    "aarch64-linux-gnu-": "681180d2010000d4 e00300aa00000094",
}
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
BUILDS = (
    ("-Wl,--build-id",),
    ("-fno-omit-frame-pointer", "-Wl,--no-eh-frame-hdr"),
    NO_TABLES,
    (*NO_TABLES, "-g1", "-gz"),
    ("-x", "assembler"),
)
CODE, ABOVE = 0x4000, 0x8000
HAS_CHAIN, ADOPTS_CHAIN, HAS_SHORT_WINDOW = 2, 4, 8
FLAGS = (0, HAS_CHAIN | HAS_SHORT_WINDOW, HAS_CHAIN | ADOPTS_CHAIN)


def listed(text):
    return ",".join(map(str, bytes.fromhex(text)))


def function(name, *lines):
    body = (".cfi_startproc", *lines, ".fill 8, 1, 0x90", "ret", ".cfi_endproc")
    return "\n".join((f".globl {name}\n{name}:", *body, ""))


def assembly(prefix):
    """What compilers seldom or never write."""
    sp, fp, link = (31, 29, 30) if prefix else (7, 6, 16)
    columns = [
        f"16 {8 + number:02x} {3 + len(bytes.fromhex(code)):02x} 313233 {code}"
        for number, code in enumerate(OPERATIONS)
    ]
    saved = f"0f 02 {0x70 + sp:02x} 10 10 {link:02x} 02 38 1c"
    rare = f".cfi_escape {listed(ADVANCES + INSTRUCTIONS + ''.join(columns) + saved)}"
    record = (f".cfi_def_cfa {fp}, 16", f".cfi_offset {fp}, -16", f".cfi_offset {link}, -8")
    return (
        function("handler", ".cfi_signal_frame", rare)
        + function("linked", *record)
        + function("indirect", ".cfi_def_cfa 3, 16")
        + function("entry", ".cfi_personality 3, 1", ".cfi_lsda 3, 1", f".cfi_undefined {link}")
        + f"known: .byte {listed(KNOWN_CODE[prefix])}\n.fill 64\n"
    )


def output(*command, feed=None):
    return subprocess.run(command, input=feed, text=True, check=True, stdout=subprocess.PIPE).stdout


def scene(pattern, moments, others=ABOVE + 2):
    words = [len(pattern) - 1, *(pattern + [0] * 32)[:32]]
    for flags, depth, pc in (moments * 12)[:12]:
        words += [flags, depth, CODE + pc, ABOVE + 2, others]
    return struct.pack(f"<{len(words)}H", *words)


def scenes(prefix, library):
    """A visit to each function, and a recursion that sinks beyond the window step by step."""
    listing = output(prefix + "objdump", "-d", library)
    starts = {name: int(at, 16) for at, name in re.findall(r"(?m)^(\w+) <(.*)>:", listing)}
    if "entry" in starts:
        pattern = [ABOVE + 2, CODE + starts["handler"] + 4, ABOVE + 2, CODE + starts["entry"] + 4]
        places = (starts["handler"], starts["entry"], starts["known"], starts["known"] + 2)
        yield scene(pattern, [(flags, 63, at) for flags in FLAGS for at in places])
        moments = [(flags, 63, starts["linked"]) for flags in FLAGS]
        for caller in ("linked", "indirect"):
            yield scene([ABOVE + 2, CODE + starts[caller] + 4], moments, pattern[-1])
        return
    returns = [CODE + int(at, 16) for at in re.findall(r"\t(?:call|bl)\s.*\n +(\w+):", listing)]
    visits = [(FLAGS[i % 3], 63, at + 4 * (i % 2)) for i, at in enumerate(starts.values())]
    yield scene([word for at in returns for word in (ABOVE + 2, at)], visits)
    again = min(at for at in returns if at > CODE + starts["recurse"])
    yield scene([again], [(0, 560 + 40 * min(i, 8), again - CODE) for i in range(12)])


def build(prefix, flags, library):
    small = ("-nostdlib", "-Wl,-z,max-page-size=16,-z,noseparate-code,-z,norelro,--build-id=none")
    command = (prefix + "gcc", "-O1", "-shared", "-fPIC", *small, "-o", library, "-x", "c", *flags)
    output(*command, "-", feed=assembly(prefix) if "assembler" in flags else SOURCE)


def pack_symbols(library):
    """Leaves them only as MiniDebugInfo, beside a link to a debug file that is not there."""
    debug = library.with_name("absent")
    output("objcopy", "--only-keep-debug", library, debug)
    debug.write_bytes(lzma.compress(debug.read_bytes(), check=lzma.CHECK_NONE, preset=0))
    additions = (f"--add-section=.gnu_debugdata={debug}", f"--add-gnu-debuglink={debug}")
    output("objcopy", "--strip-all", *additions, library)


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "library")
    for tools in KNOWN_CODE:
        for number, options in enumerate(BUILDS):
            build(tools, options, path)
            endings = list(scenes(tools, path))
            if not tools and number == 1:
                pack_symbols(path)
            for kind, ending in enumerate(endings):
                Path(sys.argv[1], f"{tools}{number}-{kind}").write_bytes(path.read_bytes() + ending)
