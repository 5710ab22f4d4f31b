"""A hook that reads the stand-in through the official SDKs, in every way that it can answer.

The SDKs check each reply against their own types. Each way's mark is printed, and a file records
that all of them worked.
"""

import re
from pathlib import Path

import anthropic
import openai
from pydantic import BaseModel

MARK = re.compile(r"pl[a-z]{5}\d{5}")
TURNS = [{"role": "user", "content": "Hello"}]


class Reply(BaseModel):
    text: str
    sources: list[str]
    score: float | None


gpt = openai.OpenAI(_strict_response_validation=True)
claude = anthropic.Anthropic(_strict_response_validation=True)
chat = {"model": "gpt-4o-mini", "messages": TURNS}
responses = {"model": "gpt-4o-mini", "input": TURNS}
messages = {"model": "claude-sonnet-4-6", "max_tokens": 100, "messages": TURNS}
schema = Reply.model_json_schema()
chat_tool = {"tools": [openai.pydantic_function_tool(Reply)], "tool_choice": "required"}
responses_tool = {
    "tools": [{"type": "function", "name": "reply", "parameters": schema}],
    "tool_choice": {"type": "function", "name": "reply"},
}
messages_tool = {
    "tools": [{"name": "reply", "input_schema": schema}],
    "tool_choice": {"type": "tool", "name": "reply"},
}


def final(manager, getter):
    with manager as stream:
        return getattr(stream, getter)()


def completions(**more):
    usage = {"stream_options": {"include_usage": True}}
    streamed = final(gpt.chat.completions.stream(**chat, **more, **usage), "get_final_completion")
    return [it.choices[0].message for it in (gpt.chat.completions.parse(**chat, **more), streamed)]


def all_responses(**more):
    streamed = final(gpt.responses.stream(**responses, **more), "get_final_response")
    return [gpt.responses.parse(**responses, **more), streamed]


def all_messages(**more):
    streamed = final(claude.messages.stream(**messages, **more), "get_final_message")
    return [it.content[0] for it in (claude.messages.parse(**messages, **more), streamed)]


texts = [
    *(it.content for it in completions()),
    *(it.parsed.text for it in completions(response_format=Reply)),
    *(it.tool_calls[0].function.parsed_arguments.text for it in completions(**chat_tool)),
    *(it.output_text for it in all_responses()),
    *(it.output_parsed.text for it in all_responses(text_format=Reply)),
    *(
        Reply.model_validate_json(it.output[0].arguments).text
        for it in all_responses(**responses_tool)
    ),
    *(it.text for it in all_messages()),
    *(it.parsed_output.text for it in all_messages(output_format=Reply)),
    *(Reply(**it.input).text for it in all_messages(**messages_tool)),
]
marks = {MARK.search(text).group() for text in texts}
assert len(marks) == len(texts), texts

# This SDK asks for base64 and decodes it after its check, so it runs without the check.
vectors = openai.OpenAI().embeddings.create(model="text-embedding-3-small", input=["a b", "c"]).data
assert [round(sum(x * x for x in it.embedding), 3) for it in vectors] == [1, 1]
assert claude.messages.count_tokens(model="claude-sonnet-4-6", messages=TURNS).input_tokens > 0

Path("sdks-worked").touch()
print(*marks)
