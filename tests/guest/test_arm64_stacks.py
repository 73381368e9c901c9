"""Code without tables, musl and Go on arm64 give the stacks that they give on x86-64."""

import go_programs
import pytest
from c_libraries import assert_everyday_is_whole
from guests import ARM64, boot, fetched

PERIOD = "-c 250000"
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-g0")
# On a busy host, an emulated CPU can yield under ten samples in 50 ms.
LONGER = "-DMILLISECONDS=200"


def on_musl(name, *flags):
    root = fetched("arm64") / "sysroot" / "usr"
    library = root / "lib" / "aarch64-linux-musl"
    headers = ("-nostdinc", "-isystem", root / "include" / "aarch64-linux-musl")
    parts = (library / name for name in ("crt1.o", "crti.o", "libc.a", "crtn.o"))
    linking = ("-static", "-nostdlib", "-Wl,--start-group", *parts, "-lgcc", "-Wl,--end-group")
    return ARM64.workload(name, *flags, *headers, *linking)


@pytest.fixture(scope="module")
def guest():
    cross = {"GOARCH": "arm64", "CC": f"{ARM64.triplet}-gcc"}
    files = {
        "/on-musl/everyday": on_musl("everyday", LONGER, *NO_TABLES),
        "/on-musl/half_delivered": on_musl("half_delivered", *NO_TABLES),
        "/bare/everyday": ARM64.workload("everyday", LONGER, *NO_TABLES),
        "/go/program": go_programs.build("1.26", "-s -w", **cross),
        "/cgo/program": go_programs.build("1.26", cgo=True, **cross),
    }
    with boot(ARM64, [], files) as guest:
        yield guest


def test_musl(guest):
    assert_everyday_is_whole(guest.record(f"{PERIOD} -- /on-musl/everyday"), "__clone")


def test_code_without_tables_or_frame_pointers(guest):
    assert_everyday_is_whole(guest.record(f"{PERIOD} -- /bare/everyday"))


def test_a_signal_that_is_half_delivered_gives_no_false_base(guest):
    stacks = guest.record(f"{PERIOD} -- /on-musl/half_delivered").stacks().under("handler")
    whole = go_programs.whole(stacks)
    assert stacks and whole == whole.under("main")


def test_go(guest):
    stacks = guest.record(f"{PERIOD} -- /go/program six times the usual length").stacks(
        "--no-inline"
    )
    switched = stacks.under("runtime.systemstack")
    others = {"runtime.systemstack", "__kernel_rt_sigreturn"}
    # The runtime's own allocations as it starts are small, and slow under emulation.
    ours = stacks.under("runtime.mallocgcLarge").where(others.isdisjoint)
    assert ours.share("[cut]") < 0.1
    assert ours.share("main.repeat", "main.allocate") > 0.8
    taking = go_programs.whole(switched.under("runtime.(*mheap).alloc.func1"))
    assert taking == taking.under("runtime.(*mheap).alloc", "runtime.systemstack")


def test_go_calls_of_c_and_back(guest):
    """At a higher rate, an emulated recorder falls behind, and confirms no goroutine in time."""
    flags = "-c 1000000 -- /cgo/program four times longer"
    go_programs.assert_c_is_under_its_goroutine(lambda: guest.record(flags), 0.3)
