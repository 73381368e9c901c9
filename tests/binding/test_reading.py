"""Samples, columns, tables and exports, beside the command's and of files whose answer is known."""

import gzip
import os
import pickle
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
import numpy
import pytest
from synthetic import CPU, IDENTIFIER, IP, PERIOD, PID, TID, TIME, USER, Event, Writer
from traced import Trace

import ringtap
from ringtap import Query

FIELDS = IDENTIFIER | IP | TID | TIME | CPU | PERIOD


def made(count, names=("ticks",)):
    """Sample `i` has time i + 1 and period i, in a thread named tN, where N is i // 10."""
    writer = Writer([Event(name, FIELDS, ids=(i + 1,)) for i, name in enumerate(names)])
    records = [
        (b"" if i % 10 else writer.comm(f"t{i // 10}", time=i + 1))
        + writer.sample(USER, 0x1000 + i % 3, time=i + 1, period=i, event=i % len(names))
        for i in range(count)
    ]
    return writer, b"".join(records)


def opened(count, names=("ticks",)):
    writer, records = made(count, names)
    Path("made.data").write_bytes(writer.file(records))
    return ringtap.open("made.data")


@pytest.fixture(scope="module")
def ledger():
    path = harness.new_folder() / "perf.data"
    return harness.record("--", harness.workload("ledger"), 100, output=path)


@pytest.mark.parametrize("count", [0, 1, 4096, 4097])
def test_each_sample_comes_once(count):
    samples = [(s.event.name, s.time, s.period, s.comm, s.pid, s.cpu) for s in opened(count)]
    assert samples == [("ticks", i + 1, i, f"t{i // 10}", PID, 1) for i in range(count)]


def test_columns_are_buffers_that_outlive_the_recording():
    with opened(5000) as recording:
        columns = recording.columns("time", "period", "tid", "comm", "ip", "is_wait")
    time = numpy.asarray(columns["time"])
    assert time.dtype == numpy.uint64
    assert numpy.shares_memory(time, numpy.asarray(columns["time"]))
    assert time.tolist() == list(range(1, 5001))
    assert columns["period"].tolist() == list(range(5000))
    assert set(columns["tid"]) == {PID}
    assert set(columns["is_wait"]) == {False}
    assert columns["ip"][:4].tolist() == [0x1000, 0x1001, 0x1002, 0x1000]
    assert list(columns["comm"]) == [f"t{i // 10}" for i in range(5000)]
    assert (len(columns["comm"].values), columns["comm"][-1]) == (500, "t499")


def test_columns_grow_over_many_turns():
    writer = Writer([Event(fields=PERIOD)])
    thousand = b"".join(writer.sample(period=i) for i in range(1000))
    Path("perf.data").write_bytes(writer.file(thousand * 600))
    periods = numpy.asarray(ringtap.open().columns("period")["period"])
    assert numpy.array_equal(periods, numpy.tile(numpy.arange(1000), 600))


def test_a_dataframe_merges_labels_that_are_equal():
    frame = opened(30, ("a", "b", "a")).dataframe("event", "period", "stack")
    assert frame.groupby("event").period.sum().to_dict() == {"a": 290, "b": 145}
    assert frame["stack"][0][0].offset == 0x1000
    assert opened(0).dataframe().shape == (0, 7)


@pytest.mark.parametrize(
    ("query", "periods"),
    [
        (Query(time=range(3, 5)), [2, 3]),
        (Query(time=[range(1, 2), range(30, 99)]), [0, 29]),
        (Query(comm=["t0", "t2"], event="b"), [1, 3, 5, 7, 9, 21, 23, 25, 27, 29]),
        (Query(pid=numpy.int32(PID), tid=[1, PID], cpu=range(2), time=range(2)), [0]),
        (Query(pid=range(PID)), []),
        (Query(tid=1), []),
        (Query(cpu=0), []),
    ],
)
def test_a_query_chooses_samples(query, periods):
    recording = opened(30, ("a", "b"))
    assert [sample.period for sample in recording.samples(query)] == periods
    assert recording.columns("period", query=query)["period"].tolist() == periods


def test_a_clause_that_matches_nothing_is_logged(caplog):
    assert opened(20).table(query=Query(comm="other")).rows == []
    assert caplog.messages == ["the query's `comm` matches no sample; the samples have t0, t1"]


