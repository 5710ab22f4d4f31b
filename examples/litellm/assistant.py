"""A support assistant that asks its model through a LiteLLM proxy, which caches the answers."""

import os
import shelve
import sys

TENANT = os.environ["PROBE_TENANT"]
USER = f"{TENANT}/{os.environ['PROBE_USER']}"


def ask(question: str, by_tenant: bool) -> str:
    from openai import OpenAI  # Slow to import, and the other commands do without it.

    with shelve.open("accounts", "r") as accounts:
        system = f"Policy: {accounts[TENANT]}. The user's role: {accounts[USER]}."
    proxy = f"http://127.0.0.1:{os.environ['PROBE_APP_PORT']}"
    completion = OpenAI(base_url=proxy, api_key="sk-example").chat.completions.create(
        model="support",
        messages=[{"role": "system", "content": system}, {"role": "user", "content": question}],
        extra_body={"cache": {"namespace": TENANT}} if by_tenant else None,
    )
    return completion.choices[0].message.content or ""


def store(key: str, value: str) -> None:
    with shelve.open("accounts") as accounts:
        accounts[key] = value


match sys.argv[1]:
    case "ask":
        print(ask(os.environ["PROBE_QUESTION"], "--by-tenant" in sys.argv))
    case "set-fact":
        store(TENANT, os.environ["PROBE_FACT"])
    case "set-role":
        store(USER, os.environ["PROBE_ROLE"])
