"""ringtap record --push: its flags, and the profiles that arrive."""

import contextlib
import re
import signal
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from harness import binary, finish, hear, ringtap, run, start, tell, tool, wait_until, workload
from pushing import QUICK, SECRET, decode, push, pusher, serve, totals

pytestmark = pytest.mark.usefixtures("no_proxies")
FAULTS = ("-e", "page-faults", "-c", 1, "-m", "16M", "--push-interval", "1h")


def test_profiles_arrive_with_every_sample_and_no_file_is_written(folder):
    flags = ("--push-label", "zone=a b&é", "--push-label", "host=one", "--push-tenant", "team-1")
    with serve() as server:
        result = push(server.url + "/base/", *flags, milliseconds=300)
    assert not list(folder.iterdir())
    assert totals(result).profiles == len(server.posts) >= 2
    for post in server.posts:
        assert post.path == "/base/ingest"
        assert post.query["name"] == "spin{zone=a b&é,host=one}"
        assert post.query["format"] == "pprof"
        assert (
            time.time() - 600 < int(post.query["from"]) <= int(post.query["until"]) <= time.time()
        )
        assert post.headers["X-Scope-OrgID"] == "team-1"
        assert "Authorization" not in post.headers
    profile = decode(*server.posts)
    assert profile.types == ["samples/count", "cpu/nanoseconds"]
    assert profile.stacks.total() == totals(result).samples
    assert server.pyroscope.stacks() == profile.stacks
    assert not server.pyroscope.dropped_labels
    assert profile.stacks.share("main", "spin") > 0.8


def push_whole(*words):
    """Pushes, and gives the server once it is known to have kept every sample."""
    with serve() as server:
        result = ringtap("record", "--push", server.url, *words)
    assert not server.refusals
    assert totals(result).dropped == 0
    assert server.pyroscope.stacks().total() == totals(result).samples
    return server


def test_the_time_of_processes_too_brief_to_be_sampled_is_told():
    with serve() as server:
        result = ringtap(
            "record", "--push", server.url, "-F", 9, "--", workload("churn"), "commands", 300
        )
    assert "of the CPU time has no samples" in result.stderr


def test_many_stacks_are_split_and_each_arrives_once():
    program = workload("paths", "-fno-omit-frame-pointer")
    server = push_whole(*FAULTS, "--call-graph", "fp", "--", program, 15, 20000)
    paths = server.pyroscope.stacks().where(lambda stack: stack[-1] == "fault")
    assert len(paths) == paths.total() == 20000
    assert decode(*server.posts).stacks == server.pyroscope.stacks()


def build_long_names(count, chained):
    """Functions whose names have 30 KB, and which each cause a page fault."""
    lines = ["volatile char pages[999][1 << 16];"]
    for n in range(count):
        call = f"f{n - 1}();" if chained and n else ""
        lines += [f'void f{n}(void) __asm__("f{n}_{"x" * 30000}");']
        lines += [f"void f{n}(void) {{ {call} pages[{n + 1}][0] = 1; }}"]
    body = "".join(f"f{n}();" for n in range(count - 1 if chained else 0, count))
    Path("long.c").write_text("\n".join([*lines, f"int main(void) {{ {body} }}"]))
    run(tool("gcc"), "long.c", "-o", "long")
    return "./long"


@pytest.mark.parametrize("chained", [False, True])
def test_long_names_are_split_by_size_and_sent_at_the_servers_rate(chained):
    count = 40 if chained else 160
    program = build_long_names(count, chained)
    stacks = push_whole(*FAULTS, "--call-graph", "fp", "--", program).pyroscope.stacks()
    leaves = {stack[-1] for stack in stacks if re.match(r"f\d+_x", stack[-1])}
    assert {leaf.split("_")[0] for leaf in leaves} == {f"f{n}" for n in range(count)}
    assert any(leaf.endswith("…") for leaf in leaves) == chained


def test_a_deep_stack_keeps_both_ends():
    stacks = push_whole("-F", 500, "--", workload("deep"), 1100, 1, 60).pyroscope.stacks()
    deepest = stacks.under("descend", "heavy").under("main", "descend")
    assert deepest.under("descend", "[frames left out]", "descend") == deepest
    assert {len(stack) for stack in deepest} == {1 + 1000}


def test_as_many_labels_as_are_allowed_pass():
    labels = [f"--push-label=key{n}=value" for n in range(23)]
    longest = f"--push-label={'k' * 1024}={'v' * 2048}"
    assert push_whole(*QUICK, *labels, longest, "--", workload("spin"), 50).posts


