"""The attributes and items of a value that an expression can reach."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from fourfold.course.expressions.arguments import require_list
from fourfold.course.expressions.display import describe_type, describe_value, to_number
from fourfold.course.expressions.values import (
    Matrix,
    Measure,
    Scores,
    UnsuitableValuesError,
    resolve_metric_key,
)
from fourfold.errors import FourfoldError
from fourfold.metrics.suggestions import suggest_statistic
lazy from fourfold.metrics.intervals import compute_wilson_interval


def get_item(owner: object, key: object) -> Any:
    """Return `owner[key]`: an item of a list, or a cell or one-vs-rest class of a matrix."""
    if isinstance(owner, Matrix):
        if isinstance(key, tuple) and len(key) == 2:
            return owner.counts[owner.get_class_index(key[0])][owner.get_column_index(key[1])]
        return owner.classes[owner.get_class_index(key)]
    items, index = require_list(owner), to_number(key)
    if not isinstance(index, int) or not -len(items) <= index < len(items):
        cause = f"a list of {len(items)} has no item {describe_value(index)}."
        raise FourfoldError(cause, "Items count from 0.")
    return items[index]


def _find_most_confused_pair(matrix: Matrix) -> dict[str, Any]:
    """Return the count and labels of the largest off-diagonal cell. Raises on a tie."""
    errors: list[dict[str, Any]] = [
        {"count": count, "actual": actual, "predicted": predicted}
        for actual, row in zip(matrix.labels, matrix.counts, strict=True)
        for predicted, count in zip(matrix.labels, row, strict=True)
        if actual != predicted
    ]
    first, second, *_ = sorted(errors, key=lambda error: -error["count"])
    if first["count"] == second["count"]:
        raise UnsuitableValuesError(f"two pairs of '{matrix.title}' tie for the most confused.")
    return first


def _compute_interval(measure: Measure) -> tuple[Fraction | None, ...]:
    """Return the bounds of the 95% Wilson interval of `measure`."""
    if not measure.ratio or measure.key == "f1":
        raise FourfoldError(f"{measure.name} is not a share of a count, so has no Wilson interval.")
    if measure.value is None:
        return None, None
    bounds = compute_wilson_interval(*map(float, measure.ratio))
    return tuple(Fraction(f"{bound:.15g}") for bound in bounds)


def _require_ratio(measure: Measure) -> tuple[int, int]:
    if not measure.ratio:
        raise FourfoldError(f"{measure.name} is not one count divided by another.")
    return measure.ratio


_GETTERS: Mapping[type, Mapping[str, Callable[[Any], Any]]] = frozendict(
    {
        Matrix: frozendict(
            title=lambda matrix: matrix.title,
            labels=lambda matrix: matrix.labels,
            classes=lambda matrix: matrix.classes,
            positive=lambda matrix: matrix.labels[matrix.cell_positions["tp"][0]],
            negative=lambda matrix: matrix.labels[matrix.cell_positions["tn"][0]],
            most_confused=_find_most_confused_pair,
        ),
        Scores: frozendict(
            title=lambda scores: scores.title,
            positives=lambda scores: scores.positives,
            negatives=lambda scores: scores.negatives,
            thresholds=lambda scores: scores.thresholds,
            auc=lambda scores: scores.auc,
            pairs=lambda scores: scores.pair_count,
            wins=lambda scores: scores.win_count,
            ties=lambda scores: scores.tie_count,
        ),
        Measure: frozendict(
            name=lambda measure: measure.name,
            reason=lambda measure: measure.undefined_reason,
            numerator=lambda measure: _require_ratio(measure)[0],
            denominator=lambda measure: _require_ratio(measure)[1],
            low=lambda measure: _compute_interval(measure)[0],
            high=lambda measure: _compute_interval(measure)[1],
        ),
    }
)


def get_attribute(owner: object, name: str) -> Any:
    """Return `owner.name`. A metric may be named by any of its aliases."""
    attributes = owner if isinstance(owner, dict) else _GETTERS.get(type(owner), {})
    if name in attributes:
        return attributes[name] if attributes is owner else attributes[name](owner)
    if isinstance(owner, Matrix):
        return owner.get_measure(name)
    if isinstance(owner, Scores) and resolve_metric_key(name) == "roc_auc":
        return replace(owner.auc, spelling=name)
    known = f"It has {', '.join(attributes)}." if attributes else ""
    fix = suggest_statistic(name, attributes) or known
    raise FourfoldError(f"{describe_type(owner)} has no '{name}'.", fix)
