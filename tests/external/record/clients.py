"""Asks through each SDK, with and without streaming, and runs agents' loops. None is given an address."""

import anthropic
import openai
from google import genai
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI

CLAUDE, GPT, GEMINI = "claude-sonnet-4-6", "gpt-4o-mini", "gemini-2.5-flash"
TURNS = [{"role": "user", "content": "Hello"}]
searches = []


def search(query: str) -> str:
    """Searches the notes."""
    searches.append(query)
    return "Nothing was found."


claude, gpt, gemini = anthropic.Anthropic(), openai.OpenAI(), genai.Client()
message = {"model": CLAUDE, "max_tokens": 100, "messages": TURNS}
with claude.messages.stream(**message) as stream:
    answers = [stream.get_final_text(), claude.messages.create(**message).content[0].text]
chat = {"model": GPT, "messages": TURNS}
with gpt.chat.completions.stream(**chat, stream_options={"include_usage": True}) as stream:
    completions = [stream.get_final_completion(), gpt.chat.completions.create(**chat)]
answers += [it.choices[0].message.content for it in completions]
with gpt.responses.stream(model=GPT, input="Hello") as stream:
    responses = [stream.get_final_response(), gpt.responses.create(model=GPT, input="Hello")]
answers += [it.output_text for it in responses]
chunks = gemini.models.generate_content_stream(model=GEMINI, contents="Hello")
answers += ["".join(chunk.text or "" for chunk in chunks)]

runner = claude.beta.messages.tool_runner(**message, tools=[anthropic.beta_tool(search)])
answers += [runner.until_done().content[0].text]
config = {"tools": [search]}
answers += [gemini.models.generate_content(model=GEMINI, contents="Hello", config=config).text]
for model in [
    ChatAnthropic(model=CLAUDE),
    ChatOpenAI(model=GPT, stream_usage=True),
    ChatOpenAI(model=GPT, use_responses_api=True, streaming=True),
]:
    answers += ["".join(chunk.text for chunk in model.stream("Hello"))]
    answers += [create_agent(model, [search]).invoke({"messages": TURNS})["messages"][-1].text]

assert all("an answer from the stand-in" in answer for answer in answers), answers
assert len(searches) == 5 * 3, searches
print(len(answers) + len(searches), "calls")
