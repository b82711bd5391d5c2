"""Sorts dates, in the spelling that `dates.normalize_dates` gives, into calendar periods."""

import datetime
from collections.abc import Collection, Mapping
from typing import get_args

from fourfold.dataset import NO_GROUP, PERIOD_KEY, PeriodColumn, PeriodUnit
from fourfold.errors import FourfoldError, Option
from fourfold.inputs.columns import TextColumn, remap_codes
from fourfold.inputs.limits import MAX_GROUPS
from fourfold.inputs.quoting import quote_text

_UNITS: tuple[PeriodUnit, ...] = get_args(PeriodUnit.__value__)  # finest first
# The default unit is the finest that gives so few periods, with so many cases in each on average.
_MAX_DEFAULT_PERIODS, _MIN_DEFAULT_CASES = 24, 100


def _parse_start(text: str) -> tuple[datetime.date, PeriodUnit]:
    """Return the first day and the unit of the period that `text` spells."""
    year, rest = int(text[:4]), text[5:]
    if rest.startswith("W"):
        return datetime.date.fromisocalendar(year, int(rest[1:]), 1), "week"
    if rest.startswith("Q"):
        return datetime.date(year, 3 * int(rest[1:]) - 2, 1), "quarter"
    if len(rest) > 2:
        return datetime.date.fromisoformat(text), "day"
    return datetime.date(year, int(rest or 1), 1), "month" if rest else "year"


def _locate_period(date: datetime.date, unit: PeriodUnit) -> tuple[int, str]:
    """Return the consecutive index and the name of the period that contains `date`."""
    match unit:
        case "day":
            return date.toordinal(), date.isoformat()
        case "week":
            year, week, _ = date.isocalendar()
            return (date.toordinal() - 1) // 7, f"{year}-W{week:02}"
        case "month":
            return 12 * date.year + date.month, date.isoformat()[:7]
        case "quarter":
            quarter = (date.month + 2) // 3
            return 4 * date.year + quarter, f"{date.year}-Q{quarter}"
        case "year":
            return date.year, str(date.year)


def _list_usable_units(resolutions: Collection[PeriodUnit]) -> list[PeriodUnit]:
    """Return the units that no value of any of `resolutions` straddles."""
    coarsest = max(map(_UNITS.index, resolutions))
    return [unit for unit in _UNITS[coarsest:] if "week" not in resolutions or unit == "week"]


def _select_default_unit(period_counts: Mapping[PeriodUnit, int], case_count: int) -> PeriodUnit:
    """Return the finest unit within the limits, or else the coarsest that gives two periods."""
    units = [unit for unit, count in period_counts.items() if count > 1] or [*period_counts][:1]
    # A finer unit that gives no more periods, as days do for month-end dates, names them badly.
    unit_by_count = {period_counts[unit]: unit for unit in units}
    limit = min(_MAX_DEFAULT_PERIODS, case_count / _MIN_DEFAULT_CASES)
    fitting = (unit for count, unit in unit_by_count.items() if count <= limit)
    return next(fitting, units[-1])


def encode_periods(
    column: TextColumn, unit: PeriodUnit | None, case_count: int, file: str | None
) -> PeriodColumn:
    """Return the periods of `column` in order, with missing dates last. `unit` is the option."""
    name = quote_text(column.name)
    parsed = {text: _parse_start(text) for text in column.values if text}
    if not parsed:
        raise FourfoldError(
            f"column {name} holds no date.", t"Name another with {Option('time')}.", file
        )
    resolutions = {resolution for _, resolution in parsed.values()}
    usable = _list_usable_units(resolutions)
    if not usable or (unit and unit not in usable):
        coarsest = max(resolutions, key=_UNITS.index)
        raise FourfoldError(
            f"column {name} gives whole {coarsest}s, which do not fit into {unit or 'week'}s.",
            t"Use {Option('period', usable[0])}." if usable else "Give every row a full date.",
            file,
        )
    periods_by_unit = {
        candidate: {text: _locate_period(start, candidate) for text, (start, _) in parsed.items()}
        for candidate in ([unit] if unit else usable)
    }
    counts = {key: len(set(periods.values())) for key, periods in periods_by_unit.items()}
    unit = unit or _select_default_unit(counts, case_count)
    if counts[unit] > MAX_GROUPS:
        raise FourfoldError(
            f"column {name} has {counts[unit]:,} {unit}s, and the limit is {MAX_GROUPS:,} periods.",
            t"Give a longer {Option('period')}.",
            file,
        )
    periods = periods_by_unit[unit]
    indexes = {period: index for index, period in sorted(set(periods.values()))}
    names = [*indexes, *([NO_GROUP] if "" in column.values else [])]
    codes = {period: code for code, period in enumerate(names)}
    mapping = [codes[periods[text][1] if text else NO_GROUP] for text in column.values]
    return PeriodColumn(
        (PERIOD_KEY,),
        tuple((period,) for period in names),
        remap_codes(column.codes, mapping),
        source=column.name,
        unit=unit,
        indexes=frozendict(indexes),
    )
