"""Projects for timing `prefixlint probe`, and the HTTP application that they start.

`python benches/inputs/probe.py PREFIXLINT` times both projects with that binary.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


def full_run(folder: Path) -> None:
    """Writes a project whose application is sound and has every hook, so all six probes run."""
    write_config(folder, "sound", {})


def crowd(folder: Path, requests: int = 1000) -> None:
    """Writes a project whose stampede puts `requests` concurrent calls on the stand-in."""
    write_config(folder, "no-single-flight", {"concurrency": requests, "provider_latency": "3s"})


def write_config(folder: Path, mode: str, settings: dict[str, object]) -> None:
    def request(field: str) -> dict[str, object]:
        body = {name: "{{" + name + "}}" for name in ("tenant", "user", field)}
        return {"url": "http://127.0.0.1:{{port}}/", "body": body}

    hooks = {"ask": request("question"), "set_fact": request("fact"), "set_role": request("role")}
    start = [sys.executable, str(Path(__file__).resolve()), "--serve", mode]
    folder.mkdir(parents=True, exist_ok=True)
    config = {"probe": {"start": start, **hooks, **settings}}
    (folder / "prefixlint.yaml").write_text(json.dumps(config))


class Application:
    """An assistant with a cache of answers in memory."""

    def __init__(self, single_flight: bool) -> None:
        self.single_flight = single_flight
        self.state: dict[object, str] = {}
        self.locks: defaultdict[object, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def serve(self) -> None:
        port = int(os.environ["PROBE_APP_PORT"])
        server = await asyncio.start_server(self.handle, "127.0.0.1", port, backlog=4096)
        await server.serve_forever()

    async def handle(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        body, answer = await read_json(reader), ""
        tenant, user = body["tenant"], body["user"]
        if "fact" in body:
            self.state[tenant] = body["fact"]
        elif "role" in body:
            self.state[tenant, user] = body["role"]
        else:
            system = f"{tenant} {user} {self.state[tenant, user]} {self.state[tenant]}"
            answer = await self.answer(system, body["question"])
        writer.write(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n" + answer.encode())
        writer.close()

    async def answer(self, system: str, question: str) -> str:
        key = (system, question)
        async with self.locks[key] if self.single_flight else asyncio.Lock():
            if key in self.state:
                return self.state[key]
            reply = await call_provider(system, question)
            if reply.get("stop_reason") != "end_turn":
                return "Please try again."
            self.state[key] = reply["content"][0]["text"]
            return self.state[key]


async def call_provider(system: str, question: str) -> Any:
    provider = urlsplit(os.environ["ANTHROPIC_BASE_URL"])
    reader, writer = await asyncio.open_connection(provider.hostname, provider.port)
    turns = [{"role": "user", "content": question}]
    body = json.dumps({"model": "claude-sonnet-4-6", "system": system, "messages": turns})
    writer.write(
        f"POST /v1/messages HTTP/1.0\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()
    )
    reply = await read_json(reader)
    writer.close()
    return reply


async def read_json(reader: asyncio.StreamReader) -> Any:
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    length = int(head.split(b"content-length:")[1].split()[0])
    return json.loads(await reader.readexactly(length))


def measure(prefixlint: Path) -> None:
    for project in (full_run, crowd):
        with tempfile.TemporaryDirectory() as folder:
            project(Path(folder))
            command = [str(prefixlint), "probe", "--format", "json"]
            started = time.perf_counter()
            run = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False)
            seconds = time.perf_counter() - started
        report = json.loads(run.stdout)
        statuses = " ".join(probe["status"] for probe in report["probes"])
        held = report["metrics"]["most_concurrent_calls"]
        print(f"{project.__name__}: {seconds:.2f} s, {held} calls at once ({statuses})")


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        asyncio.run(Application(single_flight=sys.argv[2] == "sound").serve())
    else:
        measure(Path(sys.argv[1]).resolve())
