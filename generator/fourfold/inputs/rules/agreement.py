"""How a score relates to the predicted classes beside it."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fourfold.arrays import Floats, Ints
from fourfold.inputs import aliases, cells
from fourfold.inputs.columns import CHUNK_ROWS, ColumnNames, count_codes, get_range
from fourfold.inputs.profile import MIN_EVIDENCE_ROWS
from fourfold.inputs.rules.outputs import OutputTable, compare_classes

MIN_CORRELATED_AUC = 0.9  # of a score against the predictions
MIN_CORRELATED_LAMBDA = 0.5  # Goodman and Kruskal's, of the predictions given the highest score
MIN_ARGMAX_SHARE = 0.98  # ties among rounded scores may part a few predictions from the arg max
MAX_RATING = 10  # a "confidence" up to here is a rating, and above it a percentage
_CONFIDENCE_TOLERANCE = 0.005
_NEGATIVE_KEYS = ("0", "-1", "no", "negative", "neg")

type Relation = Literal[
    "determines",  # a threshold or the arg max gives the predictions
    "correlated",
    "confidence",  # the probability of whichever class was predicted
    "maybe_confidence",
    "grade",  # whether each prediction was right
    "unrelated",
]


@dataclass(frozen=True)
class Agreement:
    relation: Relation
    rising_class: str | None = None  # predicted for high scores, where that is beyond chance
    strength: float = 1.0  # of a correlation, from 0.5 to 1


def compute_argmax(values: Floats) -> Ints:
    """Return each row's highest column, the first among equals, or -1 if a value is missing."""
    best = values.argmax(axis=1)
    is_missing = np.isnan(np.take_along_axis(values, best[:, None], axis=1)[:, 0])
    return np.where(is_missing, -1, best).astype(np.int16 if values.shape[1] > 127 else np.int8)


def tabulate_pairs(first: Ints, second: Ints, counts: Ints | None) -> Ints:
    """Return the number of rows with each pair of codes, leaving out rows where one is -1."""
    shape = int(first.max(initial=0)) + 1, int(second.max(initial=0)) + 1
    is_given = (first >= 0) & (second >= 0)
    pairs = first[is_given].astype(np.int32) * shape[1] + second[is_given]
    weights = None if counts is None else counts[is_given]
    return count_codes(pairs, math.prod(shape), weights).reshape(shape)


def get_confidence_scale(table: OutputTable, column: str) -> int | None:
    """Return 1 or 100 if `column` could hold confidence as a share or a percentage, else None."""
    summary, kinds = table.profile.profile_column(column), aliases.parse_name(column).kinds
    if summary.is_within(1):
        return 1
    is_named = aliases.is_percent_name(column) or kinds & {"confidence", "probability"}
    return 100 if is_named and summary.is_within(100) and summary.maximum > MAX_RATING else None


def measure_agreement(
    table: OutputTable, prediction: str, scores: ColumnNames, may_be_confidence: bool
) -> Agreement:
    """Return how the `scores` columns relate to the `prediction` column."""
    batch = table.profile.read_columns([prediction], scores)
    classes, codes = batch.text[prediction].compute_class_codes(table.missing)
    values = table.profile.stack_numbers(batch, scores)
    if values.shape[1] > 1:
        return _compare_class_scores(values, classes, codes, batch.counts)
    (column,) = scores
    is_of_class = table.truth.finder.find_scored_class(column) is not None
    scale = get_confidence_scale(table, column) if may_be_confidence and not is_of_class else None
    is_named = "confidence" in aliases.parse_name(column).kinds
    class_count = max(len(classes), len(table.truth.classes))
    if class_count <= 2:
        agreement = _compare_binary(values[:, 0], classes, codes, batch.counts, scale, is_named)
    elif scale and table.profile.profile_column(column).minimum / scale >= (
        1 / class_count - _CONFIDENCE_TOLERANCE
    ):
        agreement = Agreement("confidence")
    else:  # with two actual classes and stray predictions, it is likelier the score of one class
        is_possible = scale and not table.truth.is_binary
        agreement = Agreement("maybe_confidence" if is_possible else "unrelated")
    is_unexplained = agreement.relation not in ("determines", "confidence")
    return (
        Agreement("grade") if is_unexplained and _is_grade(table, prediction, column) else agreement
    )


