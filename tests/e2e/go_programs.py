"""Building tests/workloads/runtime_calls.go, and what must hold of its stacks."""

from harness import WORKLOADS, fetched_tool, new_folder, run, tool, tools_folder

VERSIONS = ["debian", "1.26"]


def build(version, flags="", cgo=False, name="runtime_calls", **variables):
    go = tool("go") if version == "debian" else fetched_tool(f"go-{version}/bin/go")
    program = new_folder() / "program"
    sources = [WORKLOADS / f"{name}.go", *[WORKLOADS / "runtime_calls_c.go"] * cgo]
    env = {
        "GOCACHE": str(tools_folder() / "go-cache"),
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
        "CGO_ENABLED": str(int(cgo)),
        "CC": "gcc",
        **variables,
    }
    run(go, "build", f"-ldflags={flags}", "-o", program, *sources, env=env, timeout=600)
    return program


def whole(stacks):
    return stacks.where(lambda stack: stack[1] != "[cut]")


def assert_allocation_is_under_its_goroutine(stacks, share):
    stacks = stacks.where(lambda stack: stack[1] in ("runtime.goexit", "[cut]"))
    taking = stacks.under("runtime.(*mheap).allocSpan").where(
        lambda stack: any(frame.startswith("runtime.(*mheap).alloc.func") for frame in stack)
    )
    assert whole(taking).total() > share * taking.total() > 0
    assert whole(taking) == whole(taking).under("runtime.(*mheap).alloc")
    large = whole(taking).under("runtime.(*mcache).allocLarge")
    assert large.share("runtime.(*mheap).alloc", "runtime.systemstack") > 0.9
    assert large.under("main.repeat", "main.allocate").total() > 0.9 * large.total() > 0


def _least_share_under_goroutines(stacks):
    """Also asserts that no stack is wrong."""
    calls = ("runtime.cgocall", "runtime.asmcgocall")
    burning, spinning = stacks.under("burn"), stacks.under("main.spin")
    assert whole(burning) == burning.under("main.repeat", "main.brief").under(*calls)
    assert whole(spinning) == spinning.under("main.calling").under(*calls).under("call_back")
    # Which of two callers has made a brief call cannot be known afterwards.
    wrong = stacks.under("main.left").under("only_right") + stacks.under("main.right").under(
        "only_left"
    )
    assert wrong.total() <= 3 < stacks.under("only_left").total()
    shares = [whole(part).total() / part.total() for part in (burning, spinning)]
    return min(*shares, stacks.under("only_left").share("runtime.cgocall"))


def assert_c_is_under_its_goroutine(record, share):
    """One late reading can leave a call cut for a whole recording, so there are up to three."""
    shares = (_least_share_under_goroutines(record().stacks("--no-inline")) for _ in range(3))
    assert any(each > share for each in shares)
