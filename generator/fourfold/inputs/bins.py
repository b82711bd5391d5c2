"""Cuts a numeric column of groups into ranges, as the `bins` option says."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fourfold.arrays import Floats, Ints
from fourfold.dataset import NO_GROUP, CategoricalColumn
from fourfold.errors import FourfoldError, Option
from fourfold.formatting import format_significant
from fourfold.inputs import aliases
from fourfold.inputs.columns import count_codes, remap_codes
from fourfold.inputs.options import InputOptions

MAX_QUANTILES = 10  # a larger lone number is an edge, as in age=65


@dataclass(frozen=True)
class BinRule:
    """Ascending `edges`, or if there are none, the number of quantiles."""

    edges: tuple[float, ...]
    quantile_count: int = 0


def parse_bin_rules(options: InputOptions, group_names: list[str]) -> dict[str, BinRule]:
    """Return the rule for each of `group_names`, the columns of `by`, that `options.bins` names."""
    rules: dict[str, BinRule] = {}
    for text in options.bins:
        name, _, numbers = (part.strip() for part in text.rpartition("="))
        option = Option("bins", text)
        try:
            edges = tuple(map(float, numbers.removesuffix(",").split(",")))
        except ValueError:
            edges = ()
        is_ascending = all(low < high for low, high in pairwise(edges))
        if not (name and edges and is_ascending and all(map(math.isfinite, edges))):
            raise FourfoldError(
                t"{option} is not a column with its edges in rising order.",
                t"Write {Option('bins', 'age=40,65')}, or {Option('bins', 'age=4')} for quartiles.",
            )
        slug = aliases.slugify_name(name)
        matches = [
            g for g in group_names if g == name or (slug and aliases.slugify_name(g) == slug)
        ]
        if not matches:
            raise FourfoldError(t"{option} cuts a column of groups.", t"Add {Option('by', name)}.")
        if not rules.keys().isdisjoint(matches):
            raise FourfoldError(t"{option} cuts a column for the second time.", "Keep one.")
        is_count = numbers.isdecimal() and 2 <= int(numbers) <= MAX_QUANTILES
        rules |= dict.fromkeys(matches, BinRule((), int(numbers)) if is_count else BinRule(edges))
    return rules


def _find_quantile_edges(values: Floats, counts: Ints | None, bin_count: int) -> list[float]:
    """Return the shortest numbers that cut `values` into about equal numbers of cases."""
    is_given = ~np.isnan(values)
    distinct, inverse = np.unique(values[is_given], return_inverse=True)
    if len(distinct) < 2:
        return []
    cumulative = np.bincount(inverse, None if counts is None else counts[is_given]).cumsum()
    targets = cumulative[-1] * np.arange(1, bin_count) / bin_count
    # Each cut is between the two adjacent values that come closest to its target.
    cuts = sorted({int(np.abs(cumulative[:-1] - target).argmin()) for target in targets})
    return [_find_round_number(*(float(str(v)) for v in distinct[cut : cut + 2])) for cut in cuts]


def _find_round_number(below: float, value: float) -> float:
    """Return the number with the fewest digits that is over `below` and at most `value`."""
    candidates = (float(f"{(below + value) / 2:.{digits}g}") for digits in range(1, 16))
    is_whole = below.is_integer() and value.is_integer()
    fitting = (n for n in candidates if below < n <= value and (n.is_integer() or not is_whole))
    return next(fitting, value)


def encode_bins(name: str, values: Floats, counts: Ints | None, rule: BinRule) -> CategoricalColumn:
    """Return the ranges of `values` that occur, each with its lower edge, and NaN last."""
    edges = rule.edges or _find_quantile_edges(values, counts, rule.quantile_count)
    texts = [format_significant(edge, 15) for edge in edges]
    levels = ["all"]
    if texts:
        inner = (f"{low} to under {high}" for low, high in pairwise(texts))
        levels = [f"under {texts[0]}", *inner, f"{texts[-1]} and over"]
    codes = np.searchsorted(np.array(edges, values.dtype), values, "right")
    codes[np.isnan(values)] = len(levels)
    levels.append(NO_GROUP)
    is_used = count_codes(codes, len(levels)) > 0
    used = tuple((level,) for level, occurs in zip(levels, is_used, strict=True) if occurs)
    return CategoricalColumn((name,), used, remap_codes(codes, is_used.cumsum() - 1))