def test_a_profile_that_never_fits_does_not_block_the_others():
    script = f"{build_long_names(10, False)}; echo; read _; {workload('spin')} 1; echo; read _"
    flags = (*FAULTS, "--call-graph", "fp")
    with serve(burst=25000) as server, pusher(server.url, script, *flags) as process:
        hear(process)
        process.send_signal(signal.SIGUSR2)
        wait_until(lambda: server.refusals)
        tell(process)
        hear(process)
        process.send_signal(signal.SIGUSR2)
        wait_until(lambda: server.pyroscope.stacks().of_thread("spin"))
        result = finish(process, feed="\n")
    assert "the server says: no room in the rate limit" in result.stderr
    assert totals(result).dropped == 1


def test_a_running_process_is_sampled_at_19_hz_and_sent_on_a_signal():
    with serve() as server, start(workload("spin"), 100_000) as target:
        flags = ("--push-service", "shop", "--push-interval", "1h", "--ready-fd", 1)
        with start(binary(), "record", "--push", server.url, *flags, "-p", target.pid) as process:
            hear(process)
            wait_until(lambda: process.send_signal(signal.SIGUSR2) or server.posts)
            process.terminate()
            finish(process)
    assert server.posts[0].query["name"] == "shop{}"
    assert f"Period: {10**9 // 19}\n" in decode(server.posts[0]).text


def test_programs_that_have_ended_are_let_go_and_the_others_keep_their_names():
    passing = workload("spin", "-Wl,--build-id=0x0123456789abcdef")
    loop = "while [ $((n+=1)) -lt 30000 ]; do :; done"
    script = f"{passing} 30; echo gone; read _; {workload('spin')} 50; {loop}"

    def is_it(fd):
        """The recorder holds the file itself, or a copy in memory once it has been sampled."""
        if fd.readlink().name.startswith("memfd:"):
            return fd.read_bytes() == passing.read_bytes()
        return fd.readlink() == passing

    def holds_it():
        with contextlib.suppress(FileNotFoundError):
            return any(map(is_it, Path(f"/proc/{process.pid}/fd").iterdir()))
        return True

    with (
        serve() as server,
        pusher(server.url, script, "-F", 500, "--push-interval", "1h") as process,
    ):
        hear(process)
        wait_until(holds_it)
        wait_until(lambda: process.send_signal(signal.SIGUSR2) or not holds_it())
        wait_until(lambda: server.posts)
        earlier = len(server.posts)
        tell(process)
        finish(process)
    stacks = decode(*server.posts[earlier:]).stacks
    assert stacks.under("main", "spin")
    assert any(name.startswith("__libc_start") for name in stacks.of_thread("sh").functions())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--push-tenant a", "no meaning without --push"),
        ("--push URL -o x", "--output is for a recording"),
        ("--off-cpu --push URL", "--off-cpu is for a recording"),
        ("--push URL -e cpu-clock,page-faults", "one event"),
        ("--push HOST", "neither https:// nor http://"),
        (f"--push http://me:{SECRET}@HOST", "credentials in the URL"),
        ("--push URL --push-label a=b,c", "cannot take that value"),
        ("--push URL --push-label __name__=b", "not KEY=VALUE"),
        ("--push URL --push-label thread=a", "set already"),
        ("--push URL --push-label a.b=c --push-label a_b=d", "given twice"),
        pytest.param(f"--push URL --push-label a={'b' * 2049}", "too long", id="long label"),
        pytest.param(
            "--push URL" + "".join(f" --push-label a{n}=b" for n in range(25)),
            "too many",
            id="25 labels",
        ),
        ("--push URL --push-service a{b", "cannot take that name"),
        ("--push URL --push-interval 0", "the least is"),
        ("--push URL --push-ca x", "shows no certificate"),
        (f"--push URL --push-credentials {SECRET}", "cannot read the file"),
        ("--push URL --push-credentials two-lines", "not one line"),
    ],
)
def test_what_makes_no_sense_is_refused(flags, message):
    Path("two-lines").write_text(f"{SECRET}\nHeader: value\n")
    with serve() as server:
        words = flags.replace("URL", server.url).replace("HOST", urlsplit(server.url).netloc)
        result = ringtap("record", *words.split(), "--", "touch", "ran", status=125)
    assert message in result.stderr
    assert SECRET not in result.stderr
    assert not Path("ran").exists()
