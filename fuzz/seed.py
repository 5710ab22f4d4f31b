"""Turns the project's fixtures into the first inputs of each fuzz target, under fuzz/corpus."""

import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FUZZ = Path(__file__).resolve().parent
FIXTURES = FUZZ.parent / "fixtures"
SOURCE = {".py", ".ts", ".mjs", ".go", ".rs"}
FILLER = re.compile(r"\[\.\.\. (\d+) tokens of instructions \.\.\.\]")
LARGEST = 8192


def text_of(path: Path) -> str:
    """Digits are the shortest text that counts as many tokens."""
    return FILLER.sub(lambda it: "1 " * min(int(it[1]) // 2, 600), path.read_text("utf-8"))


def project(paths: list[Path], root: Path) -> str:
    """The files in the form that `project` in src/lib.rs reads."""
    names = [path.relative_to(root).as_posix() for path in paths]
    names = [name if name == "prefixlint.yaml" else f"prompts/{name}" for name in names]
    return "\f".join(f"{name}\n{text_of(path)}" for name, path in zip(names, paths, strict=True))


def projects() -> Iterator[tuple[list[Path], str]]:
    """Each file alone, and each small folder as a whole."""
    for path in sorted(FIXTURES.rglob("*")):
        files = sorted(it for it in path.rglob("*") if it.is_file()) if path.is_dir() else [path]
        text = project(files, path if path.is_dir() else path.parent)
        if len(text) <= LARGEST:
            yield files, text


def shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        return [shortened(item) for item in value]
    return value[:120] if isinstance(value, str) else value


def logs() -> Iterator[bytes]:
    """The example log's first requests, as each kind of producer wraps them."""
    lines = (FIXTURES / "replay" / "support.jsonl").read_text("utf-8").splitlines()
    plain = [shortened(json.loads(line)) for line in lines[:4]]
    yield json.dumps(plain, indent=1).encode()
    yield gzip.compress(json.dumps(plain[0]).encode(), mtime=0)
    yield json.dumps(plain[0]).encode("utf-16")
    yield "\n".join(map(json.dumps, plain)).encode()
    for shape in zip(*(wrapped(it["timestamp"], it["request"]) for it in plain), strict=True):
        yield "\n".join(map(json.dumps, shape)).encode()


def wrapped(time: str, body: dict[str, Any]) -> list[Any]:
    usage = {"input_tokens": 25, "cache_read_input_tokens": 2000, "cache_creation_input_tokens": 9}
    model, messages, stream = (
        body["model"],
        body["messages"],
        f"data: {json.dumps({'usage': usage})}",
    )
    attributes = {"gen_ai.request.model": model, "gen_ai.input.messages": json.dumps(messages)}
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    span = {"traceId": "a", "startTimeUnixNano": "1790845200000000000", "attributes": pairs}
    sent = {"url": "https://api.anthropic.com/v1/messages", "postData": {"text": json.dumps(body)}}
    entry = {"startedDateTime": time, "request": sent, "response": {"content": {"text": stream}}}
    return [
        body | {"model": "gpt-4o", "prompt_cache_key": time},
        {"timestamp": 1790845200.5, "request": body, "usage": usage},
        {"custom_id": time, "params": body, "result": {"message": {"usage": usage}}},
        {"call_type": "acompletion", "startTime": time, "model": model, "messages": messages},
        {"schemaType": "ModelInvocationLog", "modelId": model, "input": {"inputBodyJson": body}},
        {"type": "GENERATION", "startTime": time, "model": model, "input": json.dumps(messages)},
        {"name": "chat", "start_time": time, "attributes": attributes},
        {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]},
        {"log": {"entries": [entry]}},
    ]


def exchanges() -> Iterator[bytes]:
    """A path, a request and a response, between form feeds."""
    text = "Now: 2030-01-02 03:04. Use the-fuzzers-key, password: hunter2!"
    schema = {"type": "object", "properties": {"a": {"type": "array", "items": {"$ref": "#"}}}}
    tool = {"name": "search", "parameters": schema}
    call = {"type": "tool_use", "id": "toolu_1round2", "name": "search"}
    turns = [{"role": "user", "content": text}, {"role": "assistant", "content": [call]}]
    bodies = {
        "/v1/messages": {"system": text, "messages": turns, "tools": [tool], "stream": True},
        "/v1/chat/completions": {"messages": turns, "tools": [{"function": tool}]},
        "/v1/responses": {"input": text, "tools": [tool], "tool_choice": "required"},
        "/v1/models/m:streamGenerateContent": {"contents": [{"parts": [{"text": text}]}]},
        "/v1/embeddings": {"input": [text], "dimensions": 4},
    }
    events = 'data: {"usage": {"input_tokens": 9}}\n\ndata: {"usageMetadata":{"tokenCount":0}}'
    for path, body in bodies.items():
        yield f"{path}\f{json.dumps(body)}\f{events}".encode()


def write(target: str, inputs: list[bytes]) -> None:
    folder = FUZZ / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(inputs):
        (folder / f"seed-{number}").write_bytes(content)


def main() -> None:
    found = [(files, text.encode()) for files, text in projects()]
    code = [text for files, text in found if any(path.suffix in SOURCE for path in files)]
    templates = [text for _, text in found if text not in code]
    fixable = [
        text
        for files, text in found
        if {"before", "wrong", "rules"} & set(files[0].relative_to(FIXTURES).parts)
    ]
    write("code", code)
    write("templates", templates)
    write("fixer", fixable)
    write("logs", list(logs()))
    write("requests", list(exchanges()))
    write(
        "scanners",
        sorted({line for _, text in found for line in text.splitlines()[1:] if len(line) < 200})[
            ::4
        ],
    )


if __name__ == "__main__":
    main()
