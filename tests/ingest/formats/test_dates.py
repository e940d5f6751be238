from datetime import UTC, date, datetime

import pytest

from corpusmill.ingest.formats.dates import AMBIGUOUS, UNREADABLE, read_date


@pytest.mark.parametrize(
    "value",
    [
        *("2024-03-15T13:00:00+01:00", "2024/03/15 12:00", "15.3.2024 12:00", "3/15/24 12pm"),
        *("Fri, 15 Mar 2024 07:00:00 EST", "Fri, 15 Mar 2024 12:00:00 GMT"),
        *("202403151200", "20240315120000", 1710504000, "1710504000000"),
    ],
)
def test_spellings_of_one_moment(value):
    assert read_date(value, None) == datetime(2024, 3, 15, 12, tzinfo=UTC)


@pytest.mark.parametrize("value", ["2024", "January 2024", "20240101", date(2024, 1, 1)])
def test_missing_parts_are_the_earliest(value):
    assert read_date(value, None) == datetime(2024, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize("value", ["March 5", "10:30:15", "45366", "soon", "1 May 2024 9:00 XYZ"])
def test_nothing_is_made_up(value):
    with pytest.raises(ValueError, match=UNREADABLE):
        read_date(value, None)


def test_order_of_day_and_month_is_not_guessed(read):
    (document,) = read("a.csv", "text,date\nx,01/02/2024")
    assert (document.date, document.remarks) == (None, [AMBIGUOUS])
    assert [read_date("01/02/2024", first).month for first in (True, False)] == [2, 1]
