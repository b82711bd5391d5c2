"""Parses the ranges that an author gives under `vary`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fourfold.course.expressions.arguments import MAX_COUNT
from fourfold.course.expressions.definitions import check_keys
from fourfold.course.expressions.display import describe_type, is_number
from fourfold.course.expressions.literals import parse_number, parse_scalar
from fourfold.course.expressions.values import (
    AVERAGE_KEYS,
    ODDS_RATIO,
    TALLIES,
    Matrix,
    Number,
    Scores,
    resolve_metric_key,
)
from fourfold.errors import FourfoldError
from fourfold.formatting import NumberFormat
from fourfold.metrics.definitions import COUNT_METRICS

_RANGE_SYNTAX = "Write [low, high], {from: 10, to: 50, step: 5} or {one_of: [2, 5, 10]}."
_LIST_KEYS = ("length", "distinct", "sorted", "mean", "sd")
_MAX_LIST_LENGTH = 1000
_BINARY_KEYS = (*TALLIES, *COUNT_METRICS)
_PER_CLASS_KEYS = ("support", "recall")
_MULTICLASS_KEYS = (
    *_PER_CLASS_KEYS,
    *("total", "accuracy", "balanced_accuracy", "kappa", "mcc", ODDS_RATIO),
    *AVERAGE_KEYS,
)
_SCORE_KEYS = ("scores", "roc_auc")


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, every `step` if given; or else just the `options`."""

    low: Number
    high: Number
    step: Number | None = None
    options: tuple[Any, ...] = ()

    def __contains__(self, value: Any) -> bool:
        if self.options:
            return value in self.options
        if value is None or not self.low <= value <= self.high:
            return False
        return not self.step or (value - self.low) % self.step == 0


@dataclass(frozen=True)
class Normal:
    """A normal distribution whose draws are rounded to a multiple of `step`, if given."""

    mean: Number
    sd: Number
    step: Number | None = None


@dataclass(frozen=True)
class ListRange:
    """The lists of `length` items, each drawn from `items`."""

    items: Range | Normal
    length: Range
    is_distinct: bool = False
    is_sorted: bool = False


# For a number, text or list, one range. For a matrix or score list, ranges by metric key: one, or
# one for each class.
type Variation = Range | ListRange | Mapping[str, tuple[Range, ...]]


def parse_variation(
    name: str, source: Any, original: Any, number_format: NumberFormat
) -> Variation:
    """Return the ranges in the YAML `source` for the value `name`, which is given as `original`."""
    if isinstance(original, tuple) and isinstance(source, dict):
        check_keys(name, source, ("from", "to", "step", "one_of", *_LIST_KEYS))
        if source.keys() & _LIST_KEYS:
            return _parse_list_range(name, source, original, number_format)
    if not isinstance(original, Matrix | Scores):
        return _parse_plain_variation(name, source, original, number_format)
    if isinstance(original, Scores):
        keys: tuple[str, ...] = _SCORE_KEYS
    else:
        keys = _MULTICLASS_KEYS if original.positive is None else _BINARY_KEYS
    if not isinstance(source, dict) or not source:
        fix = f"For example, {name}: {{{keys[0]}: [low, high]}}. There are: {', '.join(keys)}."
        raise FourfoldError(f"say what varies in '{name}'.", fix)
    spellings: dict[str, str] = {}
    for spelling in source:
        if (first := spellings.setdefault(resolve_metric_key(spelling), spelling)) != spelling:
            cause = f"'{first}' and '{spelling}' of '{name}' are the same metric."
            raise FourfoldError(cause, "Keep one of the two ranges.")
    check_keys(name, spellings, keys)
    return {
        key: _parse_metric_ranges(
            f"{name}.{spelling}", key, source[spelling], original, number_format
        )
        for key, spelling in spellings.items()
    }


def _parse_list_range(
    name: str, source: Mapping[str, Any], original: tuple[Any, ...], number_format: NumberFormat
) -> ListRange:
    """Return the ranges of a list for which `source` has any of `_LIST_KEYS`."""
    item_source = dict(source)
    length_source = item_source.pop("length", str(len(original)))
    length = _parse_range(f"{name}.length", length_source, number_format)
    bounds = length.low, length.high, length.step or 1, *length.options
    if not all(type(bound) is int and 1 <= bound <= _MAX_LIST_LENGTH for bound in bounds):
        cause = f"the length of '{name}' must be a whole number from 1 to {_MAX_LIST_LENGTH:,}."
        raise FourfoldError(cause)
    flags = [str(item_source.pop(key, "false")).lower() for key in ("distinct", "sorted")]
    if not set(flags) <= {"true", "false"}:
        raise FourfoldError(f"'distinct' and 'sorted' of '{name}' must be true or false.")
    is_distinct, is_sorted = (flag == "true" for flag in flags)
    if item_source.keys() & {"mean", "sd"}:
        normal = _parse_normal(name, item_source, original, number_format)
        return ListRange(normal, length, is_distinct, is_sorted)
    items = _parse_plain_variation(name, item_source, original, number_format)
    kinds = set(map(describe_type, items.options))
    if "a list" in kinds or (is_sorted and kinds - {"a number"}):
        cause = f"the items of '{name}' must be single values, and numbers if they are sorted."
        raise FourfoldError(cause)
    return ListRange(items, length, is_distinct, is_sorted)


