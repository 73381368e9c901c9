"""Code that is not where a file says: in a vDSO, moved to other memory, or inside an archive."""

import json
import platform

from harness import need_hardware, record, workload


def rows_of(recording, *flags):
    return json.loads(recording.read("report", "--json", *flags).stdout)["events"][0]["rows"]


def test_a_32_bit_process_has_its_own_vdso():
    need_hardware(platform.machine() == "x86_64", "32-bit x86")
    narrow = workload("clocks", "-m32", "-idirafter", "/usr/include/x86_64-linux-gnu")
    script = f"cp {narrow} narrow; {workload('clocks')} 100; ./narrow 400"
    recording = record("--", "sh", "-c", script)
    for thread in ("clocks", "narrow"):
        rows = rows_of(recording, "-c", thread, "-d", "[vdso]")
        assert "clock_gettime" in rows[0]["symbol"]
    mappings = recording.read("script", "--show-mmap-events").stdout.splitlines()
    ids = {
        line.split("<")[1].split(">")[0]
        for line in mappings
        if line.endswith(" [vdso]") and "MMAP" in line
    }
    assert len(ids) == 2
