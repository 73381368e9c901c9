"""ringtap annotate, against perf annotate and objdump, and on code that has changed."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
import synthetic
from browsing import Tab, shared_browser
from harness import (
    WORKLOADS,
    Recording,
    fetched_tool,
    need_root,
    need_x86,
    preloading,
    record,
    run,
    tool,
    workload,
)
from panes import in_tmux

SOURCE = (WORKLOADS / "loops.c").read_text().split("\n")


def line_of(text):
    return next(number for number, line in enumerate(SOURCE, 1) if text in line)


def record_loops(*flags):
    shutil.copy(WORKLOADS / "loops.c", ".")
    run(tool("gcc"), "-O2", "-g", "-fno-ipa-cp", *flags, "loops.c", "-o", "loops")
    return record("-e", "cpu-clock:u", "--", "./loops", 300)


def annotated(recording, *arguments, **options):
    text = recording.read("annotate", "--json", *arguments, **options).stdout
    return json.loads(text)["functions"][0]


def of_kind(function, kind):
    return [line for line in function["lines"] if line["kind"] == kind]


def notes_of(function):
    return {note["kind"] for note in function["notes"]}


def objdump(path, function, program="objdump"):
    """Each instruction's bytes, by its address."""
    text = run(tool(program), "-d", "-w", f"--disassemble={function}", path).stdout
    found = re.findall(r"(?m)^ *([0-9a-f]+):\t([0-9a-f ]+?) *\t", text)
    return {f"0x{address}": data.replace(" ", "") for address, data in found}


def test_the_hottest_function_comes_first_with_its_inlined_code():
    function = annotated(record_loops())
    assert (function["symbol"], function["view"], function["notes"]) == ("work", "both", [])
    instructions = of_kind(function, "instruction")
    assert {line["address"]: line["bytes"] for line in instructions} == objdump("loops", "work")
    assert sum(line["self"]["samples"] for line in instructions) == function["self"]["samples"]
    assert {line["text"] for line in of_kind(function, "inlined")} == {"scale"}
    for line in of_kind(function, "source"):
        assert line["text"] == SOURCE[line["line"] - 1].expandtabs(4)
    division = next(line for line in instructions if "div" in line["text"])
    assert (division["depth"], division["line"]) == (1, line_of("value * 3"))
    hottest = function["lines"][function["hottest"]]
    assert hottest["self"]["samples"] == max(line["self"]["samples"] for line in instructions)


@pytest.mark.parametrize("flags, callee", [((), "memset@plt"), (("-fno-plt",), "memset")])
def test_a_call_is_named_and_costs_what_it_calls(flags, callee):
    need_x86()
    function = annotated(record_loops(*flags))
    (call,) = (line for line in of_kind(function, "instruction") if line["callee"] == callee)
    assert call["text"].endswith(callee)
    called = function["total"]["samples"] - function["self"]["samples"]
    assert call["total"]["samples"] - call["self"]["samples"] == called > 0


@pytest.mark.once
def test_shares_are_those_of_perf_annotate():
    recording = record_loops()
    function = annotated(recording, "work")
    text = run(tool("perf"), "annotate", "--stdio", "--no-source", "-s", "work").stdout
    theirs = {f"0x{at}": float(share) for share, at in re.findall(r"([\d.]+) +: +(\w+):", text)}
    ours = {
        line["address"]: 100 * line["self"]["weight"] / function["self"]["weight"]
        for line in of_kind(function, "instruction")
    }
    assert ours == pytest.approx(theirs, abs=0.011)


def test_the_text_has_the_hottest_line_and_an_arrow_for_the_loop():
    text = record_loops().read("annotate", "work").stdout
    assert re.search(rf"Hottest +\d+\.\d+%  loops.c:{line_of('sum +=')}  sum \+= scale", text)
    targets = re.findall(r"(?m)└─+ +\w+  \S+ +(\w+)$", text)
    assert any(re.search(rf"┌─*→ +{target}  ", text) for target in targets)


def test_syntaxes_and_views():
    need_x86()
    recording = record_loops()
    assert re.search(r"idivq? +%r", recording.read("annotate", "-M", "att").stdout)
    assert re.search(r"idiv +r", recording.read("annotate", "work", "-M", "intel").stdout)
    assert not of_kind(annotated(recording, "--no-source"), "source")
    source = annotated(recording, "--source-only")
    assert not of_kind(source, "instruction")
    assert source["lines"][source["hottest"]]["line"] == line_of("sum +=")
    inlined = of_kind(annotated(recording, "scale"), "instruction")
    assert {line["line"] for line in inlined} == {line_of("value * 3")}


