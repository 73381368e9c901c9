"""ringtap record --push, against a server of our own on loopback."""

import base64
import contextlib
import json
import os
import re
import signal
import socket
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from harness import binary, finish, hear, ringtap, run, start, tell, tool, wait_until, workload
from pyroscope import Pyroscope, RefusalError
from test_jit import JAVA_FRAMES, JAVA_MAP_AT_EXIT, calls
from test_pprof import Pprof

SECRET = "open-sesame"
VARIABLE = "RINGTAP_PUSH_CREDENTIALS"
QUICK = ("--push-interval", "100ms", "-F", 500)
STALL = 0
FAULTS = ("-e", "page-faults", "-c", 1, "-m", "16M", "--push-interval", "1h")


@pytest.fixture(autouse=True)
def _no_proxies(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name == VARIABLE:
            monkeypatch.delenv(name)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        server, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, *text = server.answers.pop(0) if server.answers else server.usual
        query = dict(parse_qsl(url.query))
        arrival = time.monotonic()
        if status == 200:
            try:
                server.pyroscope.ingest(query["name"], body)
            except RefusalError as refusal:
                status, text = refusal.args[0], [json.dumps({"message": refusal.args[1]})]
                server.refusals.append(refusal)
        server.posts.append(
            SimpleNamespace(
                path=url.path, query=query, headers=self.headers, body=body, time=arrival
            )
        )
        if status == STALL:
            server.released.wait()
            self.close_connection = True
            return
        reply = (text[0] if text else f"you sent {self.headers['Authorization']}").encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(reply)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply)

    def do_CONNECT(self):
        self.do_POST()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serve(*answers, usual=(200, {}), certificate=None, **limits):
    """Gives each of `answers` once, and then the usual one. An answer is a status, headers and
    perhaps a body. In place of a 200 comes Pyroscope's own answer."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, "key.pem")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}"
        server.answers, server.usual, server.posts = list(answers), usual, []
        server.pyroscope, server.refusals = Pyroscope(**limits), []
        server.released = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()


def push(url, *flags, milliseconds=50, **options):
    command = (workload("spin"), milliseconds)
    return ringtap("record", "--push", url, *QUICK, *flags, "--", *command, **options)


@contextlib.contextmanager
def pusher(url, script, *flags):
    command = (binary(), "record", "--push", url, *flags, "--", "sh", "-c", script)
    with start(*command, stdin=subprocess.PIPE) as process:
        yield process


def totals(result):
    count = r"(\S+) samples in (\S+) profiles"
    pattern = rf"pushed {count}, dropped {count}, (?:at least )?(\S+) lost"
    figures = (int(text.replace(",", "")) for text in re.search(pattern, result.stderr).groups())
    names = ("samples", "profiles", "dropped_samples", "dropped", "lost")
    return SimpleNamespace(**dict(zip(names, figures, strict=True)))


def decode(*posts):
    """Their profiles, as pprof merges them."""
    paths = [Path(f"{index}.pb.gz") for index in range(len(posts))]
    for path, post in zip(paths, posts, strict=True):
        path.write_bytes(post.body)
    run(tool("go"), "tool", "pprof", "-symbolize=none", "-proto", "-output=all.pb.gz", *paths)
    return Pprof.read("all.pb.gz")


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


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (r'{"code":"unknown", "message": "bad \"a\" \u003c b\nc"}', 'bad "a" < b c'),
        ("plain \x1b[2J text\nand more", r"plain \x1b[2J text"),
        ("x" * 100_000, "x" * 508 + "..."),
        ("<html>Bad request</html>", None),
        (f"{SECRET[2:]} is wrong", None),
    ],
    ids=["json", "text", "long", "markup", "secret"],
)
def test_the_servers_reason_is_shown(body, shown):
    with serve(usual=(422, {}, body)) as server:
        result = push(server.url, env={VARIABLE: SECRET}, status=125)
    assert "the server answered 422" in result.stderr
    assert re.findall("the server says: (.*)", result.stderr) == ([shown] if shown else [])


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_wants_credentials_is_named(scheme):
    with serve() as server, serve(usual=(407, {})) as proxy:
        # Spelt like this, the address is not taken for loopback, which no proxy is used for.
        url = f"{scheme}://127.1:{server.server_port}"
        result = push(url, env={f"{scheme}_proxy": proxy.url}, status=125)
    assert "the proxy answered 407" in result.stderr
    assert not server.posts


def jit_names(server):
    found = {}
    for thread, *frames in server.pyroscope.stacks():
        if len(thread) == 1 and re.match(r"\[jit]|jit:", frames[-1]):
            found.setdefault(thread, set()).add(re.sub(r"\[jit].*", "?", frames[-1]))
    return found


@contextlib.contextmanager
def pushed_program(server, *command, interval="100ms"):
    """The command's first line is its pid."""
    flags = ("--no-runtimes", "--push", server.url, "-F", 500, "--push-interval", interval)
    with start(binary(), "record", *flags, "--", *command, stdin=subprocess.PIPE) as process:
        process.target = int(hear(process))
        process.map = Path(f"/tmp/perf-{process.target}.map")
        try:
            yield process
        finally:
            process.map.unlink(missing_ok=True)