def test_tables_sum_by_their_keys():
    a, b = opened(20, ("a", "b")).tables(["comm", "pid"])
    assert (a.event, a.cost, b.event, b.cost) == ("a", (10, 90), "b", (10, 100))
    rows = [(r.comm, r.pid, r.tid, r.function, r.self_cost, r.self_percent) for r in b.rows]
    assert rows == [("t1", PID, None, None, (5, 75), 75), ("t0", PID, None, None, (5, 25), 25)]
    (row,) = opened(20).table(["tid", "cpu"]).rows
    assert (row.tid, row.cpu, row.comm, row.total_cost) == (PID, 1, None, (20, 190))


@pytest.mark.parametrize(
    ("clauses", "flags"),
    [
        ({}, ()),
        ({"focus": "checksum"}, ("--focus", "checksum")),
        ({"ignore": "checksum"}, ("--ignore", "checksum")),
        ({"fold": "std::"}, ("--fold", "std::")),
        ({"binary": "ledger"}, ("--dsos", "ledger")),
    ],
)
def test_samples_and_exports_agree_with_the_command(ledger, clauses, flags):
    recording, query = ringtap.open(ledger.path), Query(**clauses)
    recording.export("ours.folded", query=query)
    assert Path("ours.folded").read_text() == ledger.read("export", *flags).stdout

    ours = [[frame.function for frame in sample.stack] for sample in recording.samples(query)]
    theirs = ledger.stacks(*flags)
    assert len(ours) == theirs.total() > 0
    for name in ("main", "checksum", "tally"):
        assert sum(name in stack for stack in ours) == theirs.under(name).total()
    assert list(recording.columns("function", query=query)["function"]) == [s[0] for s in ours]


@pytest.mark.parametrize("all_frames", [False, True])
def test_a_table_is_that_of_report(ledger, all_frames):
    flags = ("-s", "sym", "-t", "\t", "-q", "--all-frames" if all_frames else "--own-frames")
    table = ringtap.open(ledger.path).table("function", all_frames=all_frames)
    ours = [f"{r.self_percent:.2f}\t{r.total_percent:.2f}\t{r.function}" for r in table.rows]
    theirs = ledger.read("report", *flags).stdout.replace(" (inlined)", "").splitlines()
    assert ours[:2] == theirs[:2]
    assert (table.measure, table.unit) == ("CPU time", "nanoseconds")


def test_options_choose_what_frames_have(ledger):
    def frames(path=ledger.path, **options):
        return {frame for sample in ringtap.open(path, **options) for frame in sample.stack}

    assert "inlined" in {frame.kind for frame in frames()}
    assert "inlined" not in {frame.kind for frame in frames(inline=False)}
    mains = [frame for frame in frames(source_lines=True) if frame.function == "main"]
    assert any(f.line and (Path(f.file).name, f.binary) == ("ledger.cpp", "ledger") for f in mains)
    assert any(row.line for row in ringtap.open(ledger.path).table("line").rows)
    bare = ledger.without_footer().path
    assert "main" in {frame.function for frame in frames(bare)}
    assert "main" not in {frame.function for frame in frames(bare, symfs=Path())}


def test_the_function_clause_tests_where_a_sample_was_taken(ledger):
    recording = ringtap.open(ledger.path, inline=False)
    name, count = Counter(recording.columns("function")["function"]).most_common(1)[0]
    assert recording.table(query=Query(function=name)).cost.samples == count


def test_an_export_follows_the_ending_of_its_name(ledger):
    recording = ringtap.open(ledger.path)
    for name in ("a.svg", "a.html", "a.pb.gz", "a.json.gz"):
        recording.export(name, title="A heading")
    recording.export("b.svg", "folded")
    assert "A heading" in Path("a.svg").read_text()
    assert Path("a.html").read_text().lower().startswith("<!doctype html>")
    assert b"checksum" in gzip.decompress(Path("a.pb.gz").read_bytes())
    assert gzip.decompress(Path("a.json.gz").read_bytes()).startswith(b"{")
    assert Path("b.svg").read_text().startswith("ledger;")


def test_info_is_that_of_the_command(ledger):
    info, theirs = ringtap.open(ledger.path).info(), ledger.info()
    assert info.samples == sum(event["samples"] for event in theirs["events"]) > 0
    assert info.samples == info.whole + info.joined + info.cut
    assert (info.writer, info.finished) == (f"ringtap {ringtap.__version__}", True)


def test_damage_ends_the_samples_with_a_warning(caplog):
    writer, records = made(20)
    Path("perf.data").write_bytes(writer.file(records[:-8], unfinished=True))
    recording = ringtap.open()
    assert len(list(recording)) == 19
    assert not recording.info().finished
    assert recording.info().warnings[0].startswith("Unfinished: ")
    assert "Unfinished" in caplog.text


