"""For Python 3.9 to 3.12, a thread in which a function has called itself."""

import re
import struct
import sys
from pathlib import Path

MEMORY, CODE_TYPE = 0x200000000000, 0xC0DEC0DE
LINK, ENTRY, OUTER, CODE, TEXT, BYTES = 0x180, 0x190, 0x200, 0x500, 0x600, 0x680
HEADER = Path(__file__).parents[2] / "src/runtime/python/python_layouts.h"


def make_memory(at):
    memory, version = bytearray(0x700), at["version"]
    inner = OUTER + at["frame_locals"] + 64

    def put(place, value, form="<Q"):
        struct.pack_into(form, memory, place, value)

    put(at["current_frame"], MEMORY + (LINK if version >= 11 else inner))
    put(LINK + at["frame_of_cframe"], MEMORY + inner)
    if version >= 11:
        put(at["thread_chunk"] + 8, MEMORY + 2 * inner - OUTER)
        put((ENTRY if version == 12 else OUTER) + at["frame_owner"], 3, "B")
    for frame, caller in ((OUTER, MEMORY + ENTRY if version == 12 else 0), (inner, MEMORY + OUTER)):
        put(frame + at["frame_caller"], caller)
        put(frame + at["frame_code"], MEMORY + CODE)
        first = MEMORY + CODE + at["code_bytecode"] if version >= 11 else 0
        put(frame + at["frame_instruction"], first + 2)
    put(CODE + at["object_type"], CODE_TYPE)
    put(CODE + at["object_size"], 8)
    put(CODE + at["code_first_line"] + at["stack_from_first_line"], 8, "<I")
    for member, place in (("name", TEXT), ("file", TEXT), ("lines", BYTES), ("bytecode", BYTES)):
        put(CODE + at["code_" + member], MEMORY + place)
    put(TEXT + at["text_length"], 4)
    put(TEXT + at["text_state"], 0xE4, "B")
    put(TEXT + at["ascii_data"], b"spin", "4s")
    put(BYTES + at["object_size"], 8)
    put(BYTES + at["bytes_data"], b"\xd8\x04\x08\x81\x10\xf0\x02\x01", "8s")
    memory[0] = version - 9
    return memory


class Layout(dict):
    def __missing__(self, _member):
        return 0


for number, text in enumerate(HEADER.read_text().split(".version")[1:5]):
    pairs = re.findall(r"(\w+) = (-?\d+)", "version" + text)
    layout = Layout((name, int(value)) for name, value in pairs)
    Path(sys.argv[1], str(number)).write_bytes(make_memory(layout))
