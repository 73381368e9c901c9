"""JavaScript's frames in Node, with no flags."""

import re
from collections import Counter
from pathlib import Path

import pytest
from harness import (
    REPOSITORY,
    fetched_tool,
    hear,
    need_x86,
    record,
    run,
    start,
    tool,
    until_it_has_run,
    workload,
)

pytestmark = pytest.mark.once
VERSIONS = (20, 22, 24)
each_version = pytest.mark.parametrize("version", VERSIONS)

# The clock is the process's CPU time, so that a busy machine yields as many samples.
PRELUDE = """let sink = 1;
function spin(steps) {
    let value = sink;
    for (let i = 0; i < steps; i++) value = Math.imul(value, value) + i | 0;
    sink = value;
}
function repeat(milliseconds, work) {
    const used = () => { const { user, system } = process.cpuUsage(); return user + system; };
    for (const end = used() + 1000 * milliseconds; used() < end;) work();
}
"""
TIERS = {
    "interpreted": ("--max-lazy", "--no-sparkplug", "--no-maglev", "--no-opt"),
    "baseline": ("--always-sparkplug", "--no-maglev", "--no-opt"),
    "maglev": ("--maglev", "--no-turbofan"),
    "optimised": (),
}


@pytest.fixture(autouse=True)
def on_x86():
    need_x86()


def node(version=24):
    return fetched_tool(f"nodejs-{version}/bin/node")


def script(text, name="app.js"):
    Path(name).write_text(PRELUDE + text)
    return name


def profile(text, *flags, version=24, rate=2000):
    """Neither the program nor its source is there when the recording is read."""
    recording = record("-F", rate, "--", node(version), *flags, script(text))
    Path("app.js").unlink()
    return recording


def having(stacks, *names):
    """The stacks that have all these frames, outermost first, with or without others between."""

    def has_all(stack):
        frames = iter(stack)
        return all(name in frames for name in names)

    return stacks.where(has_all)


def whole_share(recording):
    said = re.search(r"([\d.]+)% whole", recording.result.stderr)
    return float(said[1]) / 100


@pytest.mark.parametrize(("version", "steps"), [(20, 4000), (22, 4000), (24, 4000), (24, 4000000)])
def test_shares_are_those_of_the_work(version, steps):
    """The steps vary, so that the calls cannot fall in step with the samples.

    Each has a division, so that the inlined copies of the loop are alike in speed.
    """
    text = f"""
        function divide(steps) {{
            let value = sink;
            for (let i = 0; i < steps; i++) value = (Math.imul(value, value) >>> 1) % (i | 1) | 1;
            sink = value;
        }}
        function heavy(steps) {{ for (let i = 0; i < 3; i++) divide(steps); }}
        function light(steps) {{ divide(steps); }}
        function both() {{
            for (let done = 0; done < 1e6; done += {steps}) {{
                const steps = {steps} * (0.5 + Math.random()) | 0;
                heavy(steps);
                light(steps);
            }}
        }}
        repeat(1500, both);
    """
    recording = record("-F", 4000, "--", node(version), script(text))
    stacks = recording.stacks()
    heavy, light = (stacks.under("both", name, "divide").total() for name in ("heavy", "light"))
    assert heavy + light > 0.8 * having(stacks, "repeat").total() > 1000
    assert heavy / (heavy + light) == pytest.approx(0.75, abs=0.03)
    assert whole_share(recording) >= 0.98


PAIRS = """function x() { spin(4000); }
function y() { spin(4000); }
function a() {
    x();
    sink++;
}
function b() {
    sink++;
    y();
}
repeat(400, function both() { for (let i = 0; i < 100; i++) { a(); b(); } });
"""


@pytest.mark.parametrize(
    ("version", "tier"),
    [
        (version, tier)
        for version in VERSIONS
        for tier in TIERS
        if (version, tier) != (20, "maglev")
    ],
)
def test_each_tier_has_true_callers_and_lines(version, tier):
    recording = profile(PAIRS, *TIERS[tier], version=version)
    stacks = having(recording.stacks(), "both")
    true = stacks.under("a", "x", "spin").total(), stacks.under("b", "y", "spin").total()
    assert min(true) > 0.3 * stacks.total() > 100
    spinning = recording.stacks().under("spin")
    assert having(spinning, "_start").total() > 0.97 * spinning.total()
    assert (having(stacks, "a", "y") + having(stacks, "b", "x")).total() < 0.005 * stacks.total()

    text = recording.read("script", "-F", "ip,sym,srcline").stdout
    lines = Counter(re.findall(r" (a|b|spin)\n  app\.js:(\d+)", text))
    for name, line in (("a", "14"), ("b", "19"), ("spin", "4")):
        assert lines[name, line] > 0.9 * sum(n for (it, _), n in lines.items() if it == name) > 0


