"""Makes the call of each job on standard input, with the job's code as its arguments."""

import json
import re
import sys

SCHEMA = {"type": "object", "properties": {}}


def arguments(job, turn=lambda role, text: {"role": role, "content": text}, tool=None, **more):
    names = {name: name for name in re.findall(r"\b[A-Z_]{4,}\b", job["code"])}
    earlier = [turn("user", "LAST_QUESTION"), turn("assistant", "LAST_ANSWER")]
    opening = [turn("user", "STATIC_TEXT")]
    names |= {"HISTORY": earlier, "EARLIER_TURNS": earlier, "OPENING_MESSAGES": opening}
    names |= {it: [turn("assistant", it)] for it in re.findall(r"\*(\w+_ANSWER)", job["code"])}
    if "EARLIER_TURNS" in job["code"] and '"assistant"' in job["code"]:
        names["EARLIER_TURNS"] = earlier[:1]
    names |= {"OTHER_TOOLS": [], "LAST_TOOL": tool}
    return eval(f"dict({job['code']})", names | more)


CHAT_TOOL = {"type": "function", "function": {"name": "last_tool", "parameters": SCHEMA}}


def anthropic(job, model, url):
    from anthropic import Anthropic

    given = arguments(job, tool={"name": "last_tool", "input_schema": SCHEMA})
    Anthropic(base_url=url).messages.create(model=model, max_tokens=9, **given)


def chat(job, model, url):
    from openai import OpenAI

    OpenAI(base_url=url).chat.completions.create(model=model, **arguments(job, tool=CHAT_TOOL))


def responses(job, model, url):
    from openai import OpenAI

    OpenAI(base_url=url).responses.create(model=model, **arguments(job))


def converse(job, model, url):
    import boto3

    tool = {"toolSpec": {"name": "last_tool", "inputSchema": {"json": SCHEMA}}}
    given = arguments(job, lambda role, text: {"role": role, "content": [{"text": text}]}, tool)
    boto3.client("bedrock-runtime", endpoint_url=url).converse(modelId=model, **given)


def lite(job, model, url):
    import litellm

    litellm.telemetry = False
    litellm.completion(model=model, api_base=url, **arguments(job, tool=CHAT_TOOL))


def langchain(job, model, url):
    if model.startswith("us."):
        import boto3
        from langchain_aws import ChatBedrockConverse

        services = {"client": "bedrock-runtime", "bedrock_client": "bedrock"}
        clients = {key: boto3.client(it, endpoint_url=url) for key, it in services.items()}
        chat_model = ChatBedrockConverse(model=model, **clients)
    else:
        from langchain.chat_models import init_chat_model

        chat_model = init_chat_model(model, base_url=url)
    given = arguments(job)
    chat_model.invoke(given.pop("messages"), **given)


def pydantic(job, model, url):
    import boto3
    from pydantic_ai import Agent, CachePoint, ModelRequest, ModelResponse, TextPart, Tool
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.anthropic import AnthropicProvider
    from pydantic_ai.providers.bedrock import BedrockProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    def turn(role, text):
        is_user = role == "user"
        return ModelRequest.user_text_prompt(text) if is_user else ModelResponse([TextPart(text)])

    if model.startswith("us."):
        client = boto3.client("bedrock-runtime", endpoint_url=url)
        model = BedrockConverseModel(model, provider=BedrockProvider(bedrock_client=client))
    elif model.startswith("gpt"):
        model = OpenAIResponsesModel(model, provider=OpenAIProvider(base_url=url))
    else:
        model = AnthropicModel(model, provider=AnthropicProvider(base_url=url))
    tools = [Tool(lambda: "", name="last_tool")] if job["layout"] == "tools" else []
    Agent(model, tools=tools).run_sync(**arguments(job, turn, CachePoint=CachePoint))


for job in json.load(sys.stdin):
    globals()[job["sender"]](job, job["model"], job["url"])
