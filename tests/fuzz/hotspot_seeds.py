"""Small JVMs, in which a compiled method with an inlined one is called by the interpreter."""

import struct
import sys
from pathlib import Path

BASE = 0x10000000
# A type's fields lie in this order, 8 bytes apart. Of names with a bar, the second is JDK 25's.
TYPES = {
    "GrowableArrayBase": "_len",
    "GrowableArray<int>": "- _data",
    "VirtualSpace": "_low_boundary _high_boundary",
    "CodeHeap": "_memory - _segmap _log2_segment_size",
    "HeapBlock::Header": "_used",
    "HeapBlock": "-",
    "StubQueue": "_stub_buffer _queue_end",
    "InterpreterCodelet": "_size _description",
    "CodeBlob": "_name _size _frame_size _frame_complete_offset _code_begin|_code_offset "
    "_mutable_data _mutable_data_size _relocation_size",
    "CompiledMethod": "- " * 8
    + "_method _deopt_handler_begin _deopt_mh_handler_begin _scopes_data_begin",
    "nmethod": "- " * 8 + "_method _deopt_handler_offset _deopt_mh_handler_offset "
    "_scopes_data_offset _compile_id _verified_entry_point|_verified_entry_offset _stub_offset "
    "_orig_pc_offset _scopes_pcs_offset _dependencies_offset _metadata_offset _immutable_data "
    "_immutable_data_size",
    "PcDesc": "_pc_offset _scope_decode_offset",
    "Method": "_constMethod",
    "ConstMethod": "_constants _flags _code_size _name_index _signature_index",
    "ConstantPool": "_pool_holder _source_file_name_index",
    "JVMFlag": "_name _addr",
    "Klass": "_name",
    "Symbol": "_length _body",
}


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def jvm(version, leaf):
    memory = bytearray(56)
    is_new = version == 25

    def put(data):
        memory.extend(bytes(-len(memory) % 8) + data)
        return BASE + len(memory) - len(data)

    def text(name):
        return put(name.encode() + b"\0")

    def symbol(name):
        return put(words(len(name)) + name.encode())

    def numbers(*values):
        return bytes(value + is_new for value in values)

    holder = put(words(symbol("a/B")))
    pool = put(words(holder, 2, symbol("c"), symbol("(I[La/B;)V"), symbol("B.java")))
    body = put(words(pool, 1, 4, 0, 1) + bytes(4) + b"\x05\xff" + numbers(4, 20) + b"\0")
    method = put(words(body))

    def codelet(name, code):
        return words(48, text(name)) + code.ljust(32, b"\x90")

    entry = codelet("method entry point", bytes.fromhex("5055488bec4155"))
    last = codelet("deoptimization entry points", bytes.fromhex("c9415d488be341ffe5"))
    name = text("nmethod")
    interpreter = put(entry + last)

    blob = put(words(1)) + 8
    code, metadata, scopes, points, size = 168, 232, 240, 248, 264
    whole = 0 if is_new else blob
    header = words(name, size, 4, 8, whole + code, blob + metadata, 8, 0, method, whole + 224, 0)
    header += words(16 if is_new else blob + scopes, 1, 0 if is_new else blob + code, 220, 0)
    header += words(0 if is_new else points, size, metadata, blob + points, 24)
    stream = numbers(0, 0, 1, 1, 1, 1, 3, 0)
    put(header + b"\x90" * 64 + words(method) + stream + words(40, 4) + stream)
    heap = put(words(interpreter, blob + size, put(bytes([0, 1, 2, 0, *range(1, 12)])), 5))

    sp = put(bytes(16))
    fp = sp + 32 + 72
    put(words(fp, interpreter + 70, 0, body + 41, 0, 0, 0, 0, method, 0, fp + 16, 0, 1))
    statics = {
        ("Abstract_VM_Version", "_vm_major_version"): version,
        ("StubRoutines", "_call_stub_return_address"): 1,
        ("JVMFlag", "flags"): put(words(text("DebugNonSafepoints"), put(words(0)), 0)),
        ("CodeCache", "_heaps"): put(words(1, put(words(heap)))),
        ("AbstractInterpreter", "_code"): put(words(interpreter, 96)),
    }
    fields = [words(text(t), text(f), 0, 1, 0, put(words(v))) for (t, f), v in statics.items()]
    types = []
    for kind, members in TYPES.items():
        owner = text(kind)
        types.append(words(owner, 0, 0, 0, 8 * len(members.split())))
        for i, member in enumerate(members.split()):
            if member != "-":
                fields.append(words(owner, text(member.split("|")[-is_new]), 0, 0, 8 * i, 0))
    constants = [words(text("ConstMethod::_has_linenumber_table"), 1)]
    tables = [put(b"".join(table) + bytes(48)) for table in (fields, types, constants)]
    pc = blob + code + 20 if leaf == "compiled" else interpreter + 17
    memory[:56] = words(*tables, pc, sp, fp, sp + 32)
    return memory


for version in (17, 25):
    for leaf in ("compiled", "entering"):
        Path(sys.argv[1], f"{version}-{leaf}").write_bytes(jvm(version, leaf))