def _compare_class_scores(
    values: Floats, classes: list[str], codes: Ints, counts: Ints | None
) -> Agreement:
    """Compare the predictions with the highest score, in whatever order the classes are."""
    pairs = tabulate_pairs(compute_argmax(values), codes, counts)
    total, explained, commonest = pairs.sum(), pairs.max(axis=1).sum(), pairs.sum(axis=0).max()
    if explained >= MIN_ARGMAX_SHARE * total and (explained > commonest or explained == total):
        return Agreement("determines")
    if values.shape[1] == 2 and len(classes) <= 2:
        return _compare_binary(
            values[:, 1] - values[:, 0], classes, codes, counts, None, False, True
        )
    is_correlated = explained - commonest >= MIN_CORRELATED_LAMBDA * (total - commonest)
    return Agreement("correlated" if is_correlated else "unrelated", None, MIN_CORRELATED_AUC)


def _compare_binary(
    score: Floats,
    classes: list[str],
    codes: Ints,
    counts: Ints | None,
    scale: int | None,
    is_named_confidence: bool,
    has_either_sign: bool = False,
) -> Agreement:
    """Compare `score` with at most two predicted classes. `scale` allows it to be confidence."""
    ranges, sizes = [], []
    for code in range(len(classes)):
        is_selected = (codes == code) & np.isfinite(score)
        chunks = (slice(start, start + CHUNK_ROWS) for start in range(0, len(score), CHUNK_ROWS))
        ends = [get_range(score[chunk].compress(is_selected[chunk])) for chunk in chunks]
        if size := int(
            np.count_nonzero(is_selected) if counts is None else counts[is_selected].sum()
        ):
            ranges.append(get_range(np.array(ends)))
            sizes.append(size)
    if not sizes:
        return Agreement("unrelated")
    lows, highs = zip(*ranges, strict=True)
    is_over_half = scale is not None and min(lows) / scale >= 0.5 - _CONFIDENCE_TOLERANCE
    default = 0.5 if min(lows) >= 0 and max(highs) <= 1 and not has_either_sign else 0.0
    if len(sizes) == 1:
        is_one_sided = highs[0] <= default or lows[0] >= default
        return Agreement(
            "confidence" if is_over_half else "determines" if is_one_sided else "unrelated"
        )
    upper = next((i for i in (0, 1) if lows[i] >= highs[1 - i] and highs[i] > lows[1 - i]), None)
    # An unrelated score would sort the predictions like this less than once in 100 times.
    is_beyond_chance = math.comb(sum(sizes), min(*sizes, 5)) > 100
    if is_over_half and (upper is None or (is_named_confidence and not is_beyond_chance)):
        return Agreement("confidence")
    if upper is not None:
        if is_beyond_chance or highs[1 - upper] <= default <= lows[upper]:
            return Agreement("determines", classes[upper])
        return Agreement("maybe_confidence" if is_over_half else "determines")
    # At a threshold t, confidence is at least t for one class and 1 - t for the other.
    if scale and (is_named_confidence or sum(lows) / scale >= 1 - _CONFIDENCE_TOLERANCE):
        return Agreement("maybe_confidence")
    auc = _compute_auc(score, codes, counts)
    rising, strength = classes[auc > 0.5], max(auc, 1 - auc)
    is_backwards = cells.get_class_key(rising) in _NEGATIVE_KEYS and not has_either_sign
    if strength < MIN_CORRELATED_AUC or is_backwards or 2 * min(sizes) < MIN_EVIDENCE_ROWS:
        return Agreement("unrelated")
    return Agreement("correlated", rising, strength)


def _compute_auc(score: Floats, codes: Ints, counts: Ints | None) -> float:
    """Return the chance that a row with code 1 has a higher score than a row with code 0."""
    is_given = np.isfinite(score)
    ranks = np.unique(score[is_given], return_inverse=True)[1]
    pairs = tabulate_pairs(ranks, codes[is_given], None if counts is None else counts[is_given])
    zeros, ones = (pairs / pairs.sum(axis=0)).T
    return float(ones @ (zeros.cumsum() - zeros / 2))


def _is_grade(table: OutputTable, prediction: str, column: str) -> bool:
    """Return whether `column` is over a half exactly where the prediction is right."""
    summary = table.profile.profile_column(column)
    has_evidence = table.profile.row_count >= MIN_EVIDENCE_ROWS and table.truth.is_binary
    if not summary.is_within(1) or not (summary.is_indicator or has_evidence):
        return False
    batch, truth = table.read_with_truth([prediction], [column])
    if truth is None:
        return False
    score, predicted = batch.numbers[column].values[:, 0], batch.text[prediction]
    is_given = (truth.compute_class_codes()[1] >= 0) & (predicted.compute_class_codes()[1] >= 0)
    is_given &= np.isfinite(score) & (score != 0.5)
    is_right = compare_classes(truth, predicted)[is_given]
    return 0 < is_right.sum() < len(is_right) and np.array_equal(score[is_given] > 0.5, is_right)
