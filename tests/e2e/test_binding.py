"""The Python package of the build under test. Its tests are in tests/binding.

They run in an interpreter of their own, which has tracefs, and the sanitizer if the build has one.
"""

import os
import re
import sys
from pathlib import Path

import pytest
from harness import REPOSITORY, fetched_tool, run, with_tracefs

BUILD = Path(os.environ.get("RINGTAP", REPOSITORY / "build/ringtap")).absolute().parent


def environment():
    """A sanitizer must be loaded first. Python leaves memory allocated when it exits."""
    env = {"PYTHONPATH": str(BUILD / "python"), "PYTHONDONTWRITEBYTECODE": "1"}
    needs = run("ldd", BUILD / "python/ringtap/_native.abi3.so").stdout
    if runtime := re.search(r"lib[at]san\S* => (\S+)", needs):
        env["LD_PRELOAD"], env["PYTHONMALLOC"] = runtime[1], "malloc"
        env["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    return env


def test_the_package():
    flags = ("-q", "-p", "no:cacheprovider", "-p", "no:xdist", "-W", "error::ResourceWarning")
    flags += ("-o", "faulthandler_timeout=100")
    command = (sys.executable, "-m", "pytest", *flags, REPOSITORY / "tests/binding")
    result = run(*command, under=with_tracefs(), env=environment(), status=None, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.unsanitized
@pytest.mark.parametrize("version", ["3.12", "3.13", "3.14"])
def test_one_extension_serves_later_pythons(version):
    python = fetched_tool(f"python-{version}/bin/python3")
    script = REPOSITORY / "tests/workloads/profiles_itself.py"
    assert run(python, script, env=environment()).stdout.splitlines()[-1] == "<module> work"