def test_folding_keeps_every_cost():
    recording = record_loops()
    whole, folded = annotated(recording), annotated(recording, "--context", 1)
    assert of_kind(folded, "gap")

    def costly(function):
        lines = (line for line in function["lines"] if line["total"]["samples"])
        return [(line["kind"], line["text"], line["total"]) for line in lines]

    assert costly(folded) == costly(whole)
    for line in of_kind(folded, "instruction"):
        if line["target"] is not None:
            assert folded["lines"][line["target"]]["address"].endswith(line["text"].split()[-1])


def test_filters_choose_the_samples():
    recording = record_loops()
    half = annotated(recording, "--time", "0%-50%")["self"]["samples"]
    report = json.loads(
        recording.read("report", "--json", "--no-inline", "--time", "0%-50%").stdout
    )
    assert half == report["events"][0]["rows"][0]["self"]["samples"]
    assert half < annotated(recording)["self"]["samples"]


def test_a_stripped_program():
    function = annotated(record_loops("-s"))
    assert re.fullmatch(r"loops\+0x\w+", function["symbol"])
    assert notes_of(function) == {"no_lines"}
    assert any("div" in line["text"] for line in of_kind(function, "instruction"))


def test_a_changed_source_has_no_text():
    recording = record_loops()
    Path("loops.c").rename("moved.c")
    assert notes_of(annotated(recording)) == {"no_source"}
    Path("elsewhere").mkdir()
    Path("elsewhere/loops.c").write_text("\n" + "\n".join(SOURCE))
    os.utime("elsewhere/loops.c", (1, 1))
    flags = ("--prefix", "elsewhere", "--prefix-strip", 99)
    function = annotated(recording, *flags)
    assert notes_of(function) == {"changed"}
    assert {line["text"] for line in of_kind(function, "source")} == {""}
    assert "sum" in recording.read("annotate", *flags, "--changed-sources").stdout


def test_a_relative_path_needs_its_folder():
    recording = record_loops(f"-ffile-prefix-map={Path.cwd()}=.")
    assert notes_of(annotated(recording)) == {"no_source"}
    assert "value * 3" in recording.read("annotate", "--prefix", ".").stdout


def test_a_prefix_a_variable_and_a_template():
    need_x86()
    Path("t.cpp").write_text(
        "long hits;\nnamespace shop { template <class T> __attribute__((noinline)) void count(T n)"
        "{ while (n--) __sync_fetch_and_add(&hits, 2); } }\nint main() { shop::count(30000000); }"
    )
    run(tool("g++"), "-O1", "-g", "t.cpp", "-o", "t")
    text = record("--", "./t").read("annotate", "count").stdout
    assert re.search(r"lock +addq +\$0x2, \S+  # \w+ hits\n", text)


def test_a_rebuilt_program_shows_only_the_stored_lines():
    recording = record_loops()
    run(tool("gcc"), "-O0", "-g", "loops.c", "-o", "loops")
    function = annotated(recording, "work")
    assert (function["view"], notes_of(function)) == ("source", {"no_code"})
    assert "has changed since the recording" in function["notes"][0]["text"]
    assert function["lines"][function["hottest"]]["line"] == line_of("sum +=")


def test_without_a_disassembler_there_are_source_lines():
    function = annotated(record_loops(), env=preloading("no_llvm"))
    assert (function["view"], notes_of(function)) == ("source", {"no_disassembler"})


def test_source_text_stays_text():
    Path("odd.c").write_bytes(
        b"\xef\xbb\xbfint main(void) { for (volatile int i = 0; i < 1e8; i++); } // \x1b[2J\xff\r\n"
    )
    run(tool("gcc"), "-g", "odd.c", "-o", "odd")
    text = record("--", "./odd").read("annotate", "main").stdout
    assert "odd.c:1  int main(void) {" in text
    assert "// \\x1b[2J\\xff\n" in text


def test_arm64_on_any_host():
    Path("f.s").write_text(
        ".arch armv8.2-a+sve\n.globl _start\n.type _start,%function\n_start: ptrue p0.b\n"
        "1: ldadd x0, x1, [x2]\ncbnz x1, 1b\nbl other\n.size _start, .-_start\n"
        ".type other,%function\nother: ret\n.size other, 4\n"
    )
    run(tool("aarch64-linux-gnu-gcc"), "-nostdlib", "-static", "f.s", "-o", "f")
    start = int(next(iter(objdump("f", "_start", "aarch64-linux-gnu-objdump"))), 16)
    writer = synthetic.Writer()
    records = [
        writer.mmap(str(Path("f").absolute()), 0x400000, 0x1000),
        writer.sample(synthetic.USER, start + 4, time=2),
    ]
    Path("perf.data").write_bytes(writer.file(b"".join(records)))
    lines = annotated(Recording(Path("perf.data")), "--no-source")["lines"]
    assert [line["text"].split()[0] for line in lines[1:]] == ["ptrue", "ldadd", "cbnz", "bl"]
    assert (lines[2]["self"]["samples"], lines[3]["target"], lines[4]["callee"]) == (1, 2, "other")


