"""Events: their attrs and their descriptors."""

import io
import struct
import sys

from .. import _native
from .._errors import InvalidError, NotFoundError, log
from .._model import event_from_library
from ._constants import (
    COUNT_HW_CPU_CYCLES,
    SAMPLE_PERIOD,
    SAMPLE_RAW,
    SAMPLE_TID,
    TYPE_HARDWARE,
    TYPE_TRACEPOINT,
)
from ._maps import cpu_map, thread_map
from ._records import SAMPLE_IDENTIFIER, Layout

# struct perf_event_attr, up to bp_len.
ATTR = struct.Struct("=IIQQQQQIIQQ")
INHERIT_BIT = 1


def tracepoint(sys: str, name: str) -> int:
    """The `config` of a tracepoint. It is -1, with a warning, if there is no such tracepoint."""
    try:
        return _native.tracepoint_id(sys, name)
    except NotFoundError as error:
        log(f"{error.message}; {error.advice}", True)
        return -1


def flag_word(bits: dict[int, int]) -> int:
    """A big-endian compiler lays out bit fields from the top."""
    return sum(1 << (i if sys.byteorder == "little" else 63 - i) for i, on in bits.items() if on)


class evsel:
    """An event. The arguments are the members of its attr, as in perf_event_open(2).

    `freq` is on by default, and makes a frequency of `sample_period` too.
    """

    def __init__(
        self,
        type: int = TYPE_HARDWARE,
        config: int = COUNT_HW_CPU_CYCLES,
        sample_freq: int = 0,
        sample_period: int = 0,
        sample_type: int = SAMPLE_PERIOD | SAMPLE_TID,
        read_format: int = 0,
        disabled: int = 0,
        inherit: int = 0,
        pinned: int = 0,
        exclusive: int = 0,
        exclude_user: int = 0,
        exclude_kernel: int = 0,
        exclude_hv: int = 0,
        exclude_idle: int = 0,
        mmap: int = 0,
        context_switch: int = 0,
        comm: int = 0,
        freq: int = 1,
        inherit_stat: int = 0,
        enable_on_exec: int = 0,
        task: int = 0,
        watermark: int = 0,
        precise_ip: int = 0,
        mmap_data: int = 0,
        sample_id_all: int = 1,
        wakeup_events: int = 0,
        bp_type: int = 0,
        bp_addr: int = 0,
        bp_len: int = 0,
    ) -> None:
        if sample_freq and sample_period:
            raise InvalidError("an event has both `sample_freq` and `sample_period`", "give one")
        if precise_ip not in range(4):
            raise InvalidError(f"`precise_ip` cannot be {precise_ip}", "give 0 to 3")
        if type == TYPE_TRACEPOINT and config == -1:
            raise NotFoundError("the event's tracepoint does not exist", "check its name")
        from_bit_0 = (
            *(disabled, inherit, pinned, exclusive, exclude_user, exclude_kernel, exclude_hv),
            *(exclude_idle, mmap, comm, freq, inherit_stat, enable_on_exec, task, watermark),
            *(precise_ip & 1, precise_ip & 2, mmap_data, sample_id_all),
        )
        self._flags = {**dict(enumerate(from_bit_0)), 26: context_switch}
        rate = sample_freq or sample_period
        # The identifier tells a ring's events apart, whatever else their samples hold.
        self._head = (type, ATTR.size, config, rate, sample_type | SAMPLE_IDENTIFIER, read_format)
        self._tail = (wakeup_events, bp_type, bp_addr, bp_len)
        self._attr()
        self._layout = Layout(sample_type, read_format, bool(sample_id_all), rate)
        self._tracepoint = config if type == TYPE_TRACEPOINT and sample_type & SAMPLE_RAW else None
        self._descriptors: dict[tuple[int, int], io.FileIO] = {}  # by CPU and thread

    def _attr(self) -> bytes:
        try:
            return ATTR.pack(*self._head, flag_word(self._flags), *self._tail)
        except struct.error as error:
            raise InvalidError(
                f"an argument does not fit the event's attr: {error}", "give integers from 0 up"
            ) from None

    def __del__(self) -> None:
        self._close()

    def _close(self) -> None:
        for descriptor in self.__dict__.get("_descriptors", {}).values():
            descriptor.close()
        self._descriptors = {}

    def _open(self, cpus: cpu_map, threads: thread_map) -> None:
        self._close()
        attr = self._attr()
        try:
            for cpu in cpus:
                for tid in threads:
                    self._descriptors[cpu, tid] = io.FileIO(_native.open_descriptor(attr, tid, cpu))
        except BaseException:
            self._close()
            raise
        if self._tracepoint is not None and not self._layout.event:
            described = _native.tracepoint_schema(self._tracepoint)
            self._layout.event = event_from_library("", described)

    def open(
        self, cpus: cpu_map | None = None, threads: thread_map | None = None, *, inherit: int = 0
    ) -> None:
        """Opens a descriptor for each CPU and thread. `inherit` replaces the event's own."""
        self._flags[INHERIT_BIT] = inherit
        self._open(
            cpu_map("") if cpus is None else cpus, thread_map() if threads is None else threads
        )
