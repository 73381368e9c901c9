"""ringtap.perf, alone and beside the module of Debian's linux-perf, which watches the same work."""

import mmap
import os
import select
import threading
from pathlib import Path

import perf as theirs
import pytest

import ringtap
from ringtap import perf

EVERYTHING = sum(
    getattr(perf, f"SAMPLE_{name}")
    for name in ("IP", "TID", "TIME", "ADDR", "CPU", "PERIOD", "CALLCHAIN", "RAW")
)


def traced(module, name, sample_type=perf.SAMPLE_TID | perf.SAMPLE_RAW, **options):
    config = module.tracepoint(*name.split(":"))
    counting = {"freq": 0, "sample_period": 1, "wakeup_events": 1, "sample_type": sample_type}
    return module.evsel(type=module.TYPE_TRACEPOINT, config=config, **counting, **options)


def watch(module, *events, cpus=None, pages=16):
    cpus = cpus or module.cpu_map("")
    events_list = module.evlist(cpus, module.thread_map(tid=threading.get_native_id()))
    for event in events:
        events_list.add(event)
    events_list.open()
    events_list.mmap(pages=pages)
    return events_list


def drain(events, cpus=(-1,)):
    return [event for cpu in cpus for event in iter(lambda c=cpu: events.read_on_cpu(c), None)]


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_every_name_of_perfs_is_there():
    for name in public(theirs):
        value = getattr(theirs, name)
        assert getattr(perf, name) == value if isinstance(value, int) else hasattr(perf, name)
    for name in ("evsel", "evlist"):
        assert public(getattr(perf, name)) == public(getattr(theirs, name))


def test_maps_and_tracepoints_are_perfs(caplog):
    for arguments in ((), ("",), ("3,0-1",)):
        assert list(perf.cpu_map(*arguments)) == list(theirs.cpu_map(*arguments))
    for options in ({}, {"tid": 5}, {"pid": os.getpid()}):
        assert list(perf.thread_map(**options)) == sorted(theirs.thread_map(**options))
    assert os.getpid() in perf.thread_map(uid=os.getuid())
    assert os.getpid() not in perf.thread_map(uid=os.getuid() + 1)
    for name in ("sched_switch", "sched_swich"):
        assert perf.tracepoint("sched", name) == theirs.tracepoint("sched", name)
    assert "sched:sched_switch" in caplog.text


@pytest.mark.parametrize(
    ("name", "sample_type", "fields"),
    [
        ("task:task_rename", EVERYTHING, ("oldcomm", "newcomm", "oom_score_adj", "common_pid")),
        ("raw_syscalls:sys_enter", perf.SAMPLE_RAW, ("id", "args")),
    ],
)
def test_records_are_perfs(name, sample_type, fields):
    def work():
        os.sched_yield()
        Path("/proc/thread-self/comm").write_text("renamed")
        mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_EXEC).close()
        thread = threading.Thread(target=int)
        thread.start()
        thread.join()

    def described(record, like):
        """Each event takes the time for itself, and perf's `misc` also holds the size."""
        names = public(like) - {"time", "misc"} - ({"sample_time"} if sample_type & 4 else set())
        names |= set(fields) if like.type == perf.RECORD_SAMPLE else set()
        values = {name: getattr(record, name) for name in names}
        # perf gives bytes for a text if the kernel has left something behind its end.
        for name in {"oldcomm", "newcomm"} & names if record is like else ():
            if isinstance(values[name], bytearray):
                values[name] = values[name].partition(b"\0")[0].decode()
        return repr(record).split("time:")[0], values

    def during_work(records):
        """Each list also sees system calls that open the other, or that come after the work."""
        marks = [i for i, r in enumerate(records) if r.type == perf.RECORD_COMM]
        return records[marks[0] : marks[-1] + 1]

    cpus, sideband = perf.cpu_map(), {"mmap": 1, "comm": 1, "task": 1}
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    lists = [
        watch(module, traced(module, name, sample_type, **sideband), cpus=module.cpu_map())
        for module in (perf, theirs)
    ]
    work()
    work()
    ours, expected = (during_work(drain(events, cpus)) for events in lists)
    os.sched_setaffinity(0, allowed)

    kinds = {perf.sample_event, perf.comm_event, perf.mmap_event, perf.task_event}
    assert set(map(type, ours)) == kinds
    assert [described(a, b) for a, b in zip(ours, expected, strict=True)] == [
        described(record, record) for record in expected
    ]