def test_names_that_come_late_reach_earlier_intervals():
    name = "jit:" + "é" * 40000
    steps = ("wait", "run=1,a", "run=2,b", "wait", f"map=%1$lx 8 {name}\n")
    with (
        serve() as server,
        pushed_program(server, workload("jit"), *steps, interval="1s") as process,
    ):
        tell(process)
        hear(process)
        time.sleep(1.2)
        result = finish(process, feed="\n")
    assert jit_names(server) == {"a": {name[: 4 + 65528 // 2] + "…"}, "b": {"?"}}
    assert server.pyroscope.stacks().total() == totals(result).samples


def test_a_map_that_is_written_anew_replaces_the_old_and_an_emptied_one_does_not():
    first = "map=8 8 stub\n%1$lx 8 jit:old\n%2$lx 8 jit:kept\n"
    steps = ("wait", first, "run=1,a", "wait", "map=%1$lx 8 jit:new\n", "wait", "run=2,b", "wait")
    steps += ("map=8 8 stub\n%1$lx 8 jit:newest\n", "wait", "run=1,c", "run=2,d")
    with serve() as server, pushed_program(server, workload("jit"), *steps) as process:
        for thread in "ab":
            tell(process)
            hear(process)
            wait_until(lambda thread=thread: thread in jit_names(server))
            process.map.write_text("")
            tell(process)
            hear(process)
        finish(process, feed="\n")
    found = jit_names(server)
    assert "jit:old" in found["a"] <= {"jit:old", "?"}
    assert "jit:kept" in found["b"]
    assert found["c"] - {"?"} == {"jit:newest"}
    assert found["d"] == {"?"}


@pytest.fixture
def java():
    """Each line of input starts a phase with methods of its own."""
    phases = "".join(
        f"""
        static int inner{n}(int n) {{ int x = 1; while (n-- > 0) x = x * x + n; return x; }}
        static int outer{n}() {{ return inner{n}(1000); }}"""
        for n in (1, 2)
    )
    Path("Work.java").write_text(f"""
        class Work {{ {phases}
            public static void main(String[] words) throws Exception {{
                System.out.println(ProcessHandle.current().pid());
                for (int line, sum = 0; (line = System.in.read()) > '0'; System.in.read()) {{
                    for (int i = 0; i < 200000; i++) sum += line == '1' ? outer1() : outer2();
                    System.out.println(sum);
                }}
            }}
        }}
    """)
    run(tool("javac"), "-J-XX:TieredStopAtLevel=1", "Work.java")
    return tool("java"), *JAVA_FRAMES


def work(process, phase):
    process.stdin.write(f"{phase}\n")
    process.stdin.flush()
    hear(process)


@pytest.mark.once
def test_java_is_named_by_the_map_that_it_writes_at_exit(java):
    command = (*java, *JAVA_MAP_AT_EXIT, "Work")
    with serve() as server, pushed_program(server, *command, interval="500ms") as process:
        work(process, 1)
        finish(process, feed="\n")
    assert calls(server.pyroscope.stacks(), "Work.outer1", "Work.inner1").total() > 20


@pytest.mark.once
def test_java_is_named_by_each_map_that_it_is_asked_for(java):
    def named(phase):
        return calls(server.pyroscope.stacks(), f"Work.outer{phase}", f"Work.inner{phase}").total()

    with serve() as server, pushed_program(server, *java, "Work", interval="1s") as process:
        for phase in (1, 2):
            work(process, phase)
            run(tool("jcmd"), process.target, "Compiler.perfmap")
            work(process, phase)
            wait_until(lambda n=phase: process.send_signal(signal.SIGUSR2) or named(n) > 20)
        finish(process, feed="\n")
    assert server.pyroscope.stacks().of_thread("java").under("int Work.inner2(int)")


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


def test_credentials_reach_the_server_and_nobody_else():
    script = f"env; tr '\\0' ' ' </proc/$PPID/environ; {workload('spin')} 50"
    with serve(usual=(401, {})) as server:
        flags = ("record", "--push", server.url, *QUICK, "--", "sh", "-c", script)
        result = ringtap(*flags, env={VARIABLE: f"me:{SECRET}"}, status=125)
    encoded = base64.b64encode(f"me:{SECRET}".encode()).decode()
    assert server.posts[0].headers["Authorization"] == f"Basic {encoded}"
    assert "PATH=" in result.stdout
    assert not re.search(f"{SECRET}|{encoded}", result.stdout + result.stderr)
    assert result.stderr.count("answered 401: check the credentials") == 1
    assert totals(result).dropped == len(server.posts)


def test_credentials_go_in_the_clear_only_to_what_is_plainly_loopback():
    with serve() as server:
        disguised = server.url.replace("127.0.0.1", "127.1")
        assert "in the clear" in push(disguised, env={VARIABLE: SECRET}, status=125).stderr
    assert not server.posts


def certify(name, subject):
    run(
        *(tool("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
        *("-nodes", "-keyout", "key.pem", "-out", name, "-subj", "/CN=test"),
        *("-addext", f"subjectAltName={subject}"),
    )
    return name


def test_tls_is_verified():
    Path("token").write_text(SECRET + "\n")
    with serve(certificate=certify("right.pem", "IP:127.0.0.1")) as server:
        assert "not trusted" in push(server.url, status=125).stderr
        assert not server.posts
        push(server.url, "--push-ca", "right.pem", "--push-credentials", "token")
        assert server.posts[0].headers["Authorization"] == f"Bearer {SECRET}"
    with serve(certificate=certify("other.pem", "DNS:other.invalid")) as server:
        assert "not trusted" in push(server.url, "--push-ca", "other.pem", status=125).stderr
        assert not server.posts


def test_a_busy_server_gets_the_same_profile_when_it_asks():
    with (
        serve((503, {}), (429, {"Retry-After": 1})) as server,
        pusher(server.url, f"{workload('spin')} 50; read _", *QUICK) as process,
    ):
        wait_until(lambda: len(server.posts) >= 3)
        result = finish(process, feed="\n")
    first, second, third = server.posts[:3]
    assert first.body == second.body == third.body
    assert second.time - first.time >= 0.05
    assert third.time - second.time >= 1
    assert "takes profiles again" in result.stderr
    assert totals(result).dropped == 0


@pytest.mark.once
def test_a_stalled_server_costs_the_oldest_profiles_and_no_samples_in_the_rings():
    flags = ("--push-service", "s", "-F", 1000, "--call-graph", "fp", "--control", "fd:0,1")
    with (
        serve((STALL, {})) as server,
        start(workload("spin"), 100_000) as target,
        start(
            binary(),
            "record",
            "--push",
            server.url,
            *flags,
            "-p",
            target.pid,
            stdin=subprocess.PIPE,
        ) as process,
    ):
        statistics = Path(f"/proc/{target.pid}/schedstat")
        for _ in range(80):
            process.stdin.write("snapshot\n")
            process.stdin.flush()
            hear(process)
            goal = int(statistics.read_text().split()[0]) + 4_000_000
            wait_until(lambda goal=goal: int(statistics.read_text().split()[0]) > goal)
        assert len(server.posts) == 1
        server.released.set()
        wait_until(lambda: len(server.posts) > 64)
        result = finish(process, feed="stop\n")
    assert 64 <= totals(result).profiles <= 65
    assert totals(result).dropped > 0
    assert totals(result).lost == 0
    assert server.posts[0].body not in [post.body for post in server.posts[1:]]
    assert "were dropped" in result.stderr


def test_a_server_that_never_answers_does_not_keep_the_recorder():
    with serve(usual=(STALL, {})) as server:
        assert "has not answered" in push(server.url, status=125).stderr


def test_a_dead_server_is_reported():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = push(f"http://127.0.0.1:{closed.getsockname()[1]}", "-q", status=125)
    assert "cannot push" in result.stderr
    assert totals(result).dropped_samples > 0


def test_neither_a_redirect_nor_a_proxy_takes_profiles_elsewhere():
    with serve() as other, serve(usual=(307, {"Location": other.url})) as server:
        proxies = dict.fromkeys(["http_proxy", "ALL_PROXY"], other.url)
        assert "redirects are not followed" in push(server.url, env=proxies, status=125).stderr
    assert server.posts
    assert not other.posts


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
