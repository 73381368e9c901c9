"""Functions of one name are told apart, and the pieces of one function are kept together."""

import json
import os
from pathlib import Path

import pytest
from harness import WORKLOADS, record, run, tool

KEEP = "__attribute__((noipa))"


def build(compiler, *flags, **sources):
    """Builds ./app. A keyword such as left_util_c stands for left/util.c."""
    paths = []
    for name, text in sources.items():
        *folders, stem, suffix = name.split("_")
        paths.append(Path(*folders, f"{stem}.{suffix}"))
        paths[-1].parent.mkdir(exist_ok=True)
        paths[-1].write_text(f'#include "burn.h"\n{text}\n')
    units = [path for path in paths if path.suffix != ".h"]
    options = ("-O2", "-fno-optimize-sibling-calls", "-I", WORKLOADS, "-I.")
    run(tool(compiler), *options, *flags, *units, "-o", "app")


def milliseconds(recording, *flags):
    """The own time of each of the program's functions that has any to speak of."""
    [event] = json.loads(recording.read("report", "--json", *flags).stdout)["events"]
    rows = [row for row in event["rows"] if row["dso"] == "app" and row["self"]["weight"] > 8e6]
    assert len({row["symbol"] for row in rows}) == len(rows)
    return {row["symbol"]: row["self"]["weight"] / 1e6 for row in rows}


def ranking(recording, *flags):
    return list(milliseconds(recording, *flags))


def build_namesakes(*flags):
    def side(name, time):
        return f"{KEEP} static void step() {{ burn({time}); }} void {name}() {{ step(); }}"

    main = f"""void left(), right();
        {KEEP} void parse(int) {{ burn(160); }}
        {KEEP} void parse(const char *) {{ burn(100); }}
        int main() {{ parse(1); parse(""); left(); right(); }}"""
    build("g++", *flags, main_cc=main, left_cc=side("left", 55), right_cc=side("right", 20))


NAMESAKES = ["parse(int)", "parse(char const*)", "step [left.cc]", "step [right.cc]"]


@pytest.mark.parametrize("flags", [(), ("-g",)], ids=["symbols", "dwarf"])
def test_overloads_and_private_functions_are_apart_in_every_output(flags):
    build_namesakes(*flags)
    recording = record("--", "./app")
    assert ranking(recording) == NAMESAKES
    assert recording.stacks().functions() >= set(NAMESAKES)
    for output in ("svg", "html", "pprof", "firefox"):
        written = recording.read("export", "-f", output, "-o", "out", text=False) and Path("out")
        contents = run("zcat", "-f", written, text=False).stdout
        assert all(name.encode() in contents for name in NAMESAKES), output
    Path("app").unlink()
    assert ranking(recording) == NAMESAKES


def test_a_filter_takes_a_label_or_a_bare_name():
    build_namesakes("-g")
    recording = record("--", "./app")
    assert ranking(recording, "-S", "parse") == NAMESAKES[:2]
    for label in NAMESAKES:
        assert ranking(recording, "-S", label) == [label]


@pytest.mark.parametrize("flags", [(), ("-g",), ("-flto",)], ids=["symbols", "dwarf", "lto"])
def test_files_of_one_name_keep_their_functions_apart(flags):
    def util(name, time):
        return f"{KEEP} static void step(void) {{ burn({time}); }} void {name}(void) {{ step(); }}"

    main = "void a(void), b(void); int main(void) { a(); b(); }"
    build("gcc", *flags, main_c=main, a_util_c=util("a", 80), b_util_c=util("b", 30))
    first, second = ranking(record("--", "./app"))
    assert first.startswith("step") and second.startswith("step")


@pytest.mark.parametrize("flags", [(), ("-g",)], ids=["symbols", "dwarf"])
def test_clones_stay_one_function(flags):
    main = f"""volatile int rare = 1;
        {KEEP} __attribute__((cold)) void complain(void) {{ rare = 1; }}
        {KEEP} void work(void) {{ burn(40); if (rare) {{ complain(); burn(40); complain(); }} }}
        __attribute__((noinline)) static void scaled(const int *time, int idle) {{ burn(*time); }}
        int main(int count) {{ int time = 30 * count; work(); scaled(&time, 7); }}"""
    build("gcc", "-w", *flags, main_c=main)
    symbols = run("nm", "app").stdout
    assert " work.cold" in symbols and " scaled." in symbols
    recording = record("--", "./app")
    assert ranking(recording) == ["work", "scaled"]
    assert "work.cold" in recording.read("script").stdout