@each_version
def test_callers_in_discarded_code_keep_their_place(version):
    text = """
        function slow(discards) { if (discards) { %DeoptimizeFunction(outer); spin(1e8); } }
        function first(discards) { slow(discards); }
        function second() { slow(false); }
        function outer(discards) { first(discards); second(); }
        %NeverOptimizeFunction(slow);
        for (const it of [first, second, outer]) %PrepareFunctionForOptimization(it);
        outer(false);
        %OptimizeFunctionOnNextCall(outer);
        outer(true);
    """
    stacks = profile(text, "--allow-natives-syntax", version=version).stacks().under("spin")
    assert stacks.under("outer", "first", "slow").total() > 0.97 * stacks.total() > 50


@each_version
def test_functions_have_names_that_people_can_find(version):
    variables = ", ".join(f"v{i} = 0" for i in range(80))
    Path("módulo 1.mjs").write_text(
        PRELUDE.replace("\n", "\r\n")
        + f"""const shop = {{}};
        shop.checkOut = function () {{ [1].forEach(() => new Cart().größe𝒳()); }};
        class Cart {{ größe𝒳() {{ crowded(); }} }}
        function crowded() {{ let {variables}; spin(1e6); return () => eval("v0"); }}
        async function later() {{ await 0; repeat(500, shop.checkOut); }}
        await later();
        """
    )
    recording = record("-F", 2000, "--", node(version), "módulo 1.mjs")
    names = ("later", "shop.checkOut", "(anonymous módulo 1.mjs:12)", "größe𝒳", "crowded", "spin")
    stacks = recording.stacks().under("spin")
    assert having(stacks, *names).total() > 0.95 * stacks.total() > 50


@each_version
def test_builtins_and_add_ons_stand_between_functions(version):
    Path("addon.node").write_bytes(workload("node_addon", "-shared", "-fPIC").read_bytes())
    text = """
        const addon = require("./addon.node");
        function inner() { spin(20000); }
        function outer() { addon(inner); }
        function compare(left, right) { spin(20000); return left - right; }
        function sorter() { [2, 1].sort(compare); }
        repeat(400, () => { outer(); sorter(); });
    """
    stacks = profile(text, version=version).stacks()
    native, sorting = stacks.under("call_back"), stacks.under("compare")
    assert having(native, "outer", "call_back").total() > 0.98 * native.total()
    assert having(native, "outer", "call_back", "inner", "spin").total() > 50
    assert having(native, "sorter").total() == 0
    through = having(sorting, "sorter", "Builtins_ArrayPrototypeSort", "compare")
    assert through.total() > 0.98 * sorting.total() > 50


@each_version
def test_code_that_is_moved_and_freed_gets_no_other_name(version):
    text = """
        for (let phase = 0; phase < 16; phase++) {
            process.title = "phase" + phase;
            repeat(25, eval(`(function work${phase}() {
                for (let i = 0; i < 1000; i++) [i].map(function inner${phase}() { spin(50); });
            })`));
            gc();
        }
    """
    flags = ("--expose-gc", "--compact-on-every-full-gc", "--max-semi-space-size=1")
    named = Counter()
    for (thread, *frames), count in profile(text, *flags, version=version).stacks().items():
        for phase in re.findall(r"\b(?:work|inner)(\d+)", ";".join(frames)):
            named[thread == f"phase{phase}"] += count
    assert named[False] == 0
    assert named[True] > 200


DEEP = """
    function dive(depth) { if (depth) dive(depth - 1); else spin(200000); sink++; }
    function a() { dive(1000); }
    function b() { dive(1000); }
"""


@pytest.mark.parametrize("tier", ["interpreted", "optimised"])
def test_deep_recursion_is_whole(tier):
    """At a higher rate, a sanitized recorder falls behind, and then makes too few copies."""
    recording = profile(DEEP + "repeat(1500, a);", *TIERS[tier], rate=500)
    stacks = recording.stacks().under("dive", "spin")
    whole = stacks.where(lambda stack: stack[1] != "[cut]")
    assert whole == having(whole, "_start", "Module._compile", "repeat", "a")
    assert {stack.count("dive") for stack in whole} == {1001}
    # Beyond the window, stacks are joined only while the recorder gets a CPU promptly.
    assert whole.total() > 0.2 * stacks.total()


