"""What a page asks of indexes, in `<meta name="robots">` tags and `X-Robots-Tag` headers."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_RULE_WITH_VALUE = re.compile(r"\b(max-[\w-]+|unavailable_after)\s*:\s*(\w{3,9},)?[^,;\s]*[\d\s:]*")
_ONE_CRAWLER = re.compile(r"(?<![\w-])(?!robots\s*:)[a-z][a-z_-]*\s*:")


class Robots(NamedTuple):
    noindex: bool
    nofollow: bool


def read_robots(values: Iterable[str]) -> Robots:
    """Rules that follow a crawler's name, as in `otherbot: noindex`, are for that crawler alone."""
    rules: set[str] = set()
    for value in values:
        without_values = _RULE_WITH_VALUE.sub(" ", value.lower())
        for_all = _ONE_CRAWLER.split(without_values, maxsplit=1)[0]
        rules.update(re.findall(r"[\w-]+", for_all))
    return Robots(bool(rules & {"noindex", "none"}), bool(rules & {"nofollow", "none"}))
