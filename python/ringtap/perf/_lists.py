"""Lists of events, and the rings that they share."""

import fcntl
import io
import select
import struct
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from .. import _native
from .._errors import InvalidError, UnsupportedError
from ._events import evsel
from ._maps import cpu_map, thread_map
from ._records import Layout, Record, decode, identifier

# PERF_EVENT_IOC_SET_OUTPUT and PERF_EVENT_IOC_ID, as x86 and Arm encode them.
SET_OUTPUT = 0x2405
GET_ID = 0x80002407 | struct.calcsize("P") << 16


@dataclass
class Ring:
    cpu: int
    owner: io.FileIO
    handle: "_native.Ring"
    unread: deque[bytes] = field(default_factory=deque)


class evlist:
    """Events that watch the same CPUs and threads."""

    def __init__(self, cpus: cpu_map, threads: thread_map) -> None:
        if not isinstance(cpus, cpu_map) or not isinstance(threads, thread_map):
            raise TypeError("an evlist takes a cpu_map and a thread_map")
        self._cpus, self._threads = cpus, threads
        self._events: list[evsel] = []
        self._rings: dict[int, list[Ring]] = {}  # by CPU; CPU -1 has one for each thread
        self._layouts: dict[int, Layout] = {}  # by the kernel's id of a descriptor
        self._polled: list[io.FileIO] = []

    def __len__(self) -> int:
        return len(self._events)

    def __getitem__(self, index: int) -> evsel:
        return self._events[index]

    def __iter__(self) -> Iterator[evsel]:
        return iter(self._events)

    def add(self, event: evsel) -> int:
        """Returns the new number of events."""
        if not isinstance(event, evsel):
            raise TypeError(f"an evlist holds evsel objects, not {event!r}")
        if self._events and event._layout.has_trailer != self._events[0]._layout.has_trailer:
            raise InvalidError("the list's events differ in `sample_id_all`", "give all the same")
        self._events.append(event)
        return len(self._events)

    def open(self) -> None:
        """Opens every event on the list's CPUs and threads. Any earlier rings are given up."""
        self._rings, self._polled = {}, []
        for event in self._events:
            event._open(self._cpus, self._threads)

    def mmap(self, pages: int = 128, overwrite: bool = False) -> None:
        """Maps a ring of `pages`, a power of two, for each CPU, or on CPU -1 for each thread."""
        if overwrite:
            raise UnsupportedError("an evlist's rings do not overwrite", "leave out `overwrite`")
        if self._rings:
            raise InvalidError("the list is mapped already", "call mmap() once after open()")
        if not self._events or not all(event._descriptors for event in self._events):
            raise InvalidError("the list's events are not open", "call add() and open() first")
        if pages < 1:
            raise InvalidError(f"a ring cannot have {pages} pages", "give a power of two")
        rings: dict[tuple[int, int], Ring] = {}
        polled = []
        for event in self._events:
            for (cpu, tid), descriptor in event._descriptors.items():
                place = cpu, tid if cpu == -1 else -1
                if place in rings:
                    fcntl.ioctl(descriptor, SET_OUTPUT, rings[place].owner.fileno())
                else:
                    rings[place] = Ring(
                        cpu, descriptor, _native.map_ring(descriptor.fileno(), pages)
                    )
                (number,) = struct.unpack("Q", fcntl.ioctl(descriptor, GET_ID, bytes(8)))
                self._layouts[number] = event._layout
                polled.append(descriptor)
        self._polled = polled
        for ring in rings.values():
            self._rings.setdefault(ring.cpu, []).append(ring)

    def get_pollfd(self) -> list[io.FileIO]:
        """The files to wait for, in a loop of the caller's own. They stay the list's."""
        return list(self._polled)

    def poll(self, timeout: int = -1) -> int:
        """Waits for up to that many milliseconds. Returns how many descriptors are ready."""
        self._check_mapped()
        behind = sum(bool(ring.unread) for rings in self._rings.values() for ring in rings)
        poller = select.poll()
        for descriptor in self._polled:
            poller.register(descriptor, select.POLLIN)
        return len(poller.poll(0 if behind else timeout)) or behind

    def read_on_cpu(self, cpu: int) -> Record | None:
        """The oldest record of that CPU's ring that has not been read, or None."""
        self._check_mapped()
        if cpu not in self._rings:
            raise InvalidError(
                f"the list has no ring for CPU {cpu}", f"choose from {list(self._rings)}"
            )
        first = self._events[0]._layout
        for ring in self._rings[cpu]:
            if not ring.unread:
                ring.unread.extend(_native.drain_ring(ring.handle))
            while ring.unread:
                data = ring.unread.popleft()
                layout = self._layouts.get(identifier(data, first.has_trailer), first)
                if record := decode(data, layout):
                    return record
        return None

    def _check_mapped(self) -> None:
        if not self._rings:
            raise InvalidError("the list has no rings", "call open() and mmap() first")
