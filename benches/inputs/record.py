"""An instant upstream, and the clients that time `prefixlint record` in front of it.

Run as a script, it is the upstream, and prints its port.
"""

import http.client
import json
import socket
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

USAGE = b'{"usage": {"input_tokens": 20, "cache_read_input_tokens": 2000, "output_tokens": 5}}'
# How long a stream waits between its first event and its last.
STREAM_SECONDS = 0.05
WARM_UP = 20


def body(kilobytes: int, number: int) -> bytes:
    """A request with a shared system prompt, and a question of its own."""
    rules = " ".join(f"Rule {it}: check the account, then answer briefly." for it in range(5000))
    marker = {"type": "ephemeral"}
    system = [{"type": "text", "text": rules[: kilobytes * 1000], "cache_control": marker}]
    turns = [{"role": "user", "content": f"Question {number}?"}]
    return json.dumps({"model": "claude-sonnet-4-6", "system": system, "messages": turns}).encode()


def bodies(kilobytes: int, count: int) -> Iterator[bytes]:
    head, tail = body(kilobytes, 0).split(b"Question 0")
    return (b"%sQuestion %d%s" % (head, number, tail) for number in range(count))


def first_byte(port: int, path: str, requests: Iterator[bytes]) -> float:
    """The median seconds from sending a request to the first byte of its response's body."""
    connection, seconds = http.client.HTTPConnection("127.0.0.1", port), []
    for request in requests:
        started = time.perf_counter()
        connection.request("POST", path, request, {"content-type": "application/json"})
        response = connection.getresponse()
        response.read(1)
        seconds.append(time.perf_counter() - started)
        response.read()
        assert response.status == 200
    connection.close()
    return statistics.median(seconds[WARM_UP:] or seconds)


@contextmanager
def upstream() -> Iterator[int]:
    """In a process of its own, so that it does not wait for the client's interpreter."""
    with subprocess.Popen([sys.executable, __file__], stdout=subprocess.PIPE) as server:
        assert server.stdout
        try:
            yield int(server.stdout.readline())
        finally:
            server.kill()


def answer(connection: socket.socket) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with connection, connection.makefile("rb") as reader:
        while start := reader.readline():
            reader.read(int(http.client.parse_headers(reader)["content-length"]))
            pieces = 2 if b"stream" in start else 1
            head = b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n" % (pieces * len(USAGE))
            connection.sendall(head + USAGE)
            if pieces > 1:
                time.sleep(STREAM_SECONDS)
                connection.sendall(USAGE)


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    while True:
        threading.Thread(target=answer, args=[listener.accept()[0]], daemon=True).start()
