"""Profilers that stay attached to one process, and are switched on and off from outside.

Each is switched through its own perf_event descriptors, so all are treated alike and need no
command for it. None of them does any work while its events are off.
"""

import contextlib
import ctypes
import fcntl
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from bench import runner

ENABLE, DISABLE, PIDFD_GETFD = 0x2400, 0x2401, 438
SETTLING_SECONDS = 1


class Switch:
    def __init__(self, pid: int) -> None:
        """Copies the events that a process has open."""
        process, links = os.pidfd_open(pid), Path(f"/proc/{pid}/fd").iterdir()
        numbers = [int(link.name) for link in links if "perf_event" in os.readlink(link)]
        self.events = [ctypes.CDLL(None).syscall(PIDFD_GETFD, process, fd, 0) for fd in numbers]
        os.close(process)
        if not self.events or min(self.events) < 0:
            raise runner.BenchError(f"cannot get at the events of process {pid}")

    def turn(self, on: bool) -> None:
        for event in self.events:
            fcntl.ioctl(event, ENABLE if on else DISABLE, 0)

    def count(self) -> int:
        """Of cycles or nanoseconds, while it was on."""
        return sum(int.from_bytes(os.read(event, 64)[:8], "little") for event in self.events)


def profilers(pid: int, with_peers: bool) -> dict[str, runner.Command]:
    target = ("-p", str(pid))
    found: dict[str, runner.Command] = {
        "floor, no stack": [runner.FLOOR, "-w", "0", *target],
        "floor, 8 KB": [runner.FLOOR, "-w", "8192", *target],
        "floor": [runner.FLOOR, *target],
        "ringtap": [runner.RINGTAP, "record", "-o", runner.OUTPUT, *target],
    }
    if with_peers and runner.installed("samply"):
        found["samply"] = [
            *["samply", "record", "--save-only", "--rate", "4000", "-o", "samply"],
            *target,
        ]
    return found


@contextlib.contextmanager
def attached(pid: int, folder: Path, with_peers: bool) -> Iterator[dict[str, Switch]]:
    """The profilers are on at first."""
    with contextlib.ExitStack() as stack:
        processes = {}
        for name, command in profilers(pid, with_peers).items():
            errors = stack.enter_context((folder / f"{name}.log").open("w"))
            process = subprocess.Popen(command, cwd=folder, stdout=errors, stderr=errors)
            processes[name] = stack.enter_context(process)
            stack.callback(process.send_signal, signal.SIGINT)
        time.sleep(SETTLING_SECONDS)
        switches = {name: Switch(process.pid) for name, process in processes.items()}
        for switch in switches.values():
            for event in switch.events:
                stack.callback(os.close, event)
        yield switches
