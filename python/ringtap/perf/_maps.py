"""The CPUs and threads that an event watches. -1 stands for any."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._errors import InvalidError, NotFoundError


class NumberMap:
    def __init__(self, numbers: Iterable[int]) -> None:
        self._numbers = sorted(set(numbers))

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: int) -> int:
        return self._numbers[index]

    def __iter__(self) -> Iterator[int]:
        return iter(self._numbers)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._numbers}>"


def parse_cpus(text: str) -> Iterator[int]:
    for part in text.split(","):
        ends = re.fullmatch(r"(\d{1,5})(?:-(\d{1,5}))?", part.strip())
        cpus = range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else ()
        if not cpus:
            raise InvalidError(f"{text!r} is not a list of CPUs", "write it as 0,2-3")
        yield from cpus


class cpu_map(NumberMap):
    """From a list such as "0,2-3". By default it has the CPUs that are online, and "" is any."""

    def __init__(self, cpustr: str | None = None) -> None:
        if cpustr is None:
            cpustr = Path("/sys/devices/system/cpu/online").read_text()
        super().__init__(parse_cpus(cpustr) if cpustr else [-1])


def threads_of_process(pid: int) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")]
    except (FileNotFoundError, ProcessLookupError):
        raise NotFoundError(
            f"there is no process {pid}", "it may have exited: check with ps"
        ) from None


def threads_of_user(uid: int) -> Iterator[int]:
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if os.stat(f"/proc/{name}").st_uid == uid:
                yield from threads_of_process(int(name))


class thread_map(NumberMap):
    """The threads that process `pid` has now, or thread `tid`, or those of user `uid`, or any."""

    def __init__(self, pid: int = -1, tid: int = -1, uid: int = -1) -> None:
        if pid != -1:
            super().__init__(threads_of_process(pid))
        elif tid == -1 and uid != -1:
            super().__init__(threads_of_user(uid))
        else:
            super().__init__([tid])
