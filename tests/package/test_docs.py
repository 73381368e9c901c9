"""The docs' links lead somewhere, and the messages that they quote are ones that ringtap has."""

import re

import pytest
from harness import REPOSITORY

README = REPOSITORY / "README.md"
PAGES = [README, *sorted(REPOSITORY.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """Each link within the project, as the path and the anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def broken_links(page):
    return [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_broken_link_is_noticed(folder):
    page = folder / "page.md"
    page.write_text("# A `-b`, c\n[1](#a--b-c) [2](page.md#d) [`3`](gone.md) [4](page.md)\n")
    assert broken_links(page) == ["page.md#d", "gone.md#"]


def test_the_readme_leads_to_every_page():
    assert {path for path, _ in links(README)} >= set(PAGES) - {README}


def test_the_pages_that_sources_name_exist():
    named = set()
    for folder in (
        "bench",
        "cli",
        "examples",
        "include",
        "man",
        "python",
        "scripts",
        "src",
        "tests",
        "web",
    ):
        for path in filter(lambda path: path.is_file(), (REPOSITORY / folder).rglob("*")):
            named.update(re.findall(rb"\bdocs/[\w-]+\.md", path.read_bytes()))
    assert named
    assert [name for name in named if not (REPOSITORY / name.decode()).exists()] == []


def test_troubleshooting_quotes_real_messages(build):
    program = (build / "ringtap").read_bytes()
    cells = re.findall(r"^\| (`.*?`) \|", prose(REPOSITORY / "docs/troubleshooting.md"), re.M)
    pieces = [piece for cell in cells for piece in re.split("`, `|…", cell.strip("`"))]
    assert len(pieces) > 30
    assert [piece for piece in pieces if piece.encode() not in program] == []