@pytest.mark.once
@pytest.mark.parametrize(
    ("compiler", "flag"), [("gcc", "-g"), ("clang", "-g"), ("clang", "-gline-tables-only")]
)
def test_a_function_from_a_header_is_one_wherever_it_was_copied(compiler, flag):
    build(
        compiler,
        flag,
        shared_h="ALWAYS_INLINE void helper(int time) { burn(time); }",
        main_c='#include "shared.h"\nvoid other(void); int main(void) { helper(30); other(); }',
        sub_other_c='#include "../shared.h"\nvoid (*volatile call)(int) = helper;'
        "void other(void) { call(30); helper(30); }",
    )
    assert ranking(record("--", "./app")) == ["helper"]


def test_a_go_function_may_be_called_cold():
    Path("app.go").write_text(
        "package main\nvar sink int\n//go:noinline\n"
        "func cold() { for i := 0; i < 100000000; i++ { sink += i } }\nfunc main() { cold() }\n"
    )
    run(tool("go"), "build", "-o", "app", "app.go")
    recording = record("--", "./app")
    Path("app").unlink()
    assert ranking(recording) == ["main.cold"]


def test_a_label_without_a_size_has_only_its_own_code():
    Path("labels.s").write_text("""
        .text
        .globl never_runs, spins
        spins:      dec %rdi
                    jnz spins
                    ret
        never_runs: ret
        .section .note.GNU-stack,"",@progbits
    """)
    main = f"""void spins(long);
        {KEEP} static void hidden(void) {{ burn(50); }}
        void run(void) {{ spins(100000000); hidden(); }}"""
    Path("work.c").write_text(f'#include "burn.h"\n{main}\n')
    for flags in ((), ("-fno-asynchronous-unwind-tables",)):
        library = ("-shared", "-fPIC", "-s", "labels.s", "work.c", "-o", "libwork.so")
        run(tool("gcc"), "-O2", "-I", WORKLOADS, *flags, *library)
        Path("main.c").write_text("void run(void); int main(void) { run(); }")
        run(tool("gcc"), "main.c", "./libwork.so", "-o", "app")
        stacks = record("--", "./app").stacks()
        assert stacks.share("spins") > 0.1
        assert "never_runs" not in stacks.functions()


RUST = """
    struct Parser; struct Printer; trait Job { fn run(&self, value: u64) -> u64; }
    macro_rules! keep { ($v:expr) => { unsafe { std::ptr::read_volatile(&$v) } } }
    impl Parser {
        #[inline(always)]
        fn run(&self, mut v: u64) -> u64 {
            let (_brace, mut n) = ('{', 120_000_000u64); // }
            while n > 0 { v = v.wrapping_mul(v) + 1; n -= 1; } v
        }
    }
    impl Job for Printer {
        #[inline(always)]
        fn run(&self, mut v: u64) -> u64 {
            let mut n = 40_000_000u64;
            while n > 0 { v = v.wrapping_mul(v) + 3; n -= 1; } v
        }
    }
    fn main() {
        let three = 3;
        println!("{}", Parser.run(keep!(three)) ^ Printer.run(keep!(three)));
    }
"""


def runs(recording):
    stacks = recording.stacks()
    names = [name for name in stacks.functions() if "run" in name and "rt::" not in name]
    return sorted((name for name in names if stacks.share(name) > 0.1), key=stacks.share)[::-1]


@pytest.mark.once
@pytest.mark.parametrize("level", ["line-tables-only", "1", "2"])
def test_inlined_rust_methods_say_whose_they_are(level):
    Path("app.rs").write_text(RUST)
    # rustup finds its compilers through the real home.
    rustc, home = (tool("rustc"), "-O", "app.rs"), {"HOME": os.environ.get("HOME", "/")}
    if run(*rustc, f"-Cdebuginfo={level}", env=home, status=None).returncode:
        run(*rustc, "-Cdebuginfo=1", env=home)  # Before Rust 1.71 it had that name.
    recording = record("--", "./app")
    parser, printer = runs(recording)
    assert "Parser" in parser and "Printer" in printer

    # A source that has changed since says nothing, and they are still two.
    Path("app.rs").write_text(RUST.replace("Parser", "Wrong"))
    run("touch", "-d", "tomorrow", "app.rs")
    first, second = runs(recording)
    assert "Wrong" not in first + second
