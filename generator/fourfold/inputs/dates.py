"""Dates as people save them, converted to one spelling. A time of day and a zone are ignored."""

import datetime
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

from fourfold.errors import FourfoldError, Option
from fourfold.inputs import cells
from fourfold.inputs.columns import TextColumn
from fourfold.inputs.questions import Choice, InputQuestion
from fourfold.inputs.quoting import quote_text
from fourfold.inputs.readers.table import Table

type DateOrder = Literal["dmy", "mdy", "ymd"]

_ORDERS: frozendict[DateOrder, str] = frozendict(
    {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
)
_MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
)  # fmt: skip
_MIN_YEAR, _MAX_YEAR = 1900, 2199
_CENTURY_PIVOT = 69  # as in POSIX: 68 is 2068, and 69 is 1969
_TIME_OF_DAY = re.compile(r"(?<=\d)(?:t|,?\s+(?:at\s+)?|:)\d\d?:\d\d.*|(?<=^\d{8})t\d{4,6}z?")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_ORDERED_DATE = re.compile(r"(\d\d?)[-/.]\s?(\d\d?)[-/.]\s?(\d\d|\d{4})")
_PATTERNS = tuple(
    pattern.format(
        y=r"(?P<year>\d{4})",
        yy=r"(?P<year>\d{4}|\d\d)",
        m=r"(?P<month>\d\d?)",
        d=r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
        name=r"(?P<month>[a-z]{3,9})",
        q=r"q(?P<quarter>[1-4])",
        s=r"[-/., ]*",
    )
    for pattern in (
        r"{y}[-/.]{m}[-/.]{d}",
        r"{y}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{6}})?",
        r"{y}(?P<month>\d\d)",
        r"{y}[-/m]{m}",
        r"{m}[-/]{y}",
        r"{y}",
        r"{y}{s}{q}",
        r"{q}{s}{y}",
        r"{y}-?w(?P<week>\d\d?)",
        r"{d}{s}{name}{s}{yy}",
        r"{name}{s}{d}[-/., ]+{yy}",
        r"{name}{s}{y}",
        r"{y}{s}{name}(?:{s}{d})?",
    )
)
_UNIX_EPOCH, _SPREADSHEET_EPOCH = datetime.date(1970, 1, 1), datetime.date(1899, 12, 30)
# Numbers that count time: a description, the epoch, the units in a day, and the accepted range.
_COUNTERS = (
    ("a spreadsheet's day numbers", _SPREADSHEET_EPOCH, 1, 32_874, 54_789),  # 1990 to 2050
    *(
        (f"{unit} since 1970, in UTC", _UNIX_EPOCH, 86_400 * scale, 6e8 * scale, 4e9 * scale)
        for unit, scale in (
            ("seconds", 1), ("milliseconds", 10**3), ("microseconds", 10**6), ("nanoseconds", 10**9)
        )
    ),
)  # fmt: skip


def normalize_dates(column: TextColumn, table: Table, order: DateOrder | None) -> TextColumn:
    """Return `column` spelled as 2026-03-05, 2026-W10, 2026-03, 2026-Q1 or 2026, or "" if missing.

    `order` is the `date_order` option. Raise InputQuestion if several orders fit and disagree.
    """
    texts = list(map(_strip_time_of_day, column.values))
    distinct = [text for text in dict.fromkeys(texts) if not cells.is_missing(text)]
    dates = _parse_counters(distinct, column.name, table) or {
        text: _parse_unambiguous(text) for text in distinct if not _ORDERED_DATE.fullmatch(text)
    }
    if invalid := {text for text, date in dates.items() if date is None}:
        raise _create_date_error(column.name, table, invalid.__contains__, "")
    if ordered := [text for text in distinct if text not in dates]:
        dates |= _parse_ordered(ordered, column.name, table, order)
    return replace(column, values=tuple(dates.get(text) or "" for text in texts)).compact_values()


def _strip_time_of_day(value: str) -> str:
    """Return the date in `value`, in lower case and without a weekday."""
    if value[4:5] == value[7:8] == "-" and value[10:11] in ("T", " "):  # ISO 8601, without a regex
        return value[:10]
    return _WEEKDAY.sub("", _TIME_OF_DAY.sub("", cells.normalize_value(value).casefold()))


