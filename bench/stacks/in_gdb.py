"""Runs inside gdb: stops an x86-64 process at random moments, and writes its threads' true stacks.

gdb's backtrace counts if every caller follows a call instruction and the last is an entry point.
Otherwise the thread runs on until its innermost frame really returns, and gdb is asked again there.
"""

import json
import os
import random
import re
import signal
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import gdb  # type: ignore

from bench.stacks.entries import ANY_CALLER, Mapping, function, is_entry, locate

RETURN_SECONDS = 0.5
MOST_RETURNS = 12
MOST_FRAMES = 500
SCANNED_BYTES = 256 << 10
# A direct call, or an indirect one with each length of operand.
CALL = re.compile(
    rb"(\xe8.{4}|\xff([\x10-\x17\xd0-\xd7]|[\x14\x50-\x57].|\x54..|[\x15\x90-\x97].{4}|[\x14\x94].{5}))\Z",
    re.DOTALL,
)
SIGNAL_RETURN = bytes.fromhex("48c7c00f0000000f05")
# Go's frame pointers are no evidence beyond the first of these, and skip the callers of the second.
GO_ENDS = re.compile(r"runtime\.(morestack|mcall|asmcgocall|sig(tramp|fwd|return)|asyncPreempt)")
GO_FRAMELESS = re.compile(r"runtime\.(systemstack|gcWriteBarrier\w+)")


def register(name: str) -> int:
    return int(gdb.newest_frame().read_register(name)) % 2**64


class Process:
    def __init__(self, pid: int) -> None:
        gdb.execute(f"attach {pid}")
        self.pid = pid
        self.code: list[Mapping] = []
        self.stuck: set[tuple[int, int]] = set()  # Where threads wait, and so do not return.

    def read_mappings(self) -> None:
        self.code = []
        for line in Path(f"/proc/{self.pid}/maps").read_text().splitlines():
            span, rights, offset, *_, path = line.split()
            start, end = (int(number, 16) for number in span.split("-"))
            if "x" in rights:
                self.code.append(Mapping(start, end, int(offset, 16), path))

    def read(self, address: int, size: int) -> bytes:
        """Gives what is mapped of these bytes."""
        with suppress(OSError, OverflowError), open(f"/proc/{self.pid}/mem", "rb", 0) as memory:
            return os.pread(memory.fileno(), size, address)
        return b""

    def slots(self, top: int, size: int) -> dict[int, int]:
        words = struct.iter_unpack("Q", self.read(top, size))
        return {top + 8 * index: word for index, (word,) in enumerate(words)}

    def is_return_address(self, address: int) -> bool:
        if not any(mapping.start <= address < mapping.end for mapping in self.code):
            return False
        around = self.read(address - 7, 7 + len(SIGNAL_RETURN))
        return bool(CALL.search(around[:7])) or around[7:] == SIGNAL_RETURN

    @contextmanager
    def stopping_after(self, seconds: float) -> Iterator[None]:
        timer = threading.Timer(seconds, os.kill, (self.pid, signal.SIGSTOP))
        # gdb's own thread must get every signal.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        timer.start()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        try:
            yield
        finally:
            timer.cancel()

    def run_to_return(self, reach: int = SCANNED_BYTES) -> bool:
        """Breaks at each return address on the stack, until one is reached by popping its slot."""
        start, top = register("pc"), register("sp")
        if (start, top) in self.stuck:
            return False
        slots = self.slots(top, reach)
        addresses = filter(self.is_return_address, set(slots.values()))
        points = [gdb.Breakpoint(f"*{address:#x}", internal=True) for address in addresses]
        returned, deadline = False, time.monotonic() + RETURN_SECONDS
        while not returned and (left := deadline - time.monotonic()) > 0:
            with self.stopping_after(left):
                gdb.execute("continue")
            returned = slots.get(register("sp") - 8) == register("pc")
        for point in points:
            point.delete()
        if not returned:
            self.stuck.add((start, top))
        return returned

    def backtrace(self) -> list[int] | None:
        """gdb's callers, if they are sound."""
        stack: list[int] = []
        frame, interrupted, top = gdb.newest_frame(), True, 0
        with suppress(gdb.error):
            while frame and len(stack) < MOST_FRAMES:
                if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
                    if not interrupted and not self.is_return_address(frame.pc()):
                        break
                    stack.append(frame.pc())
                    if is_entry(locate(self.code, frame.pc())):
                        return stack[1:]
                    interrupted = frame.type() == gdb.SIGTRAMP_FRAME
                    top = int(frame.read_register("sp"))
                frame = frame.older()
        # musl's start routines have no tables and never return, but only one caller lies above.
        above = filter(self.is_return_address, self.slots(top, 256).values())
        caller = next(above, 0)
        return [*stack[1:], caller] if is_entry(locate(self.code, caller)) else None

    def go_stack(self, stack: list[int]) -> bool:
        """After one return, frame pointers lead on. Other goroutines' stacks lie close above."""
        reach = register("rbp") + 16 - register("sp")
        if not self.run_to_return(reach if 0 < reach < SCANNED_BYTES else 8):
            return False
        record, caller = register("rbp"), register("pc")
        while len(stack) < MOST_FRAMES:
            stack.append(caller)
            place, words = locate(self.code, caller), self.read(record, 16)
            if GO_ENDS.fullmatch(function(place)):
                break
            if is_entry(place):
                return True
            if len(words) < 16:
                break
            if GO_FRAMELESS.fullmatch(function(place)):
                stack.append(ANY_CALLER)
            record, caller = struct.unpack("QQ", words)
        return False

    def finish(self, stack: list[int]) -> bool:
        """Adds the selected thread's callers to stack, and tells whether those are all."""
        place = locate(self.code, stack[0])
        if place and place.binary.is_go:
            return self.go_stack(stack)
        while (callers := self.backtrace()) is None:
            if len(stack) > MOST_RETURNS or not self.run_to_return():
                return False
            stack.append(register("pc"))
        stack += callers
        return True

    def stop(self) -> Iterator[dict[str, object]]:
        gdb.execute("set scheduler-locking off")
        gdb.execute("handle SIGURG pass")
        with self.stopping_after(random.uniform(0.005, 0.03)):
            gdb.execute("continue")
        gdb.execute("set scheduler-locking on")
        gdb.execute("handle SIGURG nopass")  # Go would move the thread to another goroutine.
        self.read_mappings()
        for thread in gdb.selected_inferior().threads():
            thread.switch()
            stack, moment = [register("pc")], time.monotonic()
            whole = self.finish(stack)
            yield {"thread": thread.ptid[1], "time": moment, "stack": stack, "whole": whole}


def main(pids: list[int], stops: int, path: str) -> None:
    for setting in ("backtrace past-main", "backtrace past-entry"):
        gdb.execute(f"set {setting} on")
    gdb.execute("handle all nostop noprint pass")
    gdb.execute("handle SIGSTOP stop nopass")
    with open(path, "w") as output:
        for pid in pids:
            process = Process(pid)
            for _ in range(stops // len(pids)):
                output.writelines(json.dumps(truth) + "\n" for truth in process.stop())
            gdb.execute("detach")
