"""Tests that import the Python package. tests/e2e/test_binding.py starts them."""

import os
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
pytest.register_assert_rewrite("harness")

from harness import new_folder  # noqa: E402 - found only through that path.

# The sanitizer is for this interpreter, and not for the programs that it starts.
os.environ.pop("LD_PRELOAD", None)


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    """The test's own folder, which is also its working directory."""
    path = new_folder()
    monkeypatch.chdir(path)
    return path