def test_a_subclass_that_is_opened_before_it_is_added_sees_switches():
    class switches(perf.evsel):
        def __init__(self):
            dummy = {"type": perf.TYPE_SOFTWARE, "config": perf.COUNT_SW_DUMMY}
            perf.evsel.__init__(self, **dummy, freq=0, context_switch=1)

    cpus, threads, event = perf.cpu_map(), perf.thread_map(os.getpid()), switches()
    event.open(cpus=cpus, threads=threads)
    events = perf.evlist(cpus, threads)
    assert (events.add(event), len(events), events[0]) == (1, 1, event)
    events.mmap()
    while not (records := [r for r in drain(events, cpus) if r.sample_tid == os.getpid()]):
        events.poll(timeout=1)
    assert isinstance(records[0], perf.switch_event)
    assert repr(records[0]).startswith(f"{{ type: context_switch, next_prev_pid: {os.getpid()},")


def test_events_of_different_layouts_share_a_ring():
    counted = perf.SAMPLE_READ | perf.SAMPLE_ID | perf.SAMPLE_RAW
    events = watch(
        perf,
        traced(perf, "syscalls:sys_enter_umask", counted, read_format=15),
        traced(perf, "syscalls:sys_exit_getppid"),
    )
    os.umask(os.umask(0o27))
    parent = os.getppid()
    first, _, last = drain(events)
    assert (first.mask, first.sample_pid) == (0o27, -1)
    assert (last.ret, last.sample_pid) == (parent, os.getpid())
    assert not hasattr(last, "mask")


def test_poll_waits_without_the_gil_and_knows_of_unread_records():
    events = watch(perf, traced(perf, "syscalls:sys_enter_getppid", inherit=1), cpus=perf.cpu_map())
    assert events.poll(timeout=0) == 0
    timer = threading.Timer(0.02, os.getppid)
    timer.start()
    assert events.poll(timeout=-1) > 0
    assert [e.sample_tid for e in drain(events, perf.cpu_map())] == [timer.native_id]
    timer.join()

    events = watch(perf, traced(perf, "syscalls:sys_enter_getppid"))
    assert os.getppid() == os.getppid()
    assert select.select(events.get_pollfd(), [], [], 100)[0]
    assert events.read_on_cpu(-1)
    assert events.poll(timeout=-1) == 1


def test_samples_that_do_not_fit_are_counted():
    events = watch(perf, traced(perf, "syscalls:sys_enter_getppid"), pages=1)
    for _ in range(5000):
        os.getppid()
    kept = drain(events)
    os.getppid()
    lost, _ = drain(events)
    assert isinstance(lost, perf.lost_event)
    assert len(kept) + lost.lost == 5000


def dummy(**options):
    return perf.evsel(type=perf.TYPE_SOFTWARE, config=perf.COUNT_SW_DUMMY, **options)


def own_list():
    return perf.evlist(perf.cpu_map(), perf.thread_map(os.getpid()))


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: perf.cpu_map("2-1"), "write it as 0,2-3"),
        (lambda: perf.thread_map(2**30), "there is no process"),
        (lambda: perf.tracepoint("sched", "*"), "name one"),
        (lambda: traced(perf, "sched:absent"), "does not exist"),
        (lambda: dummy(sample_freq=1, sample_period=1), "give one"),
        (lambda: dummy(sample_period=-1), "does not fit"),
        (lambda: watch(perf, dummy(sample_freq=2**40)), "perf_event_max_sample_rate"),
        (lambda: watch(perf, dummy(), pages=3), "power of two"),
        (lambda: watch(perf, dummy(), dummy(sample_id_all=0)), "differ in `sample_id_all`"),
        (lambda: watch(perf, dummy()).read_on_cpu(0), "no ring for CPU 0"),
        (lambda: watch(perf, dummy()).mmap(), "mapped already"),
        (lambda: own_list().mmap(), "not open"),
        (lambda: own_list().mmap(overwrite=True), "do not overwrite"),
        (lambda: own_list().poll(), "no rings"),
    ],
)
def test_a_refusal_is_explained(ask, words):
    with pytest.raises(ringtap.Error, match=words):
        ask()