@pytest.mark.once
def test_a_jitdumps_code():
    need_x86()
    Path("a.js").write_text(
        "function churn(n) {\n  let x = 1;\n"
        "  for (let i = 1; i < n; i++) x = (x * 31 + i) % 7919;\n  return x;\n}\n"
        "for (let i = 0; i < 4000; i++) churn(20000);\n"
    )
    node = fetched_tool("nodejs-22/bin/node")
    function = annotated(record("--no-runtimes", "--", node, "--perf-prof", "a.js"))
    assert "churn" in function["symbol"]
    instructions = of_kind(function, "instruction")
    assert any("0x1eef" in line["text"] for line in instructions)
    assert sum(line["self"]["samples"] for line in instructions) == function["self"]["samples"]


@pytest.mark.once
def test_a_python_function_shows_its_source():
    need_x86()
    Path("a.py").write_text(
        "def job():\n    few = sorted(range(100))\n    for _ in range(30):\n"
        "        many = sorted(range(200000), key=str)\njob()\n"
    )
    function = annotated(record("--", "/usr/bin/python3", "a.py"))
    hottest = function["lines"][function["hottest"]]
    assert (function["symbol"], function["view"], hottest["line"]) == ("job", "source", 4)
    assert "many" in hottest["text"]


def test_wrong_names_and_flags():
    recording = record("--", workload("loops"), 20)
    assert "did you mean 'main'?" in recording.read("annotate", "mian", status=1).stderr
    assert "one function" in recording.read("annotate", "a", "b", status=2).stderr
    assert "att" in recording.read("annotate", "-M", "motorola", status=2).stderr


def test_on_a_terminal_it_opens_at_the_hottest_instruction():
    recording = record_loops()
    function = annotated(recording, "-M", "intel")
    hottest = function["lines"][function["hottest"]]
    with in_tmux("annotate", "-M", "intel", "-i", recording.path) as pane:
        pane.until(f"{hottest['address'][2:]}  {hottest['text']}")
        pane.press("Escape")
        pane.until("__libc_start_main")


def test_a_call_leads_to_its_own_namesake():
    work = "static void work(void) {{ for (volatile long i = 0; i < {}; i++); }}\n"
    Path("a.c").write_text(work.format(2e8) + "void b(); int main() { work(); b(); }")
    Path("b.c").write_text(work.format(4e7) + "void b(void) { work(); }")
    run(tool("gcc"), "-g", "a.c", "b.c", "-o", "ab")
    with in_tmux("annotate", "-i", record("-e", "cpu-clock:u", "--", "./ab").path, "b") as pane:
        pane.until_on("work$")
        pane.press("Enter")
        pane.until("b.c:1")


def page_of(recording, *flags):
    recording.read("export", "-o", "page.html", *flags)
    return Path("page.html").absolute()


def test_a_page_copies_only_what_it_is_asked_to():
    need_root()
    recording = record_loops()

    def copied(*flags):
        text = page_of(recording, *flags).read_text()
        return bool(re.search(r'"[is]?div\w* ', text)), "value * 3" in text

    assert [copied(), copied("--annotate")] == [(False, False), (True, False)]
    assert copied("--annotate", "--sources") == (True, True)
    Path("loops.c").write_text("\n".join(SOURCE))
    assert copied("--annotate", "--sources") == (True, False)
    recording = record("--", "./loops", 300)
    assert copied("--annotate", "--sources") == (True, False)
    Path("loops").chmod(0o700)
    assert copied("--annotate") == (False, False)
    Path("loops").unlink()
    recording = record_loops()
    Path().chmod(0o700)
    assert copied("--annotate", "--sources") == (False, False)


def test_a_page_has_no_address_of_the_kernels():
    need_root()
    recording = record("--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=3000")
    text = page_of(recording, "--annotate").read_text()
    assert "its addresses are not for sharing" in text
    assert not re.search("ffff[0-9a-f]{12}", text.partition('"annotations"')[2].partition("<")[0])


@pytest.mark.once
@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_the_code_tab_opens_at_the_hottest_instruction(browser):
    recording = record_loops()
    function = annotated(recording)
    hottest = function["lines"][function["hottest"]]
    page = Tab(shared_browser(browser), page_of(recording, "--annotate", "--sources"))
    page.find("#show-code").click()
    page.open(page.address("tab=code"))
    (row,) = page.each("#code tr[aria-current]")
    assert row.endswith(f"{hottest['address'][2:]}  {hottest['text']}")
    assert page.each("#code-name") == ["work"]
    assert any("sum += scale" in line for line in page.each("#code .of-source"))
    page.find("#hottest").find_element("xpath", ".//*[. = 'scale']").click()
    assert page.each("#code-name") == ["scale"]
    assert any("div" in line for line in page.each("#code .of-instruction"))
