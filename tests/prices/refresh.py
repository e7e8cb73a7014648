"""Writes the built-in prices from genai-prices, and costs by its own calculation to test them."""

import json
import re
from collections.abc import Iterator
from datetime import datetime, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any

import genai_prices
from genai_prices import Usage, calc_price, data
from genai_prices.types import ModelInfo, PriceCalculation

ROOT = Path(__file__).resolve().parents[2]
NOW = datetime.now(timezone.utc)
# The models that can drive Codex.
WANTED = re.compile(r"codex|gpt-4\.1|gpt-4o(-mini|-2024-05-13)?$|gpt-[5-9]|gpt-oss|o\d")
UNWANTED = re.compile(r"image|search|audio|realtime|safeguard")
# Amazon Bedrock has names and prices of its own for the same models.
BEDROCK = "openai."
FAST = ("fast", "priority")
TIERS = ("priority", "flex", "ultrafast")
RATES = {
    "uncached_input_tokens": "input_mtok",
    "cached_input_tokens": "cache_read_mtok",
    "cache_write_input_tokens": "cache_write_mtok",
    "output_tokens": "output_mtok",
}
# Input, cached, written to the cache, and output: at the last short length, and the first long one.
REQUESTS = [(272_000, 200_003, 50_021, 1_009), (272_001, 100_003, 70_001, 2_003)]


def calculate(model: str, tier: str | None, usage: Usage) -> PriceCalculation:
    """`fast` and `priority` are one tier, which genai-prices may list under only one name."""
    provider = "aws" if BEDROCK in model else "openai"
    calculations = (
        calc_price(
            usage,
            model,
            provider_id=provider,
            genai_request_timestamp=NOW,
            price_context={"service_tier": name} if name else None,
        )
        for name in (FAST if tier in FAST else [tier])
    )
    return max(calculations, key=lambda calculation: calculation.total_price)


def number(price: Decimal) -> float:
    return int(price) if price == int(price) else float(price)


def tariff(model: str, tier: str | None) -> dict[str, Any]:
    prices = calculate(model, tier, Usage(input_tokens=1)).model_price
    rates = {key: price for key, field in RATES.items() if (price := getattr(prices, field))}
    written: dict[str, Any] = {key: number(getattr(p, "base", p)) for key, p in rates.items()}
    starts = {step.start for price in rates.values() for step in getattr(price, "tiers", [])}
    if starts:
        (over,) = starts
        long = {k: number(p.tiers[0].price if hasattr(p, "tiers") else p) for k, p in rates.items()}
        written["long"] = {"over": over, **long}
    return written


def names_of(model: ModelInfo) -> list[str]:
    """The name that the model is listed under, and then its aliases."""
    clauses = getattr(model.match, "or_", [model.match])
    if BEDROCK in model.id:
        kinds = ("equals", "starts_with", "ends_with", "contains")
        texts = [getattr(clause, kind, "") for clause in clauses for kind in kinds]
        # No request names a "regional." id, and a name with no "openai." is OpenAI's own.
        names = [model.id.removeprefix("regional."), *(text for text in texts if BEDROCK in text)]
    else:
        names = [model.id, *(getattr(clause, "equals", model.id) for clause in clauses)]
    return list(dict.fromkeys(names))


def matched_names(model: ModelInfo) -> Iterator[str]:
    return (name for name in names_of(model) if model.is_match(name))


def entry(model: ModelInfo) -> dict[str, Any]:
    name = next(matched_names(model))
    standard = tariff(name, None)
    tiers = {tier: own for tier in TIERS if (own := tariff(name, tier)) != standard}
    extras = {"tiers": tiers, "aliases": names_of(model)[1:]}
    return {**standard, **{key: value for key, value in extras.items() if value}}


def expected_costs(model: ModelInfo) -> Iterator[str]:
    first, *others = matched_names(model)
    cases = [(first, tier) for tier in (None, "fast", *TIERS)] + [(name, None) for name in others]
    for name, tier in cases:
        costs = []
        for tokens, cached, written, output in REQUESTS:
            usage = Usage(
                input_tokens=tokens,
                cache_read_tokens=cached,
                cache_write_tokens=written,
                output_tokens=output,
            )
            costs.append(f"{calculate(name, tier, usage).total_price.normalize():f}")
        yield "\t".join([name, tier or "-", *costs])


def main() -> None:
    offered = {provider.id: provider.models for provider in data.providers}
    models = [m for m in offered["openai"] if WANTED.match(m.id)]
    models += [m for m in offered["aws"] if BEDROCK in m.id]
    models = [m for m in models if not UNWANTED.search(m.id)]
    credit = f"genai-prices {genai_prices.__version__}, MIT licence, (c) Pydantic Services Inc."
    # The program relies on this layout: the date first, and one model on each line.
    entries: dict[str, Any] = {"date": f"{NOW:%Y-%m-%d}", "credit": credit}
    entries |= {names_of(model)[0]: entry(model) for model in models}
    rows = (f'"{key}":{json.dumps(value, separators=(",", ":"))}' for key, value in entries.items())
    (ROOT / "src/prices/list.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")

    lengths = (",".join(map(str, request)) for request in REQUESTS)
    table = ["\t".join(["model", "tier", *lengths])]
    table += [row for model in models for row in expected_costs(model)]
    (ROOT / "tests/prices/expected.tsv").write_text("\n".join(table) + "\n")


if __name__ == "__main__":
    main()
