#!/usr/bin/env python3
"""usage: scripts/call_tables.py X86_64_HEADERS ARM64_HEADERS >src/interval/calls/tables.h

Writes the numbers of system calls, errors and flags from two folders of the kernel's headers, each
of which holds linux/ and asm/. The kernel exports no constants of sockets, so those are the C
library's. It needs gcc for both architectures.
"""

import re
import subprocess
import sys
from typing import NamedTuple

COMPILERS = ("x86_64-linux-gnu-gcc", "aarch64-linux-gnu-gcc")
WHOLE = 0xFFFFFFFF
LONGEST_NAME = 29  # That numbers.h has room for.


class Set(NamedTuple):
    """The names of one kind of argument: a choice among the bits of `mask`, and then flags."""

    header: str
    choices: str = ""
    mask: int = WHOLE
    flags: str = ""


# By the letters that signatures.c knows them by.
SETS = {
    "A": Set("linux/fcntl.h", flags="AT_(SYMLINK_.*|NO_AUTOMOUNT|EMPTY_PATH|RECURSIVE)"),
    "B": Set("linux/fcntl.h", flags="LOCK_(SH|EX|NB|UN)"),
    "C": Set("linux/sched.h", flags="CLONE_(?!ARGS|CLEAR|INTO|NEWTIME).*"),
    "D": Set("sys/socket.h", "AF_(?!MAX|LOCAL|FILE|ROUTE).*"),
    "E": Set("linux/eventpoll.h", "EPOLL_CTL_.*"),
    "F": Set("linux/fcntl.h", "F_([GS]ET[A-Z_]+|DUPFD.*|OFD_.*|NOTIFY|ADD_SEALS)"),
    "G": Set("sys/socket.h", flags="MSG_(?!TRYHARD).*"),
    "H": Set("asm/signal.h", "SIG_(BLOCK|UNBLOCK|SETMASK)"),
    "I": Set("asm/ioctls.h", "TC[GS]ETS[WF]?|TIOC[GS](WINSZ|PGRP)|FIO[A-Z]+"),
    "J": Set("linux/mman.h", flags="MREMAP_.*"),
    "K": Set("linux/time.h", "CLOCK_(?!SGI).*"),
    "L": Set("asm/resource.h", "RLIMIT_.*"),
    "M": Set("linux/mman.h", "MAP_(SHARED.*|PRIVATE)", 0xF, "MAP_(?!HUGE_|TYPE|UNINIT).*"),
    "N": Set("linux/wait.h", flags="W(?!STOPPED)[A-Z]+|__W[A-Z]+"),
    "O": Set("linux/fcntl.h", "O_(RDONLY|WRONLY|RDWR)", 3, "O_(?!ACCMODE|NDELAY).*"),
    "P": Set("linux/mman.h", "PROT_NONE", flags="PROT_.*"),
    "Q": Set("linux/prctl.h", "PR_([GS]ET_(?!MM_|VMA_|PTRACER_).*|CAPBSET_.*|CAP_AMBIENT)"),
    "R": Set("unistd.h", "F_OK", flags="[RWX]_OK"),
    "S": Set("asm/signal.h", "SIG(?!IOT|POLL|UNUSED|RT|STKSZ|LOST)[A-Z12]+"),
    "T": Set("sys/socket.h", "SOCK_(?!CLOEXEC|NONBLOCK).*", 0xF, "SOCK_(CLOEXEC|NONBLOCK)"),
    "U": Set("linux/random.h", flags="GRND_.*"),
    "V": Set("linux/mman.h", "MADV_.*"),
    "W": Set("linux/fs.h", "SEEK_(?!MAX).*"),
    "X": Set(
        "linux/futex.h",
        "FUTEX_(WAIT|WAKE|(UN|TRY)?LOCK|CMP|REQUEUE)(_BITSET|_OP|_REQUEUE)?(_PI2?)?",
        0x7F,
        "FUTEX_(PRIVATE_FLAG|CLOCK_REALTIME)",
    ),
    "Y": Set("linux/mount.h", flags="MS_(?!MGC|RMT|VERBOSE).*"),
    "Z": Set("linux/fcntl.h", flags="O_(CLOEXEC|NONBLOCK|DIRECT)"),
    "a": Set("linux/fcntl.h", flags="AT_REMOVEDIR"),
    "c": Set("linux/time.h", flags="TIMER_ABSTIME"),
    "e": Set("asm/errno.h", "E(?!WOULDBLOCK|DEADLOCK)[A-Z0-9]+"),
    "k": Set("sys/socket.h", flags="SOCK_(CLOEXEC|NONBLOCK)"),
    "n": Set("linux/memfd.h", flags="MFD_(?!HUGE_).*"),
    "r": Set("linux/fs.h", flags="RENAME_.*"),
    "s": Set(
        "sys/socket.h", "SO_(?!GET_FILTER|DETACH_BPF|SECUR|TIMESTAMP(NS|ING)?$|(RCV|SND)TIMEO$).*"
    ),
    "v": Set("sys/socket.h", "SOL_SOCKET"),
}


