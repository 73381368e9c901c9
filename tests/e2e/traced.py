"""Made-up recordings of tracepoints, whose intervals are known."""

import struct
from pathlib import Path

import synthetic as s
from specimens import our_file

TRACEPOINT, EXIT, PRIVATE, SPAN, TRACING_DATA = 2, 4, 65, 0x5205, 1
SPAN_BEGINS, SPAN_ENDS, SPAN_LOSES = 1, 4, 5
WAKE_UP = ("pid", '""')
# Each event's fields, which are all of 64 bits, and its print format.
FORMATS = {
    "raw_syscalls:sys_enter": ("id args[6]", '""'),
    "raw_syscalls:sys_exit": ("id ret", '""'),
    "sched:sched_process_exec": ("old_pid", '""'),
    "sched:sched_switch": ("prev_state next_pid", '""'),
    "sched:sched_waking": WAKE_UP,
    "syscalls:sys_enter_futex": ("uaddr op val", '""'),
    "syscalls:sys_exit_futex": ("ret", '""'),
    "syscalls:sys_enter_restart_syscall": ("nr", '""'),
    "syscalls:sys_exit_restart_syscall": ("ret", '""'),
    "lock:contention_begin": ("lock_addr flags", '""'),
    "lock:contention_end": ("lock_addr", '""'),
    # As on arm64.
    "kvm:kvm_exit": (
        "ret esr_ec",
        '"%s: HSR_EC: 0x%04x (%s), PC: 0", __print_symbolic(REC->ret, {0, "IRQ"}, {2, "TRAP"}),'
        ' REC->esr_ec, __print_symbolic(REC->esr_ec, {0, "UNKNOWN"}, {1, "WFx"})',
    ),
    "kvm:kvm_entry": ("vcpu_pc", '""'),
    "kvm:kvm_mmio": ("type gpa", '""'),
}


def format_of(number, name):
    fields, text = FORMATS[name]
    lines = [f"name: {name.split(':')[1]}", f"ID: {number}", "format:"]
    common = (("short", "type", 0, 2), ("char", "flags", 2, 1), ("int", "pid", 4, 4))
    lines += [
        f"\tfield:unsigned {kind} common_{field};\toffset:{at};\tsize:{size};\tsigned:0;"
        for kind, field, at, size in common
    ]
    lines.append("")
    for index, field in enumerate(fields.split(), 1):
        size = 48 if "[" in field else 8
        lines.append(f"\tfield:long {field};\toffset:{8 * index};\tsize:{size};\tsigned:1;")
    return "\n".join([*lines, "", f"print fmt: {text}", ""]).encode()


class Trace(s.Writer):
    """Collects records of the events whose names begin so. Each thread is a process of its own."""

    def __init__(self, *prefixes, machine="x86_64", id_shift=0):
        """`id_shift` is what a thread's id in the first pid namespace has more."""
        fields = s.IDENTIFIER | s.IP | s.TID | s.TIME | s.CPU | s.RAW
        self.names = [name for name in FORMATS if name.startswith(prefixes)]
        super().__init__([s.Event(name, fields, (i,), i) for i, name in enumerate(self.names, 1)])
        self.machine, self.id_shift, self.records = machine, id_shift, []
        self.is_ours = False

    def attr(self, event):
        return self.pack("I", TRACEPOINT) + super().attr(event)[4:]

    def _side(self, kind, body, time, tid, cpu=0):
        trailer = self.pack("IIQIIQ", tid, tid, time, cpu, 0, 1)
        self.records.append(self.record(kind, s.padded(body) + trailer))

    def thread(self, tid, name):
        self._side(s.COMM, self.pack("II", tid, tid) + name.encode() + b"\0", 0, tid)

    def exit(self, time, tid):
        self._side(EXIT, self.pack("4IQ", tid, 1, tid, 1, time), time, tid)

    def lost(self, time, cpu=0):
        self._side(s.LOST, self.words(1, 2), time, 0, cpu)

    def span(self, time, mark):
        """Only ringtap's own files have these."""
        self.is_ours = True
        self.records.append(self.record(PRIVATE, self.words(time, 0, mark), SPAN))

    def hit(self, time, tid, event, *values, cpu=0, flags=0):
        number = next(i for i, name in enumerate(self.names, 1) if name.endswith(event))
        raw = struct.pack("HBxI", number, flags, tid and tid + self.id_shift)
        raw += struct.pack(f"{len(values)}q", *values).ljust(56, b"\0") + bytes(4)
        head = self.pack("QQIIQIII", number, 0, tid, tid, time, cpu, 0, len(raw))
        self.records.append(self.record(s.SAMPLE, head + raw, s.IN_KERNEL))

    def call(self, start, length, tid, number, result=0, *arguments):
        self.hit(start, tid, "sys_enter", number, *arguments)
        self.hit(start + length, tid, "sys_exit", number, result)

    def data(self):
        formats = b"\x17\x08\x44tracing0.6\0" + struct.pack("=BBI", 0, 8, 4096)
        formats += b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
        formats += struct.pack("II", 0, 1) + b"made\0" + struct.pack("I", len(self.names))
        for number, name in enumerate(self.names, 1):
            formats += self.words(len(format_of(number, name))) + format_of(number, name)
        features = {TRACING_DATA: formats + bytes(16), s.ARCH: self.text(self.machine)}
        records, features = b"".join(self.records), self.usual_features() | features
        return (
            our_file(self, records, features=features)
            if self.is_ours
            else self.file(records, features)
        )

    def save(self):
        Path("perf.data").write_bytes(self.data())
        return "perf.data"
