"""Makes logs with real loggers and instrumentations, and replays them.

Each calls a stand-in provider on loopback, which reports a write and then reads of 2,000 tokens.
"""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# Without these LiteLLM fetches its tables from GitHub.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"

RULES = " cat" * 2000
QUESTIONS = [" why" * 20, " how" * 20, " who" * 20]


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        read = 0 if QUESTIONS[0] in body else 2000
        reply = {"id": "reply", "model": json.loads(body)["model"]}
        if self.path.endswith("/messages"):
            usage = {"input_tokens": 20, "output_tokens": 1, "cache_read_input_tokens": read}
            reply |= {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "text", "text": "Yes."}],
                "stop_reason": "end_turn",
                "usage": usage | {"cache_creation_input_tokens": 2000 - read},
            }
        else:
            message = {"role": "assistant", "content": "Yes."}
            usage = {"prompt_tokens": 2020, "completion_tokens": 1, "total_tokens": 2021}
            reply |= {
                "object": "chat.completion",
                "created": 1,
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": usage | {"prompt_tokens_details": {"cached_tokens": read}},
            }
        encoded = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def log_message(self, *_):
        pass


def litellm_log(path, model, base):
    import litellm
    from litellm.integrations.custom_logger import CustomLogger

    lines = []

    class ToList(CustomLogger):
        def log_success_event(self, kwargs, response_obj, start_time, end_time):
            if kwargs["model"] in model:
                lines.append(json.dumps(kwargs["standard_logging_object"], default=str) + "\n")

    litellm.logging_callback_manager._reset_all_callbacks()
    litellm.callbacks = [ToList()]
    system = [{"type": "text", "text": RULES, "cache_control": {"type": "ephemeral"}}]
    for number, question in enumerate(QUESTIONS):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
        litellm.completion(model, messages, api_base=base, api_key="none", user=f"user-{number}")
    deadline = time.monotonic() + 30
    while len(lines) < len(QUESTIONS) and time.monotonic() < deadline:
        time.sleep(0.05)
    path.write_text("".join(lines))


def telemetry_logs(console, otlp, base):
    from google.protobuf.json_format import MessageToJson
    from openai import OpenAI
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, kept = TracerProvider(), InMemorySpanExporter()
    with console.open("w") as out:
        for exporter in (kept, ConsoleSpanExporter(out=out)):
            provider.add_span_processor(SimpleSpanProcessor(exporter))
        OpenAIInstrumentor().instrument(tracer_provider=provider)
        client = OpenAI(base_url=base, api_key="none")
        with provider.get_tracer("shop").start_as_current_span("POST /ask"):
            for question in QUESTIONS:
                system, user = (
                    {"role": "system", "content": RULES},
                    {"role": "user", "content": question},
                )
                client.chat.completions.create(model="gpt-4.1", messages=[system, user])
    otlp.write_text(MessageToJson(encode_spans(kept.get_finished_spans()), indent=None) + "\n")


def ask_claude(client, **options):
    system = [{"type": "text", "text": RULES, "cache_control": {"type": "ephemeral"}}]
    for question in QUESTIONS:
        messages = [{"role": "user", "content": question}]
        client.messages.create(
            model="claude-sonnet-4-6", max_tokens=9, system=system, messages=messages, **options
        )


def langsmith_log(path, base):
    from anthropic import Anthropic
    from langsmith import Client, tracing_context, wrappers

    runs = []
    # Its client asks its server for settings even when nothing is uploaded.
    tracer = Client(api_url=base, api_key="none", auto_batch_tracing=False)
    with tracing_context(enabled="local", client=tracer):
        client = wrappers.wrap_anthropic(Anthropic(base_url=base, api_key="none"))
        ask_claude(client, langsmith_extra={"on_end": runs.append})
    path.write_text("".join(json.dumps(run.model_dump(), default=str) + "\n" for run in runs))


def openinference_log(path, base):
    from anthropic import Anthropic
    from openinference.instrumentation.anthropic import AnthropicInstrumentor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

    provider = TracerProvider()
    with path.open("w") as out:
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=out)))
        AnthropicInstrumentor().instrument(tracer_provider=provider)
        ask_claude(Anthropic(base_url=base, api_key="none"))


def expect(log, name, simulated, observed):
    """`simulated` and `observed` are the tokens read, written and uncached."""
    command = [os.environ["PREFIXLINT"], "replay", log, "--format", "json"]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    counts = [
        usage and [usage[f"{kind}_tokens"] for kind in ("read", "write", "uncached")]
        for usage in (report["simulated"], report["observed"])
    ]
    found = (report["formats"], report["requests"], report["unreadable"], *counts)
    assert found == ([name], 3, 0, simulated, observed), f"{log.name}: {found}"
    print(f"{log.name}: read as {name}")


def main(work):
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    base = f"http://127.0.0.1:{server.server_port}"
    os.environ["LANGSMITH_ENDPOINT"] = base
    # Claude counts 1.09 tokens for each of OpenAI's, and GPT-4.1 reads in steps of 128.
    on_claude, on_gpt = [4366, 2183, 90], [3840, 0, 2253]

    litellm_log(work / "claude.jsonl", "anthropic/claude-sonnet-4-6", base)
    expect(work / "claude.jsonl", "LiteLLM", on_claude, [4000, 2000, 60])
    litellm_log(work / "gpt.jsonl", "openai/gpt-4.1", f"{base}/v1")
    expect(work / "gpt.jsonl", "LiteLLM", on_gpt, [4000, 0, 2060])

    for name, write in (("LangSmith", langsmith_log), ("OpenInference", openinference_log)):
        write(work / f"{name}.json", base)
        expect(work / f"{name}.json", name, on_claude, [4000, 2000, 60])

    telemetry_logs(work / "console.json", work / "otlp.jsonl", f"{base}/v1")
    # This instrumentation leaves out cached tokens, which must not read as a hit rate of zero.
    for name in ("console.json", "otlp.jsonl"):
        expect(work / name, "OpenTelemetry GenAI", on_gpt, None)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
