"""ringtap export: folded stacks, the flame graph as a file, and where the result goes."""

import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import Stacks, new_folder, record, ringtap, run, tool, workload
from scenes import scene

SVG = "{http://www.w3.org/2000/svg}"
THREAD = b"a b;\n<i>\x1b\xff"
FUNCTION = b'</script><script>alert("&]]>\\")</script>; \x1b[31m\xc3(\xc3\xa9 7'
SHOWN_FUNCTION = '</script><script>alert("&]]>\\")</script>; \\x1b[31m\\xc3(é 7'


def record_odd_names():
    """deep, with THREAD as its name and FUNCTION in place of heavy."""
    folder = new_folder()
    program = folder / os.fsdecode(THREAD)
    rename = "heavy=" + os.fsdecode(FUNCTION)
    run(tool("objcopy"), "--redefine-sym", rename, workload("deep"), program)
    return record("--", program, 3, 64, 20, output=folder / "perf.data")


@pytest.fixture(scope="module")
def deep():
    return record("--", workload("deep"), 5, 64, 20, output=new_folder() / "perf.data")


@pytest.fixture(scope="module")
def odd():
    return record_odd_names()


def draw(recording, *arguments):
    return ElementTree.fromstring(recording.read("export", "-f", "svg", *arguments).stdout)


def by_id(graph, name):
    return graph.find(f".//*[@id='{name}']")


def embedded_stacks(graph):
    """The stacks from which the graph's script draws."""
    data = json.loads(by_id(graph, "data").text)
    stacks, path = Stacks(), []
    for shared, *functions, samples, _ in data["stacks"]:
        path[shared:] = [data["functions"][index][0].replace(";", ":") for index in functions]
        stacks[tuple(path[1:])] += samples
    return stacks


def test_folded_stacks_run_from_the_thread_inwards_and_hold_every_sample(deep):
    stacks = deep.stacks()
    assert stacks.total() == deep.info()["samples"]
    assert stacks.of_thread("deep").under("main", *["descend"] * 5, "heavy")
    assert all(stacks.values())


def test_cut_stacks_are_marked_after_the_thread():
    recording = record("--call-graph", "dwarf,1024", "--", workload("deep"), 20, 512, 10)
    cut = recording.stacks().where(lambda stack: "[cut]" in stack)
    assert cut.total() == recording.info()["stacks"]["cut"] > 0
    assert {stack.index("[cut]") for stack in cut} == {1}
    assert "cut stack" in by_id(draw(recording), "legend").itertext()


def test_odd_names_stay_one_frame_of_one_line(odd):
    stacks = odd.stacks()
    assert stacks.total() == odd.info()["samples"]
    assert stacks.of_thread("a b:\\x0a<i>\\x1b\\xff").under(SHOWN_FUNCTION.replace(";", ":"))


def test_odd_names_and_titles_stay_text_in_the_graph(odd):
    graph = draw(odd, "--title", os.fsdecode(FUNCTION))
    assert len(graph.findall(f".//{SVG}script")) == 1
    assert by_id(graph, "title").text == SHOWN_FUNCTION
    tips = [tip.text for tip in by_id(graph, "frames").iter(f"{SVG}title")]
    assert any(tip.startswith(SHOWN_FUNCTION) for tip in tips)
    assert embedded_stacks(graph) == odd.stacks()


def test_the_still_picture_is_to_scale(deep):
    boxes = {}
    for frame in by_id(draw(deep), "frames").iterfind(f"{SVG}g"):
        name, share = re.fullmatch(r"(.*) \([\d,]+ samples?, .+, (.*)%\)", frame[0].text).groups()
        boxes[name] = float(frame[1].get("width")), float(share)
    assert boxes["all"][1] == 100
    for name in ("main", "heavy", "light"):
        width, share = boxes[name]
        assert 100 * width / boxes["all"][0] == pytest.approx(share, abs=0.3)


