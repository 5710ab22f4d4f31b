"""An assistant with one GPTCache for each user: OpenAI's embeddings, and Anthropic's answers."""

import functools
import json
import os
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy
from anthropic import Anthropic
from gptcache import Cache
from gptcache.adapter.api import get, put
from gptcache.manager import manager_factory
from gptcache.processor.pre import get_prompt
from gptcache.similarity_evaluation import SearchDistanceEvaluation
from openai import OpenAI

DIMENSIONS = 1536
openai, anthropic = OpenAI(), Anthropic()
folder = tempfile.TemporaryDirectory()
cache_lock = threading.Lock()


def embed(text: str, **_: object) -> numpy.ndarray:
    reply = openai.embeddings.create(model="text-embedding-3-small", input=text)
    return numpy.array(reply.data[0].embedding, dtype="float32")


@functools.cache
def cache_of(tenant: str, user: str) -> Cache:
    cache = Cache()
    cache.init(
        pre_embedding_func=get_prompt,
        embedding_func=embed,
        data_manager=manager_factory(
            "sqlite,faiss",
            tempfile.mkdtemp(dir=folder.name),
            vector_params={"dimension": DIMENSIONS},
        ),
        similarity_evaluation=SearchDistanceEvaluation(),
    )
    return cache


def answer(tenant: str, user: str, question: str) -> str:
    with cache_lock:
        cache = cache_of(tenant, user)
        if cached := get(question, cache_obj=cache):
            return str(cached)
    with anthropic.messages.stream(
        model="claude-sonnet-4-6", max_tokens=500, messages=[{"role": "user", "content": question}]
    ) as stream:
        text: str = stream.get_final_text()
        is_whole = stream.get_final_message().stop_reason == "end_turn"
    if is_whole:
        with cache_lock:
            put(question, text, cache_obj=cache)
    return text


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        text = answer(**json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(text.encode())


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PROBE_APP_PORT"])), Handler).serve_forever()