def _parse_normal(
    name: str, source: Mapping[str, Any], original: tuple[Any, ...], number_format: NumberFormat
) -> Normal:
    numbers: dict[str, Any] = {key: parse_number(source[key], number_format) for key in source}
    is_complete = numbers.keys() - {"step"} == {"mean", "sd"} and None not in numbers.values()
    is_numeric = all(map(is_number, original))
    if not (is_complete and is_numeric and min(numbers["sd"], numbers.get("step", 1)) > 0):
        fix = "Write {mean: 120, sd: 15}, with sd above 0, for a list of numbers."
        raise FourfoldError(f"cannot read the distribution of '{name}'.", fix)
    return Normal(**numbers)


def _parse_plain_variation(
    name: str, source: Any, original: object, number_format: NumberFormat
) -> Range:
    """Return the range of a number, text or list. That of a list applies to each of its items."""
    value_range = _parse_range(name, source, number_format)
    is_list = isinstance(original, tuple)
    items = original if isinstance(original, tuple) else (original,)
    if not value_range.options and not all(map(is_number, items)):
        example = "[[a, b], [c, d]]" if is_list else "[a, b]"
        cause = f"'{name}' is {describe_type(original)}: vary it with {{one_of: {example}}}."
        raise FourfoldError(cause)
    list_option_count = sum(isinstance(option, tuple) for option in value_range.options)
    if list_option_count not in (0, len(value_range.options) if is_list else 0):
        expected = "all lists or all single items" if is_list else "single items"
        raise FourfoldError(
            f"'{name}' is {describe_type(original)}, so the entries of 'one_of' must be {expected}."
        )
    return value_range


def _parse_metric_ranges(
    name: str, key: str, source: Any, original: Matrix | Scores, number_format: NumberFormat
) -> tuple[Range, ...]:
    """Return the range of the metric `key`, or one for each class if `source` lists them."""
    is_multiclass = isinstance(original, Matrix) and original.positive is None
    is_per_class = (
        is_multiclass
        and key in _PER_CLASS_KEYS
        and isinstance(source, list)
        and all(isinstance(item, list | dict) for item in source)
    )
    if is_per_class and len(source) != len(original.labels):
        raise FourfoldError(f"'{name}' needs one range, or one for each class.")
    sources = source if is_per_class else [source]
    ranges = tuple(_parse_range(name, item, number_format) for item in sources)
    if any(not is_number(option) for item in ranges for option in item.options):
        raise FourfoldError(f"'{name}' takes numbers only.")
    low, high = COUNT_METRICS[key].bounds if key in COUNT_METRICS else (0, MAX_COUNT)
    if key != "scores" and any(item.low < low or item.high > high for item in ranges):
        fix = "Write a rate as 0.85 or 85%."
        raise FourfoldError(f"'{name}' must lie between {low:g} and {high:g}.", fix)
    return ranges


def _parse_range(name: str, source: Any, number_format: NumberFormat) -> Range:
    """Return the range that `source` writes in any of the forms of `_RANGE_SYNTAX`."""
    if isinstance(source, dict) and list(source) == ["one_of"]:
        entries = source["one_of"]
        if isinstance(entries, list) and entries:
            options = tuple(_parse_option(name, entry, number_format) for entry in entries)
            numbers = [option for option in options if is_number(option)] or [0]
            return Range(min(numbers), max(numbers), options=options)
    texts = [source, source] if isinstance(source, str) else source
    if isinstance(source, dict) and set(source) - {"step"} == {"from", "to"}:
        texts = [source[key] for key in ("from", "to", "step") if key in source]
    elif not isinstance(texts, list) or len(texts) != 2:
        raise FourfoldError(f"cannot read the range of '{name}'.", _RANGE_SYNTAX)
    bounds = [value for text in texts if (value := parse_number(text, number_format)) is not None]
    if len(bounds) != len(texts) or bounds[0] > bounds[1] or min(bounds[2:], default=1) <= 0:
        cause = f"the range of '{name}' needs numbers, the lower first."
        raise FourfoldError(cause, _RANGE_SYNTAX)
    return Range(bounds[0], bounds[1], bounds[2] if bounds[2:] else None)


def _parse_option(name: str, source: Any, number_format: NumberFormat) -> Any:
    """Return one entry of `one_of`: a number, text, or a list of these."""
    if isinstance(source, list):
        return tuple(_parse_option(name, item, number_format) for item in source)
    if not isinstance(source, str):
        raise FourfoldError(f"cannot read the range of '{name}'.", _RANGE_SYNTAX)
    return parse_scalar(source, number_format)
