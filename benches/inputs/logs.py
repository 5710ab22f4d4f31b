"""Request logs for timing `prefixlint replay`.

`python benches/inputs/logs.py KIND MEGABYTES > log.jsonl` writes one. The same arguments give the same bytes.
"""

import itertools
import json
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TextIO

Record = dict[str, Any]

START = 1_790_845_200
MODEL = "claude-sonnet-4-6"
MARKER = {"cache_control": {"type": "ephemeral"}}
SYLLABLES = ["an", "ber", "con", "de", "for", "ing", "is", "ment", "or", "pro", "re", "ter", "un"]


class Writer:
    """Makes up prose, no sentence of which comes twice."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        pick = self.random.choices
        words = ["".join(pick(SYLLABLES, k=self.random.randint(1, 3))) for _ in range(3000)]
        self.phrases = [" ".join(pick(words, k=4)) for _ in range(20_000)]

    def prose(self, sentences: int) -> str:
        phrases = iter(self.random.choices(self.phrases, k=3 * sentences))
        ends = itertools.cycle([". ", ". ", ".\n"])
        return "".join(
            f"{first} {second}, {third}{end}"
            for first, second, third, end in zip(phrases, phrases, phrases, ends, strict=False)
        )

    def tools(self) -> list[Record]:
        schema = {"type": "object", "properties": {"query": {"type": "string"}}}
        return [
            {"name": f"tool_{number}", "description": self.prose(2), "input_schema": schema}
            for number in range(4)
        ]


def record(time: float, user: int, system: str, messages: list[Record], **fields: Any) -> Record:
    blocks = [{"type": "text", "text": system, **MARKER}]
    request = {"model": MODEL, "max_tokens": 512, **fields, "system": blocks, "messages": messages}
    principals = {"tenant": f"org-{user % 20}", "user": f"user-{user}"}
    return {"timestamp": START + time, **principals, "request": request}


def clock(time: float) -> str:
    return f"Current time: {datetime.fromtimestamp(START + time, UTC):%Y-%m-%dT%H:%M:%SZ}\n"


def questions(writer: Writer) -> Iterator[Record]:
    """Single questions under a system prompt with a clock and the user's name in it."""
    rules, tools = writer.prose(60), writer.tools()
    for time in itertools.count():
        user = writer.random.randrange(400)
        system = f"{clock(time)}Customer: user-{user}\n{rules}"
        question = {"role": "user", "content": writer.prose(2)}
        yield record(time, user, system, [question], tools=tools)


def documents(writer: Writer) -> Iterator[Record]:
    """Single questions about retrieved text, most of the log's bytes, which never comes twice."""
    rules = writer.prose(45)
    for time in itertools.count():
        question = {"role": "user", "content": writer.prose(140)}
        yield record(time, writer.random.randrange(400), rules, [question])


def short(writer: Writer) -> Iterator[Record]:
    """Requests of under a kilobyte."""
    rules = writer.prose(6)
    for time in itertools.count():
        question = {"role": "user", "content": writer.prose(1)}
        yield record(time / 10, writer.random.randrange(40_000), rules, [question])


def tiny(_: Writer) -> Iterator[Record]:
    """Requests of 200 bytes, each with a question of its own."""
    for time in itertools.count():
        request = {"model": MODEL, "messages": [{"role": "user", "content": f"question {time}"}]}
        principals = {"tenant": f"org-{time % 20}", "user": f"user-{time % 40_000}"}
        yield {"timestamp": START + time, **principals, "request": request}


def conversations(writer: Writer) -> Iterator[Record]:
    """Conversations of 60 turns. They overlap, so the log is not in time order."""
    rules, tools = writer.prose(60), writer.tools()
    for number in itertools.count():
        user = writer.random.randrange(400)
        history: list[Record] = []
        for turn in range(60):
            text = {"type": "text", "text": writer.prose(1)}
            newest = {"role": "user", "content": [text | MARKER]}
            yield record(number * 20 + turn * 30, user, rules, [*history, newest], tools=tools)
            answer = {"role": "assistant", "content": writer.prose(3)}
            history += [{"role": "user", "content": [text]}, answer]


KINDS: dict[str, Callable[[Writer], Iterator[Record]]] = {
    kind.__name__: kind for kind in (questions, documents, short, tiny, conversations)
}


def records(kind: str) -> Iterator[Record]:
    return KINDS[kind](Writer(seed=1))


def as_promptcachelint(plain: Record) -> Record:
    """The same request in the trace format of `promptcachelint report`."""
    return {"provider": "anthropic", "at": plain["timestamp"], "body": plain["request"]}


def write(out: TextIO, log: Iterable[Record], megabytes: float = float("inf")) -> None:
    written = 0
    for line in log:
        written += out.write(json.dumps(line) + "\n")
        if written >= megabytes * 1e6:
            return


def log_of_size(path: Path, kind: str, megabytes: float) -> None:
    with path.open("w", encoding="utf-8") as out:
        write(out, records(kind), megabytes)


def logs_to_compare(ours: Path, theirs: Path, kind: str, requests: int = 20_000) -> None:
    """Writes the same requests for prefixlint and for promptcachelint, in time order."""
    log = sorted(itertools.islice(records(kind), requests), key=lambda it: it["timestamp"])
    with ours.open("w", encoding="utf-8") as out:
        write(out, log)
    with theirs.open("w", encoding="utf-8") as out:
        write(out, map(as_promptcachelint, log))


if __name__ == "__main__":
    write(sys.stdout, records(sys.argv[1]), float(sys.argv[2]))
