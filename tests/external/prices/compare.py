"""Compares each model's prices in rules/ with those that genai-prices has built in."""

import math
import sys
import tomllib
from datetime import UTC, datetime
from pathlib import Path

from genai_prices import Usage, calc_price

# A weekday, in DeepSeek's peak hours.
WHEN = datetime(2027, 1, 4, 7, tzinfo=UTC)
SHORT, LONG = 1000, 300_000
VENDORS = {
    "anthropic": "anthropic",
    "bedrock-nova": "aws",
    "deepseek": "deepseek",
    "gemini": "google",
    "openai": "openai",
    "openai-automatic": "openai",
}
# genai-prices gives these the price of the model that now answers to their names.
REDIRECTED = {"gemini-2.5-pro", "deepseek-chat", "deepseek-reasoner"}
LEAST_COMPARED = 70


def theirs(model, vendor):
    """USD a million tokens: plain, read, written, and plain in a long request."""

    def price(name, tokens, **cached):
        usage = Usage(input_tokens=tokens, **cached)
        cost = calc_price(usage, name, provider_id=vendor, genai_request_timestamp=WHEN)
        return float(cost.input_price) * 1e6 / tokens

    for name in (model, f"{model}-preview", f"amazon.{model}-v1:0"):
        try:
            return [
                price(name, SHORT),
                price(name, SHORT, cache_read_tokens=SHORT),
                price(name, SHORT, cache_write_tokens=SHORT),
                price(name, LONG),
            ]
        except LookupError:
            continue
    return None


def ours(row, provider):
    factors = [1, row.get("read", 0.1), provider["ttls"][0]["write"], row.get("long", [0, 1])[1]]
    return [row["input"] * factor for factor in factors]


def main():
    models, providers = (
        tomllib.loads(Path(f"rules/{name}.toml").read_text()) for name in ("models", "providers")
    )
    compared = wrong = 0
    for group in (it for it in models["groups"] if it["provider"] in VENDORS):
        for row in group["models"]:
            for model in set(row["ids"]) - REDIRECTED:
                if listed := theirs(model, VENDORS[group["provider"]]):
                    compared += 1
                    own = ours(row, providers[group["provider"]])
                    pairs = zip(own, listed, strict=True)
                    if not all(math.isclose(*pair, rel_tol=0.02) for pair in pairs):
                        wrong += 1
                        print(f"{model}: {own} here, {listed} in genai-prices")
    print(f"{compared - wrong} of {compared} models agree")
    sys.exit(wrong > 0 or compared < LEAST_COMPARED)


if __name__ == "__main__":
    main()
