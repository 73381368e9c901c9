"""Recording a command or a block. A thread of its own drains the rings, without the GIL."""

import contextlib
import functools
import operator
import os
import signal
import socket
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, overload

from . import _native
from ._errors import InvalidError, NotFoundError, choose
from ._query import Names, listed
from ._recording import Recording, StrPath

CallGraph = Literal["none", "dwarf", "fp"]
# _native.record(), with all its arguments but `tids` and `channel`.
Job = Callable[..., None]

PID = struct.Struct("i")
REFUSED = -1
# By enum ringtap_call_graph.
CALL_GRAPHS = {"none": 1, "dwarf": 2, "fp": 3}


def other_threads() -> set[str]:
    return set(os.listdir("/proc/self/task")) - {str(threading.get_native_id())}


def record_other_threads(job: Job) -> None:
    """Leaves out this thread and the writer that it starts, whose work would feed the rings."""
    while True:
        threads = other_threads()
        try:
            return job(tids=",".join(threads))
        except NotFoundError as error:
            if not any(error.message.endswith(f" {tid}") for tid in threads - other_threads()):
                raise


class Run:
    """A job on its own thread, which goes on until the with block ends.

    The two threads talk through a socket, so the job never needs the GIL to go on.
    """

    def __init__(self, job: Job, of_this_process: bool) -> None:
        self._ours, self._theirs = socket.socketpair()
        self._ours.setblocking(True)
        self._job = functools.partial(job, channel=self._theirs.fileno())
        self._of_this_process = of_this_process
        self._error: BaseException | None = None
        self._owner = os.getpid()
        self._thread = threading.Thread(target=self._run, name="ringtap", daemon=True)

    def _run(self) -> None:
        try:
            if self._of_this_process:
                record_other_threads(self._job)
            else:
                self._job(tids=None)
        except BaseException as error:
            self._error = error
            self._theirs.send(PID.pack(REFUSED))

    def wait_for_start(self) -> int:
        """The pid of the command, 0 without one, or REFUSED."""
        return int(PID.unpack(self._ours.recv(PID.size, socket.MSG_PEEK))[0])

    def is_ours(self) -> bool:
        """False in a child that was forked meanwhile: that has the socket, but not the thread."""
        return os.getpid() == self._owner

    def __enter__(self) -> "Run":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self.is_ours():
            self._ours.send(b"\0")
            self._thread.join()
        self._ours.close()
        self._theirs.close()
        if self._error and self.is_ours():
            raise self._error


def record_command(job: Job, recording: Recording) -> Recording:
    with Run(job, of_this_process=False) as run:
        try:
            if (pid := run.wait_for_start()) != REFUSED:
                recording.returncode = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        except ChildProcessError:
            pass  # With SIGCHLD ignored, the wait lasts as long and gives no status.
        except BaseException:
            if (pid := run.wait_for_start()) != REFUSED:
                with contextlib.suppress(ProcessLookupError, ChildProcessError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)
            raise
    return recording._open()


@contextlib.contextmanager
def record_block(job: Job, recording: Recording, of_this_process: bool) -> Iterator[Recording]:
    run, has_begun = Run(job, of_this_process), False
    try:
        with run:
            if has_begun := run.wait_for_start() != REFUSED:
                yield recording
    finally:
        if has_begun and run.is_ours():
            recording._open()


def count(name: str, value: int | None) -> int:
    """The library takes 0 for its default."""
    if value is not None and not 0 < operator.index(value) < 2**63:
        raise InvalidError(
            f"`{name}` cannot be {value}", "give a number from 1 up, or leave it out"
        )
    return value or 0


def words_of(command: Sequence[StrPath]) -> tuple[bytes, ...]:
    if isinstance(command, str | bytes | os.PathLike) or not command:
        raise InvalidError(
            f"{command!r} is no command", "give a list of words, such as ['make', '-j4']"
        )
    return tuple(map(os.fsencode, command))


def check_destination(path: str) -> None:
    if path == "-" or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))):
        raise InvalidError(f"a recording cannot be read back from {path}", "give `path` a file")


@overload
def record(
    command: Sequence[StrPath],
    *,
    path: StrPath = ...,
    events: Names | None = ...,
    frequency: int | None = ...,
    period: int | None = ...,
    call_graph: CallGraph | None = ...,
    off_cpu: bool = ...,
    user_only: bool = ...,
    ring_pages: int | None = ...,
    compression_level: int = ...,
) -> Recording: ...


@overload
def record(
    *,
    pids: int | Sequence[int] | None = ...,
    path: StrPath = ...,
    events: Names | None = ...,
    frequency: int | None = ...,
    period: int | None = ...,
    call_graph: CallGraph | None = ...,
    off_cpu: bool = ...,
    user_only: bool = ...,
    ring_pages: int | None = ...,
    compression_level: int = ...,
) -> contextlib.AbstractContextManager[Recording]: ...


def record(
    command: Sequence[StrPath] | None = None,
    *,
    pids: int | Sequence[int] | None = None,
    path: StrPath = "perf.data",
    events: Names | None = None,
    frequency: int | None = None,
    period: int | None = None,
    call_graph: CallGraph | None = None,
    off_cpu: bool = False,
    user_only: bool = False,
    ring_pages: int | None = None,
    compression_level: int = 0,
) -> contextlib.AbstractContextManager[Recording]:
    """Records into `path`, whose earlier file becomes PATH.old.

    With a command, it runs that and all that it starts to its end, and returns the Recording.
    Without, it returns a context manager. That records this process, or `pids`, for the length of
    its block, after which its Recording can be read.

    `events` are in perf's syntax. The other options are the flags of `ringtap record`.
    """
    recording = Recording(path)
    check_destination(recording.path)
    processes = [pids] if isinstance(pids, int) else pids
    job = functools.partial(
        _native.record,
        path=os.fsencode(recording.path),
        command=() if command is None else words_of(command),
        pids=None if processes is None else ",".join(map(str, processes)),
        events=None if events is None else ",".join(listed(events)),
        frequency=count("frequency", frequency),
        period=count("period", period),
        call_graph=0 if call_graph is None else choose("call graph", call_graph, CALL_GRAPHS),
        off_cpu=off_cpu,
        user_only=user_only,
        ring_pages=count("ring_pages", ring_pages),
        compression_level=compression_level,
    )
    if command is not None:
        return record_command(job, recording)
    return record_block(job, recording, of_this_process=pids is None)
