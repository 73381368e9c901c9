"""The fields of tracepoints as values and as columns."""

import struct

import pytest
from piped import RAW, SAMPLE, TRACEPOINT, pack_event, pack_formats, pack_record, write_pipe

import ringtap
from ringtap import Query

FORMAT = b"""name: things
ID: 7
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;

\tfield:short small;\toffset:2;\tsize:2;\tsigned:1;
\tfield:int pid;\toffset:4;\tsize:4;\tsigned:1;
\tfield:const char * pointer;\toffset:8;\tsize:8;\tsigned:0;
\tfield:char name[4];\toffset:16;\tsize:4;\tsigned:0;
\tfield:__u8 peer[4];\toffset:20;\tsize:4;\tsigned:0;
\tfield:int pair[2];\toffset:24;\tsize:8;\tsigned:1;
\tfield:__data_loc char[] path;\toffset:32;\tsize:4;\tsigned:0;

print fmt: "pid=%d", REC->pid
"""


def things(*path_sizes):
    def sample(size):
        values = (7, -2, 5, 2**64 - 1, b"full", b"\x7f\0\0\1", -1, 2, size << 16 | 36, b"/\xff")
        raw = struct.pack("=HhiQ4s4siiI8s", *values)
        return pack_record(SAMPLE, struct.pack("I", len(raw)) + raw)

    samples = map(sample, path_sizes)
    return ringtap.open(write_pipe(pack_event(TRACEPOINT, 7, RAW), pack_formats(FORMAT), *samples))


def test_each_kind_of_field_has_its_type():
    expected = {
        "common_type": 7,
        "small": -2,
        "pid": 5,
        "pointer": 2**64 - 1,
        "name": "full",
        "peer": b"\x7f\0\0\1",
        "pair": (-1, 2),
        "path": "/\udcff",
    }
    recording = things(3, 3)
    assert [sample.fields for sample in recording] == [expected] * 2
    columns = recording.columns(*(f"fields.{name}" for name in expected))
    assert [list(column) for column in columns.values()] == [[v, v] for v in expected.values()]
    assert recording.events[0].fields[1] == ("small", "short", "number", 2, True, False)
    assert recording.columns("text")["text"][0] == "pid=5"


def test_a_field_that_lies_outside_its_sample_is_not_read():
    recording = things(3, 9)
    assert ["path" in sample.fields for sample in recording] == [True, False]
    with pytest.raises(ringtap.InvalidError, match="has no field 'path'"):
        recording.columns("path")


def test_the_fields_of_real_tracepoints():
    events = ["syscalls:sys_enter_write", "sched:sched_process_exec", "syscalls:sys_enter_openat"]
    script = "exec >/dev/null; printf a; printf bcd"
    recording = ringtap.record(["/bin/sh", "-c", script], events=events)
    writes, execs = Query(event=events[0]), Query(event=events[1])

    (started,) = recording.samples(execs)
    assert (started.fields["filename"], started.fields["pid"]) == ("/bin/sh", started.pid)
    assert recording.dataframe("fd", "count", query=writes).values.tolist() == [[1, 1], [1, 3]]
    assert list(recording.columns("filename", query=execs)["filename"]) == ["/bin/sh"]
    table = recording.table("pid", query=Query(event=events[0], weight="count"))
    assert (table.measure, table.cost) == ("sum of count", (2, 4))
    with pytest.raises(ringtap.InvalidError, match="differ in type"):
        recording.columns("filename")
    with pytest.raises(ringtap.InvalidError, match=r"no field 'count'\n.*Query\(event="):
        recording.columns("count")
