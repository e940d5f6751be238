"""Ranking parameters. They apply when a query runs, so changing them needs no rebuild."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from corpusmill.errors import InputError
from corpusmill.setting import Section, setting, size_bytes
from corpusmill.text.languages import chosen_language

PRIORS = ("pagerank", "in-degree", "host-rank", "domain-rank")

Fields = str | Mapping[str, float]


def names_in(text: str) -> list[str]:
    """Split a list that is parted by commas or semicolons."""
    return [name for name in map(str.strip, re.split("[,;]", text)) if name]


def field_weights(fields: Fields) -> dict[str, float]:
    """Read a mapping, or text such as `title=3,body`. Names come back in lower case."""
    if isinstance(fields, str):
        pairs = [(*re.split("[=^:]", item, maxsplit=1), "1")[:2] for item in names_in(fields)]
    else:
        pairs = [(name, str(weight)) for name, weight in fields.items()]
    weights = {}
    for name, text in pairs:
        try:
            weight = float(text)
        except ValueError:
            weight = math.nan
        if not 0 <= weight <= 1e9:
            raise ValueError(
                f"fields: the weight of {name!r} is {text!r}, but must be a number from 0 to 1e9, "
                "as in title=2.5,body=1"
            )
        weights[name.strip().lower()] = weight
    if len(weights) < len(pairs):
        raise ValueError("fields: a field is named twice")
    if weights and not any(weights.values()):
        raise ValueError("fields: at least one weight must be above 0")
    return weights


def language_codes(text: str) -> tuple[str, ...]:
    """Read a list such as `de,pt-BR,unknown` as sorted codes."""
    codes = set()
    for name in names_in(text):
        code = chosen_language(name)
        if code is None:
            raise InputError(f"{name!r} is no language. Give a code such as de, or unknown")
        codes.add(code)
    return tuple(sorted(codes))


@dataclass(frozen=True)
class SearchSettings(Section, name="search"):
    k1: float = setting(1.2, "BM25: how slowly the weight of a repeated term levels off.", ge=0)
    b: float = setting(
        0.75, "BM25: how much a document's length counts against it. `web` has its own.", ge=0, le=1
    )
    mu: float = setting(
        1000.0, "Query likelihood: the tokens by which a document is smoothed.", gt=0
    )
    tf_floor: float = setting(0.4, "The a of maximum-normalised tf.", ge=0, le=1)
    fields: tuple[str, ...] = setting(
        (), "The fields to search, with weights: `title=3,body=1`. Unless set, the model's own."
    )
    languages: tuple[str, ...] = setting(
        (), "Search only documents in these languages, such as `de` or `unknown`. Unless set, all."
    )
    prior_weight: float | None = setting(
        None,
        "The most that a [prior](ranking.md#priors) adds. Unless set, it suits the query.",
        ge=0,
        le=1e9,
    )
    prior_pivot: float = setting(2.0, "At so many times its mean, a prior adds half that.", gt=0)
    nearness: float = setting(
        1.0, "`web`: the weight of the query's words standing close.", ge=0, le=1e9
    )
    entry_page: float = setting(
        1.5, "`web`: what the page of a site or a folder gains.", ge=0, le=1e9
    )
    same_language: float = setting(
        2.5, "`web`: what a page in the query's language gains.", ge=0, le=1e9
    )
    rm3_documents: int = setting(10, "RM3: the best documents that give terms.", ge=1, le=1000)
    rm3_terms: int = setting(10, "RM3: the terms kept of each of them, and of all.", ge=1, le=1000)
    rm3_query_weight: float = setting(0.5, "RM3: the share of the original query.", ge=0, le=1)
    links_per_host: int = setting(
        4, "In HITS for a query, the most pages of one host that may point to one page.", ge=1
    )
    cache: str = setting("512MB", "The most that an open index keeps for later queries.")

    def __post_init__(self) -> None:
        field_weights(",".join(self.fields))
        language_codes(",".join(self.languages))
        size_bytes(self.cache, "cache")
