"""Knows where threads begin, from binaries alone, so that one rule judges every profiler."""

import struct
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ANY_CALLER = 0  # In a true stack, one frame whose address is unknown.
PT_LOAD = 1
START_BYTES = 64  # _start is no longer than this, in glibc, its loader and musl.
THREAD_STARTS = {"clone", "clone3"}
# A goroutine, a thread, the process, and the scheduler, which mcall starts on an empty stack.
# The last two start the thread's own stack afresh, and never return.
GO_STARTS = {
    f"runtime.{name}" for name in ("goexit", "mstart", "rt0_go", "clone", "mcall", "morestack")
}


@dataclass(frozen=True)
class Binary:
    path: str
    entry: int
    segments: tuple[tuple[int, int, int], ...]  # Offset, address and size.
    is_go: bool

    def address(self, offset: int) -> int:
        found = (at + offset - o for o, at, size in self.segments if o <= offset < o + size)
        return next(found, 0)


@dataclass(frozen=True)
class Place:
    """An address as its binary's own tables give it."""

    binary: Binary
    address: int


@dataclass(frozen=True)
class Mapping:
    start: int
    end: int
    offset: int
    path: str


@cache
def read_binary(path: str) -> Binary | None:
    data = Path(path).read_bytes() if Path(path).is_file() else b""
    if not data.startswith(b"\x7fELF\2"):
        return None
    entry, table, size, count = struct.unpack_from("<24xQQ14xHH", data)
    headers = (struct.unpack_from("<I4xQQ8xQ", data, table + i * size) for i in range(count))
    segments = tuple((o, at, length) for kind, o, at, length in headers if kind == PT_LOAD)
    return Binary(path, entry, segments, b"\xff Go buildinf:" in data and b".gopclntab" in data)


def locate(mappings: list[Mapping], address: int) -> Place | None:
    for mapping in mappings:
        if mapping.start <= address < mapping.end and (binary := read_binary(mapping.path)):
            return Place(binary, binary.address(address - mapping.start + mapping.offset))
    return None


@cache
def function(place: Place | None) -> str:
    if place is None:
        return "??"
    path = place.binary.path
    tool = ["go", "tool", "addr2line", path] if place.binary.is_go else ["addr2line", "-fe", path]
    return subprocess.check_output(tool, input=f"{place.address:#x}\n", text=True).split("\n")[0]


def is_entry(place: Place | None) -> bool:
    if place is None:
        return False
    if place.binary.is_go:
        return function(place) in GO_STARTS
    if 0 <= place.address - place.binary.entry < START_BYTES:
        return True
    return place.address in thread_starts(place.binary)


@cache
def thread_starts(binary: Binary) -> set[int]:
    """The addresses in clone() and clone3(). glibc names the latter only in libc6-dbg."""
    notes = subprocess.check_output(["readelf", "-n", binary.path], text=True)
    build_id = notes.partition("Build ID: ")[2].split("\n")[0]
    debug = Path(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    path = str(debug) if debug.exists() else binary.path
    listing = ["nm", "-nP", "--defined-only", "--quiet", path]
    symbols = [line.split() for line in subprocess.check_output(listing, text=True).splitlines()]
    starts = [int(symbol[2], 16) for symbol in symbols]
    addresses: set[int] = set()
    for (name, *_), start in zip(symbols, starts, strict=True):
        if name.lstrip("_") in THREAD_STARTS:
            addresses.update(range(start, min(other for other in starts if other > start)))
    return addresses
