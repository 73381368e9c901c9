"""Recording a command or a block. A thread of its own drains the rings, without the GIL."""

import contextlib
import functools
import operator
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Literal, overload

from . import _native
from ._errors import InvalidError, NotFoundError, choose
from ._query import Names, listed
from ._recording import Recording, StrPath

CallGraph = Literal["none", "dwarf", "fp"]
# _native.record(), with all its arguments but `tids`, `stop` and `announce`.
Job = Callable[..., None]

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


@contextlib.contextmanager
def running(job: Job, of_this_process: bool) -> Iterator[Future[int]]:
    """Records until the block ends. The future is done once it has begun, with a command's pid."""
    began: Future[int] = Future()
    ended: Future[None] = Future()
    owner = os.getpid()
    stopped, stop = os.pipe()
    job = functools.partial(job, stop=stopped, announce=began.set_result)

    def run() -> None:
        try:
            if of_this_process:
                record_other_threads(job)
            else:
                job(tids=None)
        except BaseException as error:
            if not began.done():
                began.set_exception(error)
            ended.set_exception(error)
        else:
            ended.set_result(None)

    thread = threading.Thread(target=run, name="ringtap", daemon=True)
    thread.start()
    try:
        yield began
    finally:
        # A child that was forked in the block shares the pipe, and lacks the thread.
        if os.getpid() == owner:
            os.write(stop, b"\0")
            thread.join()
        os.close(stop)
        os.close(stopped)
    if os.getpid() == owner:
        ended.result()


def record_command(job: Job, recording: Recording) -> Recording:
    with running(job, of_this_process=False) as began:
        try:
            recording.returncode = os.waitstatus_to_exitcode(os.waitpid(began.result(), 0)[1])
        except ChildProcessError:
            pass  # With SIGCHLD ignored, the wait lasts as long and gives no status.
        except BaseException:
            if began.exception() is None:
                with contextlib.suppress(ProcessLookupError, ChildProcessError):
                    os.kill(began.result(), signal.SIGKILL)
                    os.waitpid(began.result(), 0)
            raise
    return recording._open()


@contextlib.contextmanager
def record_block(job: Job, recording: Recording, of_this_process: bool) -> Iterator[Recording]:
    owner, has_begun = os.getpid(), False
    try:
        with running(job, of_this_process) as began:
            began.result()
            has_begun = True
            yield recording
    finally:
        if has_begun and os.getpid() == owner:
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
