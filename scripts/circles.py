#!/usr/bin/python3
"""usage: scripts/circles.py BUILD_FOLDER

Fails if source files of the library or the command use one another in a circle. Each file can then
be understood from the files below it alone. It reads the symbols of the folder's object files.
"""

import graphlib
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def objects(folder: Path) -> dict[str, Path]:
    """By source. A build folder also keeps the objects of sources that are gone."""
    found = {}
    for target in ("ringtap_objects", "ringtap_command"):
        top = folder / "CMakeFiles" / f"{target}.dir"
        for path in top.rglob("*.c.o"):
            source = path.relative_to(top).with_suffix("")
            if (ROOT / source).exists():
                found[str(source)] = path
    return found


def symbols(path: Path, which: str) -> list[str]:
    command = ["gcc-nm", "--extern-only", "--just-symbols", which, str(path)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()


def main() -> int:
    files = objects(Path(sys.argv[1])) if len(sys.argv) == 2 else {}
    if not files:
        sys.exit(__doc__)
    owners = {
        name: file for file, path in files.items() for name in symbols(path, "--defined-only")
    }
    uses = {
        file: {owners[name] for name in symbols(path, "--undefined-only") if name in owners}
        for file, path in files.items()
    }
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        print("these files use one another in a circle:", " <- ".join(error.args[1]))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