def test_interpreted_callers_beyond_the_window_are_not_mistaken():
    text = DEEP.replace("else spin(200000)", "else leaf()").replace("a() {", "a() { leaf = x;")
    text = (
        text.replace("b() {", "b() { leaf = y;")
        + """
        let leaf;
        function x() { spin(20000); }
        function y() { spin(20000); }
        repeat(600, () => { for (let i = 0; i < 50; i++) { a(); b(); } });
    """
    )
    stacks = profile(text, *TIERS["interpreted"]).stacks().under("dive")
    assert (having(stacks, "a", "y") + having(stacks, "b", "x")).total() < 0.005 * stacks.total()


def test_workers_and_children_of_a_mixed_tree():
    text = """
        const { Worker, isMainThread, workerData } = require("worker_threads");
        function inChild() { spin(2e7); }
        if (!isMainThread) {
            eval(`(function worker${workerData}() { spin(2e7); })`)();
        } else if (process.send) {
            inChild();
        } else {
            for (let i = 0; i < 12; i++) new Worker(__filename, { workerData: i });
            require("child_process").fork(__filename, { execPath: process.argv[2] });
        }
        // Names are read after the samples, from a heap that must still be there.
        setTimeout(() => {}, 700);
    """
    command = f"{workload('spin')} 50; {node(22)} {script(text)} {node(20)}"
    stacks = record("-F", 2000, "--", "sh", "-c", command).stacks()
    for caller in ("main", "inChild", *(f"worker{i}" for i in range(12))):
        assert stacks.under(caller, "spin").total() > 5, caller


@each_version
def test_attaching_finds_code_that_was_made_before(version):
    """By then, V8 may have mapped its builtins a second time."""
    text = """
        function serve() { spin(1e5); }
        repeat(200, serve);
        require("fs").writeSync(1, "warm\\n");
        repeat(1e5, serve);
    """
    with start(node(version), script(text)) as process:
        hear(process)
        recording = record("-p", process.pid, "--", *until_it_has_run(process.pid, 400))
    stacks = recording.stacks().under("spin")
    assert having(stacks, "_start", "repeat", "serve").total() > 0.97 * stacks.total() > 0


@pytest.mark.parametrize("hook", ["--perf-basic-prof", "--perf-prof"])
def test_nodes_own_hooks_give_no_frame_twice(hook):
    recording = profile(PAIRS, hook, "--interpreted-frames-native-stack", version=22)
    for pid in set(recording.read("script", "-G", "-F", "pid").stdout.split()):
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    stacks = recording.stacks().under("spin")
    true = stacks.under("repeat", "both", "a", "x") + stacks.under("repeat", "both", "b", "y")
    assert true.total() > 0.95 * stacks.total() > 100
    assert having(stacks, "_start").total() > 0.97 * stacks.total()


@pytest.mark.parametrize("version", [20, 24])
def test_the_typescript_compiler_is_whole(version):
    compiler = REPOSITORY / "node_modules/typescript/lib/_tsc.js"
    if not compiler.exists():
        pytest.skip("run scripts/fetch-tools web")
    Path("empty.ts").write_text("export const one: number = 1;\n")
    recording = record("-F", 2000, "--", node(version), compiler, "--noEmit", "empty.ts")
    checking = recording.stacks().under("checkSourceElementWorker")
    assert whole_share(recording) >= 0.98
    true = having(checking, "executeCommandLine", "checkSourceFile", "checkSourceElement")
    assert true.total() > 0.97 * checking.total() > 100


def test_another_version_keeps_its_native_frames_and_is_told():
    names = ("v8dbg_SmiTag", "_ZN2v88internal7Version6major_E", "_ZN2v88internal7Version6minor_E")
    Path("old.c").write_text("int {} = 0, {} = 10, {} = 2;".format(*names))
    run(tool("gcc"), "-c", "old.c")
    recording = record("--", workload("spin", Path("old.o").absolute(), "-rdynamic"), 100)
    assert recording.result.stderr.count("V8 10.2 is not supported") == 1
    assert recording.stacks().share("main", "spin") > 0.8
