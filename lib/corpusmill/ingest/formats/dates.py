"""Dates as people and programs write them. One without a time zone is in UTC."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import partial

from dateutil import parser

UNREADABLE = "dates that are not understood, and so not used"
AMBIGUOUS = "dates not used because day and month could be either way round; set input.day_first"

_FIRST_DAYS = datetime(2000, 1, 1), datetime(2004, 1, 1)
"""They fill in what a date leaves out. One that differs between them has no year."""
_ZONE_HOURS = {"UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "JST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6}
_ZONE_HOURS |= {"PST": -8, "PDT": -7}


def read_date(value: object, day_first: bool | None) -> datetime:
    """The moment in UTC. Raises ValueError with UNREADABLE or AMBIGUOUS as its message."""
    if isinstance(value, date):
        value = value.isoformat()
    text = str(value).strip()[:100]
    try:
        found = _parse(text, day_first)
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError) as error:
        raise ValueError(AMBIGUOUS if str(error) == AMBIGUOUS else UNREADABLE) from None


def _parse(text: str, day_first: bool | None) -> datetime:
    if re.fullmatch(r"\d{9,10}(\.\d*)?|(?!19|20)\d{12}|\d{13}", text):
        number = float(text)
        return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
    if not (text.isdigit() and len(text) > 8):  # Python takes the ninth digit for the T
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if not re.search(r"\d{4}|\d+\D+\d+\D+\d+|[^\W\d].*\d", text) or re.fullmatch(r"\d{5,7}", text):
        raise ValueError(UNREADABLE)
    orders = [False, True] if day_first is None else [day_first]
    if re.match(r"\d{4}", text):  # after a year, the month comes first
        orders = [False]
    read = partial(parser.parse, text, tzinfos=_offset_seconds)
    readings = {read(default=_FIRST_DAYS[0], dayfirst=order) for order in orders}
    if read(default=_FIRST_DAYS[1], dayfirst=orders[0]) not in readings:
        raise ValueError(UNREADABLE)
    if len(readings) > 1:
        raise ValueError(AMBIGUOUS)
    return readings.pop()


def _offset_seconds(zone: str | None, given: int | None) -> int:
    if given is not None or zone is None:
        return given or 0
    if zone not in _ZONE_HOURS:
        raise ValueError(UNREADABLE)
    return _ZONE_HOURS[zone] * 3600
