"""Ranking parameters. They apply when a query runs, so changing them needs no rebuild."""

from dataclasses import dataclass

from corpusmill.setting import setting


@dataclass(frozen=True)
class SearchSettings:
    k1: float = setting(1.2, "BM25: how slowly the weight of a repeated term levels off.", ge=0)
    b: float = setting(0.75, "BM25: how much a document's length counts against it.", ge=0, le=1)
