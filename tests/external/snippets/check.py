"""Plans several layouts for each SDK and model, and has the SDK send the code of each plan.

Each name in the code stands for a text that is that name. A server on loopback keeps each request and
passes it on to the stand-in, but answers Bedrock's Converse itself.
"""

import http.client
import json
import os
import re
import signal
import struct
import subprocess
import sys
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE, WORK = Path(__file__).resolve().parent, Path(sys.argv[1])
PREFIXLINT, TOOLS = os.environ["PREFIXLINT"], os.environ["TOOLS"]
CLAUDE, GPT, BEDROCK = "claude-sonnet-4-6", "gpt-5.6", "us.anthropic.claude-sonnet-4-6"

# By the environment that has it: the sender, the module that the application imports, and the models.
CLIENTS = {
    "record": [
        ("anthropic", "anthropic", [CLAUDE]),
        ("chat", "openai", [GPT, f"anthropic/{CLAUDE}"]),
        ("responses", "openai", [GPT]),
        ("langchain", "langchain_core.messages", [CLAUDE, GPT]),
    ],
    "replay-producers": [("lite", "litellm", [f"anthropic/{CLAUDE}", GPT, f"bedrock/{BEDROCK}"])],
    "plan": [
        ("converse", "boto3", [BEDROCK]),
        ("langchain", "langchain_aws", [BEDROCK]),
        ("pydantic", "pydantic_ai", [CLAUDE, GPT, BEDROCK]),
    ],
    "node": [
        ("anthropic", "@anthropic-ai/sdk", [CLAUDE]),
        ("chat", "openai", [GPT]),
        ("responses", "openai", [GPT]),
        ("converse", "@aws-sdk/client-bedrock-runtime", [BEDROCK]),
        ("langchain", "@langchain/core/messages", [CLAUDE, GPT, BEDROCK]),
        ("vercel", "ai", [CLAUDE, GPT, BEDROCK]),
    ],
}


def message(role, content):
    return f'{{"role": "{role}", "content": {content}}}'


SYSTEM, ASKED = message("system", "RULES"), message("user", "question")
FOR_TENANT = message("system", 'RULES + "\\n\\nPolicy: " + tenant.policy')
WRAPPED = message("user", '"Found: " + search_results + " Question: " + question')
CLOCK = message("system", '"It is " + current_time + ".\\n\\n" + RULES')
TOOL = '{"name": "search", "description": RULES, "input_schema": {"type": "object"}}'
# The messages, and the texts after which the markers must arrive.
LAYOUTS = {
    "one-shot": ([SYSTEM, ASKED], "STATIC_TEXT"),
    "chat": ([SYSTEM, "*history", ASKED], "STATIC_TEXT QUESTION"),
    "tenant": ([FOR_TENANT, "*history", WRAPPED], "STATIC_TEXT TENANT_TEXT LAST_ANSWER"),
    "clock": ([CLOCK, "*history"], "STATIC_TEXT QUESTION"),
    "example": ([SYSTEM, message("user", "RULES"), WRAPPED], "STATIC_TEXT"),
    "tools": ([message("system", "current_time"), ASKED], "last_tool"),
}


def application(is_python, module, sender, model, layout):
    key = "input" if sender == "responses" else "messages"
    tools = f'"tools": [{TOOL}], ' if layout == "tools" else ""
    request = f'{{"model": "{model}", {tools}"{key}": [{", ".join(LAYOUTS[layout][0])}]}}'
    rules = json.dumps("Answer from the handbook, and name the page that you used.\n" * 150)
    head = "ask_llm(tenant, history, question, search_results, current_time)"
    if is_python:
        return f"import {module}\nRULES = {rules}\ndef {head}:\n    return send({request})\n"
    body = f"export function {head} {{ return send({request.replace('*', '...')}); }}"
    return f'import sdk from "{module}";\nconst RULES = {rules};\n{body}\n'


def frame(event, fields):
    """One message of an AWS event stream."""
    head = b"".join(
        struct.pack(f"!B{len(name)}sBH{len(value)}s", len(name), name, 7, len(value), value)
        for name, value in [(b":message-type", b"event"), (b":event-type", event)]
    )
    body = json.dumps(fields).encode()
    data = struct.pack("!II", 16 + len(head) + len(body), len(head))
    data += struct.pack("!I", zlib.crc32(data)) + head + body
    return data + struct.pack("!I", zlib.crc32(data))


class Keeper(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        _, job, path = self.path.split("/", 2)
        sent[job], kind = json.loads(body), "application/json"
        if path.endswith("/converse"):
            said = {"role": "assistant", "content": [{"text": "Yes."}]}
            usage = {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2}
            reply = {"output": {"message": said}, "stopReason": "end_turn", "usage": usage}
            answer = json.dumps(reply | {"metrics": {"latencyMs": 1}}).encode()
        elif path.endswith("/converse-stream"):
            answer = frame(
                b"contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": "Yes."}}
            )
            answer += frame(b"messageStop", {"stopReason": "end_turn"})
        else:
            connection = http.client.HTTPConnection(stand_in_address)
            connection.request("POST", f"/{path}", body)
            response = connection.getresponse()
            kind, answer = response.headers["content-type"], response.read()
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


