"""Recordings with one sample at each chosen address of a program, which need not run."""

import json
import re
import struct
from pathlib import Path

from harness import Recording, run, tool
from piped import pack_record
from synthetic import CHAIN, COMM, IN_USER, IP, MMAP2, SAMPLE, TID, Event, Writer

BASE = 0x7F0000000000
HAS_BUILD_ID = 1 << 14


def build_id(program):
    found = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)
    return found[1] if found else ""


def text_section(program):
    """The addresses of .text, and the offset in the file of its first byte."""
    found = re.search(r" \.text +\w+ +(\w+) (\w+) (\w+)", run("readelf", "-SW", program).stdout)
    address, offset, size = (int(number, 16) for number in found.groups())
    return range(address, address + size), offset


def functions(program):
    """The addresses of each function, by its symbol."""
    rows = re.findall(r"(?m)^(\w+) (\w+) [tTW] (.*)", run("nm", "-S", program).stdout)
    return {name: range(int(at, 16), int(at, 16) + int(size, 16)) for at, size, name in rows}


def records_at(program, addresses, pid, like=None):
    """Each sample's thread is named after its address, in hexadecimal."""
    text, offset = text_section(like or program)
    identity = bytes.fromhex(build_id(like or program))
    origin = struct.pack("B3x20sII", len(identity), identity, 5, 2) + bytes(program) + b"\0"
    task, base = struct.pack("II", pid, pid), BASE + (pid << 32)
    place = struct.pack("QQQ", base + text.start, len(text), offset)
    yield pack_record(MMAP2, task + place + origin, IN_USER | HAS_BUILD_ID)
    for address in addresses:
        yield pack_record(COMM, task + b"%x\0" % address)
        ip = struct.pack("Q", base + address)
        yield pack_record(SAMPLE, ip + task + struct.pack("Q", 1) + ip, IN_USER)


def recording_of(records):
    path = Path("made-up.data").absolute()
    path.write_bytes(
        Writer([Event(fields=IP | TID | CHAIN, has_trailers=False)]).file(b"".join(records), {})
    )
    return Recording(path)


def sample_at(program, addresses, processes=1):
    pids = range(1, processes + 1)
    return recording_of(record for pid in pids for record in records_at(program, addresses, pid))


def chains(recording, *flags):
    """The functions at each address of such a recording, outermost first."""
    return {int(stack[0], 16): stack[1:] for stack in recording.stacks(*flags)}


def ask_llvm(program, addresses, *flags):
    """The frames at each address, outermost first."""
    command = (tool("llvm-symbolizer"), "--output-style=JSON", "-e", program, *flags)
    answers = run(*command, feed="".join(f"{address:#x}\n" for address in addresses)).stdout
    return [json.loads(answer)["Symbol"][::-1] for answer in answers.splitlines()]


def with_padded_dwarf(program, size):
    """A copy whose .debug_info ends in a unit of that size, which repeats the first."""
    run("objcopy", "--dump-section", ".debug_info=info", program, "padded")
    section = Path("info").read_bytes()
    first = section[4 : 4 + int.from_bytes(section[:4], "little")]
    Path("info").write_bytes(section + size.to_bytes(4, "little") + first.ljust(size, b"\0"))
    run("objcopy", "--update-section", ".debug_info=info", program, "padded")
    return Path("padded").absolute()
