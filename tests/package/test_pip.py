"""The Python package as pip installs it, with no index, and outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import REPOSITORY, WORKLOADS, new_folder, run

USER = """
import ringtap
from ringtap import perf

with ringtap.record() as block:
    pass
line: int | None = next(iter(block)).stack[0].line
status: int | None = ringtap.record(["true"]).returncode
count: int = perf.evlist(perf.cpu_map(), perf.thread_map()).add(perf.evsel(type=perf.TYPE_RAW))
block.table(query=ringtap.Query(pid="1"))
"""


@pytest.fixture(scope="module")
def repository():
    """A repository of the checkout's files as they are now."""
    copy = new_folder() / "ringtap"
    names = run("git", "-C", REPOSITORY, "ls-files", "-zco", "--exclude-standard").stdout
    for name in names.split("\0"):
        if (REPOSITORY / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(REPOSITORY / name, copy / name)
    git = ("git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@localhost")
    for command in (("init",), ("add", "."), ("commit", "-m", "All files")):
        run(*git, *command)
    return copy


@pytest.fixture(scope="module")
def pip(build):
    """pip, with Debian's wheels of its tools. It compiles as `build` did, so ccache has it all."""
    cache = (build / "CMakeCache.txt").read_text()
    options = re.findall(r"^(RINGTAP_(?:CCACHE|LTO|WERROR):BOOL=\w+)", cache, re.M)
    settings = new_folder() / "settings.cfg"
    settings.write_text(f"[build_ext]\nbuild_temp = {build.name}\n")
    # ccache would miss in the harness's environment, which has another home and locale.
    env = {
        **os.environ,
        "CMAKE_ARGS": " ".join(f"-D{option}" for option in options),
        "DIST_EXTRA_CONFIG": str(settings),
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_FIND_LINKS": "/usr/share/python-wheels",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_NO_INDEX": "1",
    }
    command = (sys.executable, "-m", "pip")
    return lambda *words: subprocess.run([*command, *words], env=env, timeout=900, check=True)


def install(pip, source):
    """Installs into a new virtual environment, does the main job there, and returns its Python."""
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    python = Path("venv/bin/python").absolute()
    pip("--python", python, "install", source)
    place, stack = run(python, WORKLOADS / "profiles_itself.py").stdout.splitlines()
    assert Path(place).is_relative_to(Path("venv").absolute())
    assert stack == "<module> work"
    return python


def test_a_wheel_installs_with_its_types(pip, repository, prefix):
    pip("wheel", "-w", "dist", repository)
    (wheel,) = Path("dist").iterdir()
    version = run(prefix / "bin/ringtap", "--version").stdout.split()[1]
    assert wheel.name.startswith(f"ringtap-{version}-cp311-abi3-linux_")
    python = install(pip, wheel)

    Path("user.py").write_text(USER)
    found = run("mypy", "--strict", "--python-executable", python, "user.py", status=1).stdout
    assert re.findall(r'error: Argument "(\w+)"|error', found.rpartition("Found")[0]) == ["pid"]


def test_a_git_url_installs(pip, repository):
    install(pip, f"git+file://{repository}")