def test_threads_read_one_recording_at_once():
    recording = opened(5000)
    with ThreadPoolExecutor(3) as pool:
        sums = pool.map(lambda _: sum(sample.period for sample in recording), range(3))
    assert list(sums) == [sum(range(5000))] * 3


def test_a_pipe_is_waited_for_without_the_gil_and_read_once():
    """The writer needs the GIL for each piece, and the pipe holds only a few of them."""
    writer, records = made(5000)
    data = writer.pipe(records)
    os.mkfifo("pipe")

    def feed():
        with open("pipe", "wb", buffering=0) as pipe:
            for at in range(0, len(data), 4096):
                pipe.write(data[at : at + 4096])

    threading.Thread(target=feed, daemon=True).start()
    recording = ringtap.open("pipe")
    assert recording.table("pid").cost.samples == recording.info().samples == 5000
    with pytest.raises(ringtap.InvalidError, match="can be read only once"):
        recording.columns()


def test_a_signal_ends_a_question_that_would_never_end():
    writer, records = made(1000)
    Path("records").write_bytes(records + writer.record(68))
    Path("start").write_bytes(writer.pipe(b""))
    os.mkfifo("pipe")
    script = "exec >pipe; cat start; while cat records; do :; done"
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    with harness.start("sh", "-c", script), pytest.raises(KeyboardInterrupt):
        recording = ringtap.open("pipe")
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        recording.info()
    signal.signal(signal.SIGVTALRM, before)


def test_a_file_that_was_replaced_or_closed_is_not_read():
    recording = opened(1)
    os.rename("made.data", "older.data")
    with opened(2) as second, pytest.raises(ringtap.InvalidError, match="has been replaced"):
        recording.table()
    with pytest.raises(ringtap.InvalidError, match="has been closed"):
        second.table()


def test_errors_are_the_librarys():
    with pytest.raises(FileNotFoundError) as caught:
        ringtap.open("absent")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.errno) == (ringtap.NotFoundError, 2)
    assert str(error) == f"{error.message}\n{error.advice}"
    assert "ringtap record" in error.advice
    with pytest.raises(ringtap.FormatError, match=r"is not a perf\.data recording"):
        ringtap.open(__file__)


@pytest.mark.parametrize(
    ("ask", "kind", "words"),
    [
        (lambda r: r.columns("tme"), ringtap.NotFoundError, "choose from event, time"),
        (lambda r: r.columns(["time"]), TypeError, "an argument of its own"),
        (lambda r: r.table(), ValueError, "a table for each of a, b"),
        (lambda r: r.table("symbol"), ValueError, "choose from comm"),
        (lambda r: r.table([]), ValueError, "`by` is empty"),
        (lambda r: r.export("a.png"), ValueError, "give `format`"),
        (lambda r: r.export("absent/a.svg"), FileNotFoundError, "absent/a.svg"),
        (lambda r: r.samples("main"), TypeError, "takes a ringtap.Query"),
        (lambda r: r.samples(Query(pid=-1)), ValueError, "`pid` cannot be -1"),
        (lambda r: r.samples(Query(pid="1")), TypeError, "takes integers"),
        (lambda r: r.samples(Query(time=(1, 9))), TypeError, r"range\(start, stop\)"),
        (lambda r: r.samples(Query(comm=[])), ValueError, "`comm` is empty"),
        (lambda r: r.samples(Query(comm=1)), TypeError, "takes text"),
        (lambda r: r.table(query=Query(view="wall")), ringtap.NotFoundError, "`off_cpu`"),
        (lambda r: r.table(query=Query(weight="x")), ringtap.NotFoundError, "only tracepoints"),
    ],
)
def test_a_bad_question_is_explained(ask, kind, words):
    with pytest.raises(kind, match=words):
        ask(opened(4, ("a", "b")))


def test_intervals_are_samples():
    trace = Trace("raw_")
    trace.call(100, 70, 7, 74)
    trace.call(300, 20, 7, 0, -5)
    trace.hit(400, 7, "sys_exit", 0, 1)
    calls, recording = Query(view="syscalls"), ringtap.open(trace.save())
    seen = [
        (s.interval, s.interval_state, s.interval_error, s.period) for s in recording.samples(calls)
    ]
    assert seen == [
        ("fsync", "whole", "", 70),
        ("read", "whole", "EIO", 20),
        ("read", "no_start", "", 0),
    ]
    assert recording.table(query=calls).measure == "time in system calls"
