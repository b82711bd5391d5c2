"""Metrics and their intervals as text and table cells, at a precision that suits each."""

import math
from collections.abc import Iterable

from fourfold.evaluation.report import Evaluation
from fourfold.formatting import (
    capitalize_first,
    format_decimal,
    format_number,
    format_p_value,
    format_rate,
    format_signed,
)
from fourfold.metrics.definitions import METRICS
from fourfold.metrics.intervals import Estimate
from fourfold.render.report.blocks import Cell, Value

_UNBOUNDED_KEY_PREFIXES = (
    "cost",
    "lr_",
    "diagnostic_",
)  # metrics whose values span orders of magnitude


def format_metric_name(key: str) -> str:
    """Return the capitalized display name of metric `key`."""
    return capitalize_first(METRICS[key].name)


def format_metric_value(key: str, value: float, places: int = 3) -> str:
    """Return `value` of metric `key` to `places` decimals, or 3 significant digits if unbounded."""
    if key.startswith(_UNBOUNDED_KEY_PREFIXES):
        return format_number(value, 3)
    if METRICS[key].bounds[1] == 1:
        return format_rate(value, places)
    return format_decimal(value, places)


def build_estimate_cell(key: str, estimate: Estimate, compact: bool = False) -> Value:
    """Return the cell for `estimate` of metric `key`. `compact` gives a wide interval 2 places."""
    value, low, high = estimate.value, estimate.low, estimate.high
    name = format_metric_name(key)
    if value is None:
        return Value("undefined", note=f"{name} is undefined: {estimate.reason}.")
    note = f"{name}: {estimate.note}." if estimate.note else ""
    if low is None or high is None:
        return Value(format_metric_value(key, value), note=note)
    width = high - low
    if key.startswith(_UNBOUNDED_KEY_PREFIXES) and high < 1e18:
        places = max(
            0, 2 - _get_exponent(value or high), -_get_exponent(low or high), -_get_exponent(width)
        )
        text, *bounds = (format_decimal(number, min(places, 12)) for number in (value, low, high))
        text = format_metric_value(key, value) if key == "cost" else text
        return Value(text, "–".join(bounds), note)
    places = _count_decimal_places(width)
    bound_places = 2 if compact and width > 0.04 else places
    bounds = [format_metric_value(key, bound, bound_places) for bound in (low, high)]
    separator = " to " if low < 0 else "–"
    return Value(format_metric_value(key, value, places), separator.join(bounds), note)


def _get_exponent(value: float) -> int:
    """Return the base-10 exponent of `value`, or 0 if it is not positive."""
    return math.floor(math.log10(value)) if value > 0 else 0


def _count_decimal_places(width: float) -> int:
    """Return the decimal places, from 3 to 9, at which bounds `width` apart print unequally."""
    return 3 if width >= 0.002 else min(9, max(4, -_get_exponent(width)))


def build_metric_cells(
    evaluation: Evaluation, keys: Iterable[str], compact: bool = False
) -> list[Cell]:
    """Return a cell for each metric in `keys`, with a dash where `evaluation` lacks it."""
    metrics = evaluation.metrics
    return [
        build_estimate_cell(key, metrics[key], compact) if key in metrics else "–" for key in keys
    ]


def build_difference_cell(difference: Estimate) -> Value:
    """Return the cell for a defined `difference`, with explicit signs."""
    value, low, high = difference.value, difference.low, difference.high
    assert value is not None
    note = f"{capitalize_first(difference.note)}." if difference.note else ""
    if low is None or high is None:
        return Value(format_signed(value), note=note)
    places = _count_decimal_places((high - low) / 2)
    interval = f"{format_signed(low, places)} to {format_signed(high, places)}"
    return Value(format_signed(value, places), interval, note)


def build_change_cell(change: float, estimate: Estimate) -> Value:
    """Return the cell for an untested `change` in `estimate`, to as many places as it has."""
    low, high = estimate.low, estimate.high
    places = 3 if low is None or high is None else _count_decimal_places(high - low)
    return Value(format_signed(change, places))


def format_estimate(key: str, estimate: Estimate) -> str:
    """Return `estimate` of metric `key` for a sentence, such as '0.750 (0.531–0.888)'."""
    cell = build_estimate_cell(key, estimate)
    return f"{cell.text} ({cell.interval})" if cell.interval else cell.text


def format_p_value_cell(p: float | None) -> str:
    """Return `p` for a table cell, or 'no test' if it is None."""
    return "no test" if p is None else format_p_value(p, labelled=False)
