"""ringtap script: perf's layout, its fields, and tracepoints, sound and damaged."""

import itertools
import random
import re
import struct
import subprocess
from pathlib import Path

import piped
import pytest
from harness import binary, preloading, record, ringtap, run, start, tool, with_tracefs, workload

SIDEBAND = ("--show-task-events", "--show-mmap-events", "--show-switch-events")


def script(*flags, **options):
    return ringtap("script", *flags, **options).stdout


def perf(*arguments, **options):
    return run(tool("perf-6.12"), *arguments, **options).stdout


def comparable(text):
    """The tools choose differently among a library's aliases, and perf shows a chain's last 0."""
    text = re.sub(r"\t +0( \[unknown\])?( \(\[unknown\]\))?\n", "", text)
    return re.sub(r"\S+ (\((\S+\.so[.\d]*|\[kernel.kallsyms\]|\[vdso\])\))", r"NAME \1", text)


def assert_same_as_perf(*flags):
    theirs = comparable(perf("script", "--no-inline", *flags))
    assert theirs
    assert comparable(script("--no-inline", *flags)).split("\n") == theirs.split("\n")


@pytest.mark.parametrize("recorder", ["ringtap", "perf"])
def test_layout_is_that_of_perf(recorder):
    program = workload("spin", "-fno-omit-frame-pointer")
    flags = ("-e", "cpu-clock:u,task-clock:u", "-g", "--sample-cpu", "--switch-events")
    if recorder == "perf":
        perf("record", "-N", "-o", "perf.data", *flags, "--", program, 30)
    else:
        record(*flags, "--", program, 30)
    assert " spin+0x" in script()
    assert_same_as_perf()
    assert_same_as_perf("-G", "--ns", *SIDEBAND)
    assert_same_as_perf("--max-stack", 2)
    assert_same_as_perf("-F", "+pid,+misc,-period")
    assert_same_as_perf("-F", "sw:comm,pid,ip,dsoff")
    assert_same_as_perf("-F", "time,event")
    assert_same_as_perf("-G", "--reltime", *SIDEBAND)
    assert_same_as_perf("-G", "--deltatime", "--ns", *SIDEBAND)


@pytest.mark.parametrize("stacks", [(), ("-g",)])
def test_tracepoints_read_as_in_perf(stacks):
    events = "sched:sched_switch,sched:sched_process_exec,raw_syscalls:*,kmem:kmalloc,signal:*"
    command = ("sh", "-c", "sleep 0.01; true")
    record("-e", events, *stacks, "--", *command, under=with_tracefs())
    assert "prev_comm=sleep" in script()
    assert_same_as_perf("-G")
    assert_same_as_perf("-F", "trace:event,trace")
    assert ("\n\t" in script()) == bool(stacks)


def test_inlined_frames_and_source_lines():
    record("-e", "cpu-clock:u", "--", workload("nested"))
    inlined = r"\t +(\w+) inner(\+0x\w+) \(inlined\)\n\t +\1 outer\2 \(/\S+/nested\)\n"
    assert re.search(inlined, script())
    assert re.search(r" inner\n  nested\.c:\d+ \(inlined\)\n", script("-F", "ip,sym,srcline"))
    assert re.search(r" outer\n  nested\.c:\d+\n", script("-G", "-F", "ip,sym,srcline"))


def test_header_is_made_of_comments():
    record("--", "true")
    header = script("--header").removesuffix(script()).splitlines()
    assert script("--header-only", "-f").splitlines() == header
    assert all(line.startswith("#") for line in header)
    assert any(line.startswith("# cmdline : ") and line.endswith("true") for line in header)


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ("ip,iregs", 2, "lacks perf's field 'iregs'"),
        ("symof", 2, "did you mean 'symoff'"),
        ("soft:ip", 2, "'soft' is not a type"),
        ("", 2, "empty"),
        ("+cpu", 1, "record again with --sample-cpu"),
    ],
)
def test_fields_that_cannot_be_had_are_refused(fields, status, message):
    path = piped.write_pipe(piped.pack_event(piped.SOFTWARE, 0, piped.IP), ip_sample())
    result = ringtap("script", "-i", path, "-F", fields, status=status)
    assert message in result.stderr
    assert not result.stdout


def ip_sample():
    return piped.pack_record(piped.SAMPLE, struct.pack("Q", 0x1234), piped.USER)


@pytest.mark.parametrize(
    ("kind", "config", "flags", "name"),
    [(0, 0, 0, "cycles"), (0, 1, 0x10060, "instructions:upp"), (1, 0, 0, "cpu-clock"),
     (3, 0x10002, 0, "LLC-load-misses"), (4, 0x1A8, 0x50, "r1a8:k")],
)  # fmt: skip
def test_events_without_a_name_get_one(kind, config, flags, name):
    path = piped.write_pipe(piped.pack_event(kind, config, piped.IP, flags=flags), ip_sample())
    assert script("-i", path, "-F", "event") == f"{name}: \n"