def test_a_deep_recursion_is_whole_in_the_data_and_drawn_once_in_the_picture():
    stacks = {f"main {'descend ' * 400}{leaf}": 10 for leaf in ("heavy", "light")}
    recording = scene({"app": stacks})
    graph = draw(recording)
    assert embedded_stacks(graph) == recording.stacks()
    frames = by_id(graph, "frames").iterfind(f"{SVG}g")
    rows = {frame[2].text: (int(frame[1].get("y")) - 88) // 18 for frame in frames}
    assert rows == {"all": 0, "app": 1, "main": 2, "descend": 3, "heavy": 4, "light": 4}


def test_any_other_very_deep_tree_is_cropped_in_the_picture():
    graph = draw(scene({"app": {"ping pong " * 200: 10}}))
    assert int(graph.get("height")) < 5000
    assert "deeper frames" in "".join(by_id(graph, "frames").itertext())


def test_a_recording_without_samples_gives_an_empty_export():
    recording = record("-c", 10**10, "--", "true")
    result = recording.read("export")
    assert result.stdout == ""
    assert "has no samples" in result.stderr
    assert "no samples" in "".join(by_id(draw(recording), "frames").itertext())


@pytest.mark.parametrize(
    ("arguments", "is_graph"),
    [
        (["-o", "a.svg"], True),
        (["-o", "a.SVG"], True),
        (["-o", "a.folded"], False),
        (["-o", "a.collapsed"], False),
        (["-o", "a.txt"], False),
        (["-o", "a.txt", "-f", "svg"], True),
        (["-o", "a", "--format=folded"], False),
    ],
)
def test_the_flag_or_else_the_ending_decides_the_format(deep, arguments, is_graph):
    assert deep.read("export", *arguments).stdout == ""
    expected = deep.read("export", "-f", "svg" if is_graph else "folded").stdout
    assert Path(arguments[1]).read_text() == expected
    assert os.listdir() == [arguments[1]]


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["-o", "a.png"], "-f svg"),
        (["-f", "png"], "svg"),
        (["-o", ""], "name a file"),
        (["--title", "x"], "-f svg"),
    ],
)
def test_wrong_usage_names_the_cure(deep, arguments, cure):
    assert cure in deep.read("export", *arguments, status=2).stderr
    assert not os.listdir()


@pytest.mark.parametrize(
    "arguments", [[], ["-o", "-"], ["-o", "/dev/stdout"], ["-o", "/dev/fd/1", "-f", "folded"]]
)
def test_standard_output_keeps_what_it_already_held(deep, arguments):
    log = Path("log")
    log.write_text("earlier\n")
    with log.open("a") as stream:
        deep.read("export", *arguments, stdout=stream)
    assert log.read_text() == "earlier\n" + deep.read("export", "-f", "folded").stdout


def test_a_failed_export_leaves_the_earlier_file(deep):
    Path("a.svg").write_text("earlier")
    ringtap("export", "-i", "missing.data", "-o", "a.svg", status=1)
    result = deep.read("export", "-o", "a.svg", under=("prlimit", "--fsize=1000"), status=1)
    assert "cannot write a.svg: File too large" in result.stderr
    assert Path("a.svg").read_text() == "earlier"
    assert os.listdir() == ["a.svg"]


def test_replacing_a_file_keeps_its_mode_and_links_to_it(deep):
    Path("real").touch(mode=0o600)
    Path("link.svg").symlink_to("real")
    deep.read("export", "-o", "link.svg")
    assert Path("real").read_text().startswith("<?xml")
    assert Path("real").stat().st_mode & 0o777 == 0o600


def test_the_input_is_never_overwritten(deep):
    original = deep.path.read_bytes()
    Path("perf.data").write_bytes(original)
    Path("link").symlink_to("perf.data")
    for name in ("perf.data", "link"):
        assert "own input" in ringtap("export", "-f", "svg", "-o", name, status=1).stderr
    with Path("perf.data").open("a") as stream:
        assert "own input" in ringtap("export", stdout=stream, status=1).stderr
    assert Path("perf.data").read_bytes() == original


def test_write_errors_are_reported(deep):
    with Path("/dev/full").open("w") as full:
        assert deep.read("export", stdout=full, status=1).stderr.count("No space left") == 1
    assert "make its folder" in deep.read("export", "-o", "missing/a.svg", status=1).stderr
