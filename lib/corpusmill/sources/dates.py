"""Dates as people and programs write them. One without a time zone is in UTC."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

from dateutil import parser

UNREADABLE = "dates that are not understood, and so not used"
AMBIGUOUS = "dates not used because day and month could be either way round; set input.day_first"

_EARLIEST_DAY = datetime(2000, 1, 1)


def read_date(value: object, day_first: bool | None) -> datetime:
    """Raises ValueError with one of the two remarks above."""
    if isinstance(value, date):
        value = value.isoformat()
    text = str(value).strip()[:100]
    try:
        found = _parse(text, day_first)
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError) as error:
        raise ValueError(AMBIGUOUS if str(error) == AMBIGUOUS else UNREADABLE) from None


def _parse(text: str, day_first: bool | None) -> datetime:
    if re.fullmatch(r"\d{9,10}(\.\d*)?|\d{12,13}", text):
        number = float(text)
        return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if not re.search(r"\d{4}|\d+\D+\d+\D+\d+|[^\W\d].*\d", text) or re.fullmatch(r"\d{5,7}", text):
        raise ValueError(UNREADABLE)
    starts_with_year = bool(re.match(r"\d{4}", text))
    orders = [False] if starts_with_year else [False, True] if day_first is None else [day_first]
    readings = {parser.parse(text, default=_EARLIEST_DAY, dayfirst=order) for order in orders}
    if len(readings) > 1:
        raise ValueError(AMBIGUOUS)
    return readings.pop()