def test_names_cannot_forge_lines_and_losses_are_shown():
    path = piped.write_pipe(
        piped.pack_event(piped.SOFTWARE, 0, piped.TID),
        piped.pack_record(3, struct.pack("ii", 5, 5) + b"a\n\x1b[2J\0"),
        piped.pack_record(piped.SAMPLE, struct.pack("ii", 5, 5), piped.USER),
        piped.pack_record(2, struct.pack("QQ", 7, 42)),
    )
    lines = script("-i", path, "-F", "comm", "--show-task-events", "--show-lost-events")
    assert [line.strip() for line in lines.splitlines()] == [
        r"a\x0a\x1b[2J PERF_RECORD_COMM: a\x0a\x1b[2J:5/5",
        r"a\x0a\x1b[2J",
        ":-1 PERF_RECORD_LOST lost 42",
    ]


def test_closed_pipe_ends_quietly():
    path = piped.write_pipe(piped.pack_event(piped.SOFTWARE, 0, piped.IP), ip_sample() * 50000)
    for command in ("script", "dump"):
        with start(binary(), command, "-i", path, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline()
            process.stdout.close()
            assert process.stderr.read() == ""


FORMAT = """name: probe
ID: 9
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;

\tfield:int number;\toffset:4;\tsize:4;\tsigned:1;
\tfield:u8 address[4];\toffset:8;\tsize:4;\tsigned:0;
\tfield:__data_loc char[] word;\toffset:12;\tsize:4;\tsigned:0;

print fmt: """
FIELDS = struct.pack("Hxxi4BHH4s", 9, -5, 127, 0, 0, 1, 16, 4, b"a\tb")
LISTED = r"[FAILED TO PARSE] number=-5 address=ARRAY[7f, 00, 00, 01] word=a\x09b"


def trace(text, fields=FIELDS, **options):
    path = piped.write_pipe(
        piped.pack_event(piped.TRACEPOINT, 9, piped.RAW),
        piped.pack_formats(text),
        piped.pack_record(piped.SAMPLE, struct.pack("I", len(fields)) + fields),
    )
    return ringtap("script", "-i", path, "-F", "event,trace", **options)


@pytest.mark.parametrize(
    ("print_format", "expected"),
    [
        ('"%d %05d %-4d| %hhu %#x 9%%", ' + ", ".join(["REC->number"] * 5),
         "-5 -0005 -5  | 251 0xfffffffb 9%"),
        ('"%s %.1s", __get_str(word), __get_str(word)', r"a\x09b a"),
        ('"%s", __print_flags(REC->address[0], "|", {1, "A"}, {6, "B"})', "A|B|0x78"),
        ('"%s", REC->number & 4 ? "set" : "clear"', "clear"),
        ('"%pI4 %s", REC->address, __print_hex(REC->address, 2)', "127.0.0.1 7f 00"),
        ('"%s", REC->number < 0 ? "failed" : "done"', "failed"),
        ('"%s", __print_symbolic(REC->number, {-4, "EINTR"}, {-5, "EIO"})', "EIO"),
        ('"%d", REC->number & (2 | 4)', "2"),
        (r'"%d \"%s - 1", REC->number - 3 - 2, "a + b"', '-10 "a + b - 1'),
        ('"%lld", (long long)(gfp_t)REC->number', "4294967291"),
        ('"%d", REC->address[1] && 10 / REC->address[1]', "0"),
        ('"%s", __print_dynamic_array(word, 1)', "97 9 98 0"),
        ('"%llx", (u64)REC->address[0] << 32', "7f00000000"),
        ('"%pI4 %d", REC->address, REC->number', "127.0.0.1 -5"),
        ('"%pI4 %d", REC->address, REC->number / 2', LISTED),
        ('"%d", REC->number / REC->address[1]', LISTED),
        ('"%d", REC->address[REC->number]', LISTED),
        ('"%s", __print_hex(REC->address, REC->number)', LISTED),
        ('"%d %d", REC->number', LISTED),
        ('"%d", REC->absent', LISTED),
    ],
)  # fmt: skip
def test_print_formats(print_format, expected):
    result = trace(f"{FORMAT}{print_format}\n".encode())
    assert (result.stdout, result.stderr) == (f"made:probe: {expected}\n", "")


INTEGERS = dict(
    zip(("s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64"), "bBhHiIqQ", strict=True)
)

CASTS = ("short", "int", "long int", "unsigned", "unsigned long", "bool", "uint", "const int")
CASTS += ("int64_t", "uint8_t", "ssize_t", "size_t", "pid_t", "loff_t")


def arithmetic(chance, depth):
    """An expression of C over one field of each type, which never divides by zero."""
    if depth == 0:
        literals = ("3", "7U", "5L", "0xffffffff", "3000000000", "9ULL", "-2")
        fields = [f"REC->a_{kind}" for kind in INTEGERS] + ["(REC)->a_s16", "REC->pair[1]"]
        return chance.choice(["", "", "", "- ", "~", "!", "!!"]) + chance.choice(
            [*literals, *fields * 2]
        )
    a, b, c = (arithmetic(chance, depth - 1) for _ in range(3))
    cast = chance.choice([*INTEGERS, *CASTS])
    sign, other = chance.choices([*"+-*&|^<>", "&&", "||", "<=", ">=", "==", "!="], k=2)
    return chance.choice([
        f"({a} {sign} {b})",
        f"({a} {sign} {b} {other} {c})",
        f"({a} {sign} {b} {chance.choice('/%')} ({c} | 4) {other} {a})",
        f"({a} * {b} {chance.choice(['<<', '>>'])} {chance.randrange(32)})",
        f"({chance.choice('-~!')} {a} {sign} {b})",
        f"(({cast}){a} {sign} ({cast})- {b})",
        f"({a} {sign} {b} ? {b} {other} {c} : {c} ? {a} : {b})",
    ])  # fmt: skip


@pytest.mark.parametrize("seed", range(3))
def test_a_format_s_numbers_are_those_that_a_compiler_gives(seed):
    chance = random.Random(seed)
    terms = [f"REC->a_{kind}" for kind in INTEGERS] + [arithmetic(chance, 2) for _ in range(150)]
    words = f'"{" %lld" * len(terms)}", ' + ", ".join(f"(long long){term}" for term in terms)
    fields = struct.pack("Hxx", 9) + bytes(chance.randrange(128, 256) for _ in range(32))
    text, members, offset = FORMAT.partition("\n\n")[0] + "\n\n", "", 4
    for kind, letter in INTEGERS.items():
        size, signed = struct.calcsize(letter), int(letter.islower())
        text += f"\tfield:{kind} a_{kind};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n"
        members += f"{kind} a_{kind};"
        offset += size
    text += f"\tfield:s8 pair[2];\toffset:{offset};\tsize:2;\tsigned:1;\n"
    headers = ("linux/types", "stdbool", "stdint", "stdio", "sys/types")
    Path("oracle.c").write_text(
        "".join(f"#include <{header}.h>\n" for header in headers)
        + "".join(f"typedef __{kind} {kind};" for kind in INTEGERS)
        + f"struct __attribute__((packed)) {{ {members} s8 pair[2]; }} *REC ="
        + f"(void *)(u8[]){{ {', '.join(map(str, fields[4:]))} }};"
        + f"int main(void) {{ printf({words}); }}"
    )
    run(tool("gcc"), "-w", "-fwrapv", "oracle.c", "-o", "oracle")
    ours = trace(f"{text}\nprint fmt: {words}\n".encode(), fields).stdout.split()[1:]
    assert [*zip(terms, ours, strict=True)] == [
        *zip(terms, run("./oracle").stdout.split(), strict=True)
    ]


def test_format_that_crashes_the_parser_still_gives_its_fields():
    result = trace(f'{FORMAT}"%d", {"(" * 100000}\n'.encode())
    assert (result.stdout, result.stderr) == (f"made:probe: {LISTED}\n", "")


def test_the_parser_s_crash_runs_no_handler_of_the_program():
    preload = preloading("crash_handler")
    assert LISTED in trace(f'{FORMAT}"%d", {"(" * 100000}\n'.encode(), env=preload).stdout
    assert not Path("crashed").exists()


def test_a_trial_of_the_parser_that_waits_for_a_lock_is_made_again():
    result = trace(f'{FORMAT}"seven"\n'.encode(), env=preloading("stuck_child"))
    assert (result.stdout, result.stderr) == ("made:probe: seven\n", "")


def test_format_without_fields_is_left_out():
    result = trace(b"name: probe\nID: 9\nnonsense")
    assert result.stdout == "made:probe: \n"
    assert "no usable format of made:probe" in result.stderr


def test_damaged_formats_and_fields_do_no_harm():
    sound = FORMAT + '"%pI4 %s %s %d", REC->address, __get_str(word), '
    sound += '__print_symbolic(REC->number, {1 << 2, "A"}), (u8)REC->address[3] % 7\n'
    chance = random.Random(1)
    for _ in range(60):
        text, fields = bytearray(sound.encode()), bytearray(FIELDS)
        text[chance.randrange(len(text))] = chance.choice(b'09(){}[],;:"%?/ \n\0')
        fields[chance.randrange(len(fields))] = chance.randrange(256)
        result = trace(bytes(text), bytes(fields))
        assert result.stdout.count("\n") == 1
        assert all(line.startswith("ringtap: ") for line in result.stderr.splitlines())


def test_a_wait_can_begin_before_the_line_above():
    record("--off-cpu", "--", workload("waits"), 2)

    def times(*flags):
        lines = script("-F", "time", "--ns", *flags).split()
        return [int(line.rstrip(":").replace(".", "")) for line in lines]

    stamps, deltas = times(), times("--deltatime")
    assert min(deltas) < 0
    assert deltas == [0, *(later - earlier for earlier, later in itertools.pairwise(stamps))]
    assert times("--reltime") == [stamp - stamps[0] for stamp in stamps]
    assert "one of them" in ringtap("script", "--reltime", "--deltatime", status=2).stderr