def values(compiler: str, folder: str, header: str, pattern: str) -> dict[str, int]:
    def compiled(flags: list[str], text: str) -> str:
        command = [compiler, "-D_GNU_SOURCE", "-w", "-isystem", folder, "-xc", *flags, "-"]
        source = f"#include <{header}>\n{text}"
        return subprocess.check_output(command, input=source, text=True)

    macros = re.findall(r"^#define (\w+) ", compiled(["-dM", "-E"], ""), re.MULTILINE)
    names = [name for name in macros if re.fullmatch(pattern, name)]
    assert all(len(name.removeprefix("__NR_")) <= LONGEST_NAME for name in names)
    text = "".join(f"long is_{name} = (1L << 32) + (unsigned){name};\n" for name in names)
    found = re.findall(r"is_(\w+):\s+\.(?:quad|xword)\s+(\d+)", compiled(["-S", "-o-"], text))
    return {name: int(value) & WHOLE for name, value in found}


def print_calls(folders: list[str]) -> None:
    tables = [
        values(COMPILERS[0], folders[0], "asm/unistd_64.h", "__NR_.*"),
        values(COMPILERS[1], folders[1], "asm/unistd.h", "__NR_(?!syscalls|arch_specific).*"),
        values(COMPILERS[0], folders[0], "asm/unistd_32.h", "__NR_.*"),
    ]
    print("static const struct call_numbers call_numbers[] = {")
    for name in sorted({name for table in tables for name in table}):
        numbers = ", ".join(str(table.get(name, -1)) for table in tables)
        print(f'\t{{ "{name.removeprefix("__NR_")}", {{ {numbers} }} }},')
    print("};")


def print_set(letter: str, kind: Set, folders: list[str]) -> None:
    def both(pattern: str) -> list[dict[str, int]]:
        return [values(c, f, kind.header, pattern) for c, f in zip(COMPILERS, folders, strict=True)]

    choices, flags = both(kind.choices), both(kind.flags)
    rows: dict[str, list[tuple[int, int]]] = {}
    for name in sorted(choices[0], key=lambda name: (choices[0][name], name)):
        rows[name] = [(kind.mask, table[name]) for table in choices]
    # A flag of several bits, such as O_SYNC, comes before those that it includes.
    known = {**flags[1], **flags[0]}
    for name in sorted(known, key=lambda name: (-known[name].bit_count(), known[name], name)):
        if known[name] and name not in rows:
            rows[name] = [(table.get(name, 0), table.get(name, 0)) for table in flags]
    for name, pairs in rows.items():
        masks, numbers = (", ".join(f"{pair[i]:#x}" for pair in pairs) for i in (0, 1))
        print(f"\t{{ '{letter}', \"{name}\", {{ {masks} }}, {{ {numbers} }} }},")


def main(folders: list[str]) -> None:
    version = values(COMPILERS[0], folders[0], "linux/version.h", "LINUX_VERSION_CODE")
    major, minor = divmod(version["LINUX_VERSION_CODE"] >> 8, 256)
    print(f"/* scripts/call_tables.py has written this from Linux {major}.{minor}'s headers. */")
    print('#pragma once\n\n#include "interval/calls/numbers.h"\n')
    print_calls(folders)
    print("\nstatic const struct call_constant call_constants[] = {")
    for letter, kind in SETS.items():
        print_set(letter, kind, folders)
    print("};")


if __name__ == "__main__":
    if len(sys.argv) != len(COMPILERS) + 1:
        sys.exit(__doc__)
    main(sys.argv[1:])
