"""A tiny library on the second page of a zip, and of a file that has no format."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

SMALL = "-Wl,-z,max-page-size=16,-z,noseparate-code,-z,norelro,-soname,libtiny.so"

with tempfile.TemporaryDirectory() as folder:
    library = Path(folder, "library")
    command = ("gcc", "-s", "-shared", "-nostdlib", SMALL, "-o", library, "-x", "c", "-")
    subprocess.run(command, input="int one(void) { return 1; }", text=True, check=True)
    Path(sys.argv[1], "plain").write_bytes(bytes(4096) + library.read_bytes())
    with zipfile.ZipFile(Path(sys.argv[1], "zip"), "w") as archive:
        entry = zipfile.ZipInfo("tiny.so")
        entry.extra = bytes(4096 - 30 - len(entry.filename))
        archive.writestr(entry, library.read_bytes())
