"""Samples values within an author's ranges, preferring round numbers."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from random import Random
from typing import Any
lazy from statistics import NormalDist

from fourfold.course.expressions.display import is_exact_at
from fourfold.course.expressions.values import (
    CELLS,
    Matrix,
    Number,
    Scores,
    UnsuitableValuesError,
    get_row_totals,
)
from fourfold.course.variants.ranges import ListRange, Normal, Range, Variation
from fourfold.formatting import format_count

type Interval = tuple[Number, Number]

_ROW_TOTAL_KEYS = frozenset({"total", "prevalence", "positives", "negatives"})
_ROW_RATE_KEYS = frozenset({"recall", "fnr", "specificity", "fpr"})
_MAX_DECIMALS = 60  # enough for physical constants
_MAX_DRAWS_PER_ITEM = 10  # of a list of distinct values
_DEFAULT_CLASS_RECALL = Range(Fraction(2, 5), Fraction(19, 20))


@lru_cache(maxsize=4096)
def _find_round_multiples(low: int, high: int, min_count: int) -> range:
    """Return the multiples in [low, high] of the largest of 1, 5, 10, 50… that has `min_count`."""
    multiples = range(low, high + 1)
    for exponent in range(len(str(high - low))):
        for step in (5 * 10**exponent, 10 * 10**exponent):
            first = -(-low // step) * step
            if (high - first) // step + 1 >= min_count:
                multiples = range(first, high + 1, step)
    return multiples


@dataclass(frozen=True)
class ValueSampler:
    """Samples numbers that are as round as leaves `min_candidates` values to choose from."""

    random: Random
    min_candidates: int

    def sample_integer(
        self, name: str, intervals: Iterable[Interval], value_range: Range | None = None
    ) -> int:
        """Return an integer in all `intervals` and `value_range`. An error calls it `name`."""
        own_interval = [(value_range.low, value_range.high)] if value_range else []
        lows, highs = zip(*intervals, *own_interval, strict=True)
        low, high = math.ceil(max(lows)), math.floor(min(highs))
        if low > high:
            raise UnsuitableValuesError(f"the ranges leave no whole number for {name}.")
        if value_range and (value_range.options or value_range.step):
            return max(low, min(high, int(self.sample_distinct(value_range, 0)[0])))
        candidates = _find_round_multiples(low, high, self.min_candidates)
        return self.random.randrange(candidates.start, candidates.stop, candidates.step)

    def sample_distinct(self, value_range: Range, original: Any, count: int = 1) -> list[Any]:
        """Return `count` distinct values, with no more decimals than the range or `original`."""
        if value_range.options:
            return self._sample_items(list(dict.fromkeys(value_range.options)), count)
        if step := value_range.step:
            indices = range((value_range.high - value_range.low) // step + 1)
            return [value_range.low + step * index for index in self._sample_items(indices, count)]
        examples = (value_range.low, value_range.high, original)
        scale: int = 10 ** max(map(_count_decimals, examples))
        low, high = math.ceil(value_range.low * scale), math.floor(value_range.high * scale)
        candidates = _find_round_multiples(low, high, max(self.min_candidates, count * 3 // 2))
        integers = self._sample_items(candidates, count)
        if all(isinstance(example, int) for example in examples):
            return integers
        return [Fraction(integer, scale) for integer in integers]

    def _sample_items(self, items: Sequence[Any], count: int) -> list[Any]:
        items = items[: sys.maxsize]
        if len(items) < count:
            raise UnsuitableValuesError(f"a range holds fewer than {format_count(count, 'value')}.")
        return self.random.sample(items, count)


def _count_decimals(number: Number) -> int:
    """Return the decimals that `number` has, or 2 if they never end."""
    return next((places for places in range(_MAX_DECIMALS) if is_exact_at(number, places)), 2)


def sample_value(
    variation: Variation, original: Any, row_totals: tuple[int, ...] | None, sampler: ValueSampler
) -> Any:
    """Return a value within `variation` to replace `original`.

    A matrix gets `row_totals`, if given, unless `variation` has ranges for them.
    """
    if isinstance(variation, ListRange):
        return _sample_list(variation, original, sampler)
    if isinstance(variation, Range):
        has_list_options = any(isinstance(option, tuple) for option in variation.options)
        if isinstance(original, tuple) and not has_list_options:
            return tuple(sampler.sample_distinct(variation, item)[0] for item in original)
        return sampler.sample_distinct(variation, original)[0]
    ranges = {key: key_ranges[0] for key, key_ranges in variation.items()}
    if isinstance(original, Scores):
        return _sample_scores(ranges, original, sampler)
    if original.positive is None:
        matrix = _sample_multiclass_matrix(variation, original, row_totals, sampler)
        ranges = {key: item for key, item in ranges.items() if key not in ("support", "recall")}
    else:
        matrix = _sample_binary_matrix(ranges, original, row_totals, sampler)
    for key, value_range in ranges.items():
        if matrix.get_value(key) not in value_range:
            raise UnsuitableValuesError(f"the range of {key} does not fit the other ranges.")
    return matrix


def _sample_list(
    variation: ListRange, original: tuple[Any, ...], sampler: ValueSampler
) -> tuple[Any, ...]:
    """Return a list whose numbers have no more decimals than the ranges or `original`."""
    # Data, unlike a total, gain nothing from being round.
    sampler, source = replace(sampler, min_candidates=sys.maxsize), variation.items
    length = sampler.sample_integer("length", [], variation.length)
    fractions = (item for item in original if type(item) is Fraction)
    most_precise = max(fractions, key=_count_decimals, default=0)
    if isinstance(source, Normal):
        places = _count_decimals(most_precise)
        step = source.step or (Fraction(1, 10**places) if places else 1)
        items = _sample_normal(source, step, length, variation.is_distinct, sampler.random)
    elif variation.is_distinct:
        items = sampler.sample_distinct(source, most_precise, length)
    else:
        items = [sampler.sample_distinct(source, most_precise)[0] for _ in range(length)]
    return tuple(sorted(items) if variation.is_sorted else items)


def _sample_normal(
    source: Normal, step: Number, count: int, is_distinct: bool, random: Random
) -> list[Number]:
    """Return `count` draws from `source`, each rounded to a multiple of `step`.

    With `is_distinct`, redraw duplicates, and raise UnsuitableValuesError at the draw limit.
    """
    distribution = NormalDist(float(source.mean / step), float(source.sd / step))
    multiples: list[int] = []
    for _ in range(_MAX_DRAWS_PER_ITEM * count):
        multiple = round(distribution.inv_cdf(random.random() or 0.5))
        if not (is_distinct and multiple in multiples):
            multiples.append(multiple)
        if len(multiples) == count:
            return [step * multiple for multiple in multiples]
    raise UnsuitableValuesError(f"sd is too small for {count} distinct values.")


def _scale_rate_range(total: int, rates: Range | None, complement: bool = False) -> list[Interval]:
    """Return the counts out of `total` whose rate, or its `complement`, is in `rates`, if given."""
    if rates is None:
        return []
    low, high = (1 - rates.high, 1 - rates.low) if complement else (rates.low, rates.high)
    return [(total * low, total * high)]


def _bracket_rate(total: int, rate: Number | None) -> Interval:
    """Return the integers on either side of `total * rate`."""
    return math.floor(total * (rate or 0)), math.ceil(total * (rate or 0))


def _sample_row_totals(
    ranges: Mapping[str, Range], original: Matrix, sampler: ValueSampler
) -> tuple[int, int]:
    """Return the numbers of actual positives and negatives."""

    def sample_count(key: str, intervals: list[Interval], default: Interval) -> int:
        intervals = intervals or ([] if key in ranges else [default])
        return sampler.sample_integer(key, intervals, ranges.get(key))

    if "total" not in ranges and "prevalence" not in ranges:
        positives, negatives = get_row_totals(original)
        return (
            sample_count("positives", [], (positives, positives)),
            sample_count("negatives", [], (negatives, negatives)),
        )
    total = sample_count("total", [], (original.total, original.total))
    intervals = _scale_rate_range(total, ranges.get("prevalence"))
    if negative_range := ranges.get("negatives"):
        intervals.append((total - negative_range.high, total - negative_range.low))
    default = _bracket_rate(total, original.get_value("prevalence"))
    positives = sample_count("positives", intervals, default)
    if positives > total:
        raise UnsuitableValuesError("there are more positives than the total.")
    return positives, total - positives


def _sample_binary_matrix(
    ranges: Mapping[str, Range],
    original: Matrix,
    row_totals: tuple[int, ...] | None,
    sampler: ValueSampler,
) -> Matrix:
    """Return a two-class matrix: row totals first, then TP, then FP."""
    keys = ranges.keys()

    def sample_cell(
        row_total: int, cell: str, other_cell: str, intervals: list[Interval], rate: str
    ) -> int:
        if other_range := ranges.get(other_cell):
            intervals.append((row_total - other_range.high, row_total - other_range.low))
        if not intervals and cell not in ranges:
            if keys - {*_ROW_TOTAL_KEYS, *_ROW_RATE_KEYS, *CELLS, "precision"}:
                # Another metric needs this cell free. An empty cell would be a special case.
                intervals = [(min(1, row_total), max(1, row_total - 1))]
            else:
                intervals = [_bracket_rate(row_total, original.get_value(rate))]
        return sampler.sample_integer(cell, [(0, row_total), *intervals], ranges.get(cell))

    if keys & _ROW_TOTAL_KEYS:
        row_totals = None
    elif row_totals is None and keys & set(CELLS) and not keys & _ROW_RATE_KEYS:
        cells = (
            sampler.sample_integer(cell, [], ranges[cell]) if cell in ranges else count
            for cell, count in zip(CELLS, original.cells, strict=True)
        )
        return _replace_cells(original, *cells)
    positives, negatives = row_totals or _sample_row_totals(ranges, original, sampler)
    tp_intervals = _scale_rate_range(positives, ranges.get("recall"))
    tp_intervals += _scale_rate_range(positives, ranges.get("fnr"), complement=True)
    fp_intervals = _scale_rate_range(negatives, ranges.get("fpr"))
    fp_intervals += _scale_rate_range(negatives, ranges.get("specificity"), complement=True)
    tp = sample_cell(positives, "tp", "fn", tp_intervals, "recall")
    if (precision := ranges.get("precision")) and precision.high:
        max_fp = tp / Fraction(precision.low) - tp if precision.low else negatives
        fp_intervals.append((tp / Fraction(precision.high) - tp, max_fp))
    fp = sample_cell(negatives, "fp", "tn", fp_intervals, "fpr")
    return _replace_cells(original, tp, positives - tp, fp, negatives - fp)


def _replace_cells(matrix: Matrix, tp: int, fn: int, fp: int, tn: int) -> Matrix:
    counts = ((tn, fp), (fn, tp)) if matrix.positive else ((tp, fn), (fp, tn))
    return replace(matrix, counts=counts)


def _sample_multiclass_matrix(
    ranges: Mapping[str, tuple[Range, ...]],
    original: Matrix,
    supports: tuple[int, ...] | None,
    sampler: ValueSampler,
) -> Matrix:
    """Return a matrix without a positive class: each row's total, diagonal, then errors."""
    class_count = len(original.labels)
    if support_ranges := ranges.get("support"):
        class_ranges = (support_ranges * class_count)[:class_count]
        supports = tuple(sampler.sample_integer("support", [], item) for item in class_ranges)
        if len(support_ranges) == 1 and len(set(original.supports)) == 1:
            supports = supports[:1] * class_count  # balanced classes are often the point
    elif (total_ranges := ranges.get("total")) and original.total:
        total = sampler.sample_integer("total", [], total_ranges[0])
        supports = tuple(support * total // original.total for support in original.supports)
    recall_ranges = ranges.get("recall", (_DEFAULT_CLASS_RECALL,)) * class_count
    rows = []
    for index, support in enumerate(supports or original.supports):
        row = [0] * class_count
        intervals = [(0, support), *_scale_rate_range(support, recall_ranges[index])]
        row[index] = sampler.sample_integer("recall", intervals)
        error_columns = [column for column in range(class_count) if column != index]
        sampler.random.shuffle(error_columns)
        for column in error_columns[:-1]:
            row[column] = sampler.sample_integer("an error", [(0, support - sum(row))])
        row[error_columns[-1]] = support - sum(row)
        rows.append(tuple(row))
    return replace(original, counts=tuple(rows))


def _sample_scores(ranges: Mapping[str, Range], original: Scores, sampler: ValueSampler) -> Scores:
    """Return as many scores, and as many distinct ones, as `original` has."""
    thresholds, random = original.thresholds, sampler.random
    score_range = ranges.get("scores") or Range(thresholds[-1], thresholds[0])
    most_precise = max(thresholds, key=lambda score: score.denominator)
    distinct = sampler.sample_distinct(score_range, most_precise, len(thresholds))
    ties = random.choices(distinct, k=sum(original.supports) - len(thresholds))
    separation = random.uniform(-0.2, 1)  # how far the positives tend to rank ahead
    labels = [True] * len(original.positives) + [False] * len(original.negatives)
    labels.sort(key=lambda is_positive: random.random() - separation * is_positive)
    ranking = list(zip(sorted(distinct + ties, reverse=True), labels, strict=True))
    scores = replace(
        original,
        positives=tuple(score for score, is_positive in ranking if is_positive),
        negatives=tuple(score for score, is_positive in ranking if not is_positive),
    )
    if "roc_auc" in ranges and scores.auc.value not in ranges["roc_auc"]:
        raise UnsuitableValuesError("no order of these scores has an AUC in the range.")
    return scores
