#!/usr/bin/python3
"""usage: scripts/tidy.py BUILD_FOLDER CACHE_FOLDER FILE...

Runs clang-tidy on each file that has not already passed with the same inputs: its text, every
header that it includes, its flags, .clang-tidy, this script and clang-tidy itself.
Start it in the root of the checkout.
"""

import functools
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# For the files that CMake does not build, such as examples and workloads.
DEFAULT_FLAGS = ["-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", "-Iinclude", "-O2", "-std=gnu11"]
KEEP_SECONDS = 30 * 24 * 3600


def flags_by_file(build: Path) -> dict[str, list[str]]:
    """Paths are relative to the checkout. A file in several targets gets the first one's flags."""
    flags: dict[str, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        relative = [word.replace(f"{Path.cwd()}/", "") for word in words[1 : words.index("-o")]]
        flags.setdefault(os.path.relpath(entry["file"]), relative)
    return flags


@functools.cache
def digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def key(file: str, flags: list[str], tidy: str) -> str | None:
    """A hash of all that decides the findings, or None if the file cannot be preprocessed."""
    rule = subprocess.run(["cc", "-M", *flags, file], capture_output=True, text=True)
    if rule.returncode != 0:
        return None
    sources = shlex.split(rule.stdout.replace("\\\n", " "))[1:]
    settings = [folder / ".clang-tidy" for folder in Path(file).parents]
    inputs = [tidy, __file__, *(str(path) for path in settings if path.exists()), *sources]
    return hashlib.sha256(repr([file, flags, *map(digest, inputs)]).encode()).hexdigest()


def check(file: str, flags: list[str], tidy: str, cache: Path) -> bool:
    name = key(file, flags, tidy)
    if not name or not (cache / name).exists():
        command = [tidy, "--quiet", file, "--", *flags]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout + result.stderr, end="", flush=True)
            return False
    if name:
        (cache / name).touch()
    return True


def main() -> int:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    flags, cache = flags_by_file(Path(sys.argv[1])), Path(sys.argv[2])
    tidy = shutil.which("clang-tidy") or sys.exit("clang-tidy is not on PATH")
    cache.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(
            pool.map(lambda f: check(f, flags.get(f, DEFAULT_FLAGS), tidy, cache), sys.argv[3:])
        )
    for entry in cache.iterdir():
        if entry.stat().st_mtime < time.time() - KEEP_SECONDS:
            entry.unlink(missing_ok=True)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
