"""The frames of Ruby and of PHP, in programs whose profile is known."""

import pytest
from harness import WORKLOADS, Stacks, fetched_tool, need_x86, record, tool

pytestmark = pytest.mark.once

DEBIAN = ["ruby", "php"]
VERSIONS = [*DEBIAN, "ruby-3.2", "ruby-3.3", "ruby-3.4", "ruby-4.0", "php-8.1", "php-8.5"]
OPCACHE_JIT = ("-dopcache.enable_cli=1", "-dopcache.jit=tracing", "-dopcache.jit_buffer_size=8M")


def record_way(version, way, flags=()):
    need_x86()
    language = version.partition("-")[0]
    program = tool(version) if version in DEBIAN else fetched_tool(f"{version}/bin/{language}")
    script = WORKLOADS / ("known_answers." + {"ruby": "rb", "php": "php"}[language])
    return record("--", program, *flags, script, way)


def uncut(recording, *names):
    """The stacks that are not cut, with only these functions."""
    result = Stacks()
    for stack, samples in recording.stacks().where(lambda stack: stack[1] != "[cut]").items():
        bare = (frame.partition(" [")[0] for frame in stack[1:])
        result[(stack[0], *(name for name in bare if name in names))] += samples
    return result


@pytest.mark.parametrize("version", DEBIAN)
def test_shares_of_brief_calls(version):
    stacks = uncut(record_way(version, "shares"), "repeat", "heavy", "light", "spin")
    heavy, light = (stacks.under("repeat", name, "spin").total() for name in ("heavy", "light"))
    assert heavy + light > 4000
    assert heavy / (heavy + light) == pytest.approx(0.75, abs=0.05)


@pytest.mark.parametrize("version", DEBIAN)
@pytest.mark.parametrize("way, a, b", [("pairs", *"ab"), ("helpers", "by_way_of_a", "by_way_of_b")])
def test_no_function_is_under_a_caller_that_never_calls_it(version, way, a, b):
    stacks = uncut(record_way(version, way), a, b, *"xy")
    assert min(stacks.under(a, "x").total(), stacks.under(b, "y").total()) > 300
    assert stacks.share(a, "y") + stacks.share(b, "x") < 0.005


@pytest.mark.parametrize("version", VERSIONS)
def test_names_and_lines(version):
    recording = record_way(version, "lines")
    rows = recording.read("report", "--sort", "srcline").stdout.partition("Self")[2].split("\n")
    if version.startswith("ruby"):
        assert rows[1].endswith(" long.rb:303")
        assert uncut(recording, "lines", "repeat", "long").under("lines", "repeat", "long")
    else:
        loop = (WORKLOADS / "known_answers.php").read_text().split("\n").index("function x() {") + 2
        assert rows[1].endswith(f" known_answers.php:{loop}")
        assert uncut(recording, "{main}", "lines", *"ax").under("{main}", "lines", "a", "x")


def assert_only_ways(recording, ways):
    """Each way has its own frames, though several end in the same function at the same depth."""
    spinning = uncut(recording, *{name for way in ways for name in way}).where(
        lambda stack: stack[-1] in ("spin", "x", "y")
    )
    counts = [spinning.where(lambda stack, way=way: stack[1:] == way).total() for way in ways]
    assert min(counts) > 40
    assert sum(counts) > 0.99 * spinning.total()


@pytest.mark.parametrize("version", ["ruby", "ruby-3.4"])
def test_rubys_blocks_and_fibers(version):
    ways = [
        ("kinds", "initialize", "spin"),
        ("kinds", "block in <class:Shop>", "light", "spin"),
        ("kinds", "method_missing", "heavy", "spin"),
        ("kinds", "größe", "spin"),
        ("b", "y"),
    ]
    assert_only_ways(record_way(version, "kinds"), ways)


@pytest.mark.parametrize("version", ["php", "php-8.5"])
def test_phps_methods_generators_and_fibers(version):
    ways = [
        ("step", "Shop::__construct", "spin"),
        ("step", "Shop::__get", "heavy", "spin"),
        ("step", "Shop::shelves", "light", "spin"),
        ("step", "größe", "spin"),
        ("step", "a", "x"),
        ("b", "y"),
    ]
    assert_only_ways(record_way(version, "kinds"), ways)


@pytest.mark.parametrize("version", DEBIAN)
def test_deep_recursion(version):
    spinning = uncut(record_way(version, "recursion"), "descend", "spin").under("spin")
    assert spinning.total() > 1000
    assert {stack.count("descend") for stack in spinning} == {1001}


def test_rubys_threads_and_forks():
    assert uncut(record_way("ruby", "threads"), "light").under("light").total() > 2500
    stacks = uncut(record_way("ruby", "forks"), "forks", *"ab")
    assert min(stacks.under("forks", work).total() for work in "ab") > 700


@pytest.mark.parametrize(
    "version, flags", [("ruby-3.4", ["--yjit"]), ("php", OPCACHE_JIT), ("php-8.5", OPCACHE_JIT)]
)
def test_a_stack_that_lacks_compiled_functions_is_cut(version, flags):
    compiled = record_way(version, "lines", flags).stacks().under("[jit]")
    assert compiled.share("[cut]") > 0.99


def test_a_compiled_regular_expression_cuts_nothing():
    assert record_way("php", "patterns").stacks().under("[jit]").share("[cut]") < 0.5
