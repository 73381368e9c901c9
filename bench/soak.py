"""An hour of `top` and of `--push` on short-lived processes. The server is away for ten minutes."""

import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from bench import runner
from bench.table import print_rows

MINUTES = float(os.environ.get("SOAK_MINUTES", "60"))
READINGS = 12
AWAY = (4, 5)  # The stretches between readings.
CHURN = ("sh", "-c", "while sleep 0.05; do :; done")


class Server(HTTPServer):
    is_away = False
    accepted = 0


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        if not self.server.is_away:
            self.server.accepted += 1
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def usage(pid: int) -> str:
    """The rings are left out, since they are shared with the kernel."""
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    if not found:
        raise runner.BenchError("ringtap has ended early")
    return f"{int(found[1]) * 1024 / 1e6:.1f} MB, {len(os.listdir(f'/proc/{pid}/fd'))} descriptors"


def measure(_names: list[str], _runs: int, _with_peers: bool) -> None:
    with Server(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryFile("w+") as said:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        actions = (
            ["top", "--stdio"],
            ["record", "-F", "4000", "--push", f"http://127.0.0.1:{server.server_port}"],
        )
        processes = [
            subprocess.Popen(
                [runner.RINGTAP, *each, "--", *CHURN], stdout=subprocess.DEVNULL, stderr=said
            )
            for each in actions
        ]
        rows = [["minutes", "top", "push", "profiles accepted"]]
        try:
            for reading in range(READINGS):
                server.is_away = reading in AWAY
                time.sleep(MINUTES * 60 / READINGS)
                figures = [usage(process.pid) for process in processes]
                rows.append(
                    [f"{MINUTES * (reading + 1) / READINGS:g}", *figures, str(server.accepted)]
                )
        finally:
            for process in processes:
                process.send_signal(signal.SIGTERM)
                process.wait()
        print_rows(rows)
        said.seek(0)
        print("\n" + "".join(said.readlines()[-6:]))