def read(node, texts, markers):
    """Collects the texts in wire order, and each marker with the text before it and its TTL."""
    if isinstance(node, str):
        texts += re.findall(r"[A-Z]{4,}(?:_[A-Z]+)*|last_?[tT]ool", node)
    elif isinstance(node, list):
        for item in node:
            read(item, texts, markers)
    elif isinstance(node, dict):
        keys = node.keys() & {"cache_control", "cachePoint", "prompt_cache_breakpoint"}
        read([value for key, value in node.items() if key not in keys], texts, markers)
        markers += [
            (texts[-1].replace("lastTool", "last_tool"), node[it].get("ttl")) for it in keys
        ]


def check(job, plan):
    body, (texts, markers) = sent[job["id"]], ([], [])
    sections = ("tools", "toolConfig", "system", "instructions", "messages", "input")
    read([body.get(key) for key in sections], texts, markers)
    names = LAYOUTS[job["layout"]][1].split()
    if job["sender"] == "pydantic" and "TENANT_TEXT" in names:
        # Its instructions take one marker, and the plan keeps the one that saves more.
        is_static = plan["proposed"]["breakpoints"][0]["tier"] == "static"
        names.remove("TENANT_TEXT" if is_static else "STATIC_TEXT")
    ttls = [it["ttl"] if it["ttl"] == "1h" else None for it in plan["proposed"]["breakpoints"]]
    wanted = list(zip(names, ttls, strict=True))
    if job["model"] == GPT or (job["sender"], job["model"]) == ("pydantic", BEDROCK):
        # These put no marker on an answer.
        wanted = [(name.replace("LAST_ANSWER", "LAST_QUESTION"), ttl) for name, ttl in wanted]
    if job["model"] == GPT:
        assert body["prompt_cache_options"]["mode"] == "explicit"
        # OpenAI finds an entry only where a marker still stands.
        if "QUESTION" in wanted[-1][0] and job["sender"] != "pydantic":
            wanted.insert(-1, ("PREVIOUS_QUESTION", None))
    assert [(name, None if ttl == "5m" else ttl) for name, ttl in markers] == wanted, markers
    assert (body.get("messages") or body["input"])[-1]["role"] == "user"
    assert set(re.findall(r"\b(?:\w+_TEXT|NEWEST_TURN)\b", job["code"])) <= set(texts), texts


jobs, sent = [], {}
for place, clients in CLIENTS.items():
    for sender, module, models in clients:
        for model, layout in ((model, layout) for model in models for layout in LAYOUTS):
            path = f"app{len(jobs)}.{'ts' if place == 'node' else 'py'}"
            (WORK / path).write_text(application(place != "node", module, sender, model, layout))
            job = {"place": place, "sender": sender, "model": model, "layout": layout}
            jobs.append(job | {"id": path})
report = subprocess.check_output([PREFIXLINT, "plan", "--format", "json"], cwd=WORK)
plans = {it["path"]: it for it in json.loads(report)["prompts"]}
for job in jobs:
    job["code"] = plans[job["id"]]["code"]
    assert plans[job["id"]]["model"] == job["model"], job
    takes_none = job["model"] == GPT or job["sender"] == "langchain"
    takes_none |= (job["sender"], job["model"]) == ("vercel", BEDROCK)
    assert bool(job["code"]) != (job["layout"] == "tools" and takes_none), job
jobs = [job for job in jobs if job["code"]]

stand_in = subprocess.Popen(
    [PREFIXLINT, "record"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
)
try:
    stand_in_address = next(line for line in stand_in.stderr if "=" in line).split("//")[1].strip()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Keeper)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    # No key, proxy, tracing or cloud profile of the machine's reaches an SDK.
    variables = {name: os.environ[name] for name in ("PATH", "NODE_PATH")} | {
        "HOME": str(WORK),
        "NODE_NO_WARNINGS": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "ANTHROPIC_API_KEY": "dummy",
        "OPENAI_API_KEY": "dummy",
        "LANGSMITH_TRACING": "false",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    }
    for place in CLIENTS:
        python = [f"{TOOLS}/{place}/bin/python", HERE / "send.py"]
        url = f"http://127.0.0.1:{server.server_port}"
        own = [job | {"url": f"{url}/{job['id']}"} for job in jobs if job["place"] == place]
        command = ["node", HERE / "send.cjs"] if place == "node" else python
        subprocess.run(command, input=json.dumps(own), text=True, env=variables, check=True)
finally:
    stand_in.send_signal(signal.SIGINT)
    stand_in.wait()

failures = 0
for job in jobs:
    try:
        check(job, plans[job["id"]])
    except (AssertionError, KeyError, ValueError) as error:
        failures += 1
        print(*job.values(), repr(error), file=sys.stderr)
print(f"{len(jobs) - failures} of {len(jobs)} snippets arrive with their markers")
sys.exit(failures > 0)
