"""Runs each client under `record`: offline, and then forwarded over TLS.

The upstream takes only the paths that the real APIs have, gets its answers from a second `record`, and
compresses those that are not streamed. Each client prints how many calls it made.
"""

import gzip
import http.client
import json
import os
import re
import signal
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

RECORD = [os.environ["PREFIXLINT"], "record", "--format", "json"]
CLIENTS = [[sys.executable, "clients.py"], ["node", "clients.cjs"]]
PATHS = re.compile(r"/v1/(messages|chat/completions|responses)(\?beta=true)?|/v1(beta)?/models/.+")
KEY = "the-users-own-key"
KEYS = {f"{name}_API_KEY": KEY for name in ("ANTHROPIC", "OPENAI", "GEMINI")}


class Upstream(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if not PATHS.fullmatch(self.path) or KEY not in str(self.headers):
            return self.send_error(404)
        connection = http.client.HTTPConnection(stand_in_address)
        connection.request("POST", self.path, body)
        response = connection.getresponse()
        kind, answer = response.headers["content-type"], response.read()
        self.send_response(response.status)
        self.send_header("content-type", kind)
        if kind == "application/json":
            self.send_header("content-encoding", "gzip")
            answer = gzip.compress(answer)
        self.send_header("content-length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


def record(*arguments, **variables):
    command, variables = [*RECORD, *arguments], os.environ | variables
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


def report_of(run):
    assert run.returncode == 0, run.stderr
    report = json.loads(run.stdout)
    calls = int(re.search(r"(\d+) calls", run.stderr)[1])
    assert (report["requests"], report["unreadable"]) == (calls, 0), (calls, run.stdout)
    return report


stand_in = subprocess.Popen(
    [*RECORD, "--call-tool", "search"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
)
try:
    stand_in_address = next(line for line in stand_in.stderr if "=" in line).split("//")[1].strip()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Upstream)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("server.pem", "server.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"https://127.0.0.1:{server.server_port}"

    for client in CLIENTS:
        report = report_of(record("--call-tool", "search", "--", *client))
        assert report["observed"] is None
        forwarded = ["--upstream", url, "--out", "log", "--", *client]
        report_of(record(*forwarded, SSL_CERT_FILE="trusted.pem", **KEYS))
        log = Path("log").read_text()
        assert KEY not in log and all("usage" in json.loads(line) for line in log.splitlines())
        print(f"{client[1]}: {report['requests']} requests, offline and forwarded")

    refused = record(*forwarded, SSL_CERT_FILE="other.pem", **KEYS)
    assert refused.returncode == 2 and "invalid peer certificate" in refused.stderr, refused.stderr
finally:
    stand_in.send_signal(signal.SIGINT)
    stand_in.wait()
