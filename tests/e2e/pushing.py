"""A server of our own on loopback, and ways to run ringtap record --push against it."""

import contextlib
import json
import re
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from harness import binary, ringtap, run, start, tool, workload
from pyroscope import Pyroscope, RefusalError
from test_pprof import Pprof

SECRET = "open-sesame"
VARIABLE = "RINGTAP_PUSH_CREDENTIALS"
QUICK = ("--push-interval", "100ms", "-F", 500)
STALL = 0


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
