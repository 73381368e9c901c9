"""ringtap record --push: credentials, TLS, proxies, and servers that refuse, stall or are away."""

import base64
import re
import socket
import subprocess
from pathlib import Path

import pytest
from harness import binary, finish, hear, ringtap, run, start, tool, wait_until, workload
from pushing import QUICK, SECRET, STALL, VARIABLE, push, pusher, serve, totals

pytestmark = pytest.mark.usefixtures("no_proxies")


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