def _parse_counters(texts: Sequence[str], name: str, table: Table) -> dict[str, str | None]:
    """Return the date of each of `texts` if all are numbers in the range of one of `_COUNTERS`."""
    if not (texts and cells.is_number(texts[0])):
        return {}
    numbers = [cells.parse_number(text) or 0 for text in texts]
    for description, epoch, units_per_day, low, high in _COUNTERS:
        if low <= min(numbers) and max(numbers) <= high:
            table.add_note(f"the numbers in column {quote_text(name)} are taken for {description}")
            days = [int(number // units_per_day) for number in numbers]
            dates = {day: (epoch + datetime.timedelta(day)).isoformat() for day in set(days)}
            return dict(zip(texts, map(dates.get, days), strict=True))
    return {}


def _parse_unambiguous(text: str) -> str | None:
    """Return the standard spelling of `text`, or None if it is no valid date."""
    match = next(filter(None, (re.fullmatch(pattern, text) for pattern in _PATTERNS)), None)
    return match and _format_date(**match.groupdict())


def _format_date(
    year: str,
    month: str | None = None,
    day: str | None = None,
    quarter: str | None = None,
    week: str | None = None,
) -> str | None:
    """Return the standard spelling of the given parts of a date, or None if they are invalid."""
    full_year = int(year)
    if len(year) == 2:
        full_year += 2000 if full_year < _CENTURY_PIVOT else 1900
    if not _MIN_YEAR <= full_year <= _MAX_YEAR:
        return None
    try:
        if week:
            datetime.date.fromisocalendar(full_year, int(week), 1)
            return f"{full_year}-W{int(week):02}"
        if not month:
            return f"{full_year}-Q{quarter}" if quarter else str(full_year)
        is_named = [name.startswith(month) for name in _MONTHS]
        number = int(month) if month.isdecimal() else is_named.index(True) + 1
        date = datetime.date(full_year, number, int(day or 1))
    except ValueError:
        return None
    return date.isoformat() if day else date.isoformat()[:7]


def _parse_in_order(text: str, order: DateOrder) -> str | None:
    parts = dict(zip(order, re.findall(r"\d+", text), strict=True))
    return _format_date(parts["y"], parts["m"], parts["d"])


def _parse_ordered(
    texts: Sequence[str], name: str, table: Table, order: DateOrder | None
) -> dict[str, str | None]:
    """Return the dates of `texts`, such as 03/04/2026, in the one order that all of them fit."""
    readings = {
        candidate: {text: _parse_in_order(text, candidate) for text in texts}
        for candidate in ([order] if order else _ORDERS)
    }
    valid = {candidate: dates for candidate, dates in readings.items() if all(dates.values())}
    if not valid:
        closest = max(readings, key=lambda key: sum(map(bool, readings[key].values())))
        detail = f" in the order {_ORDERS[closest]}"
        raise _create_date_error(name, table, lambda t: not readings[closest].get(t, t), detail)
    for text in sorted(texts):
        if len({dates[text] for dates in valid.values()}) > 1:
            raise InputQuestion(
                f"the dates in column {quote_text(name)} can be read in more than one order.",
                (Choice({"date_order": key}, f"{text} is {valid[key][text]}") for key in valid),
                table.file,
            )
    chosen = next(iter(valid))
    table.add_note(f"the dates in column {quote_text(name)} are read as {_ORDERS[chosen]}")
    return valid[chosen]


def _create_date_error(
    name: str, table: Table, is_invalid: Callable[[str], bool], detail: str
) -> FourfoldError:
    """Return the error for the first cell of column `name` whose date part `is_invalid`."""
    cell = table.find_cell(name, lambda text: bool(text) and is_invalid(_strip_time_of_day(text)))
    return FourfoldError(
        f"column {quote_text(name)} holds {quote_text(cell.text) if cell else 'a value'}, which is "
        f"not a date{detail}.",
        t"Write dates as 2026-03-05, or months as 2026-03. For periods that are only numbered or "
        t"named, use {Option('by', name)}.",
        table.file,
        cell.line if cell else None,
    )
