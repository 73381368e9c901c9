"""The Python in the README and in docs/binding.md runs."""

import re
from pathlib import Path

import pytest
from harness import REPOSITORY


@pytest.mark.parametrize(
    ("page", "printed"),
    [("README.md", [r"%  \S"]), ("docs/binding.md", [r"%  \S", r" ls \S+/ls ", r"\S -> \S"])],
)
def test_the_examples_run(page, printed, capsys):
    blocks = re.findall(r"^```python\n(.*?)^```$", (REPOSITORY / page).read_text(), re.M | re.S)
    exec("".join(blocks), {})
    output = capsys.readouterr().out
    assert [pattern for pattern in printed if not re.search(pattern, output)] == []
    assert Path("perf.data").exists()
