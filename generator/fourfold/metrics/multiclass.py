"""Metrics of a confusion matrix with any number of classes.

They take one-vs-rest `Cells` with classes along the last axis; leading axes are batches of draws.
Float arrays give floats, and arrays of Fractions (see `compute_exact_cells`) give Fractions.
An undefined result is NaN.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from fourfold.metrics.definitions import COUNT_METRICS, Cells


def compute_class_cells(matrix: Any) -> Cells:
    """Return each class's one-vs-rest cells. Rows of `matrix` are actual, columns predicted."""
    tp = np.diagonal(matrix, axis1=-2, axis2=-1)
    actual, predicted = matrix.sum(axis=-1), matrix.sum(axis=-2)
    total = actual.sum(axis=-1, keepdims=True)
    return Cells(tp, actual - tp, predicted - tp, total - actual - predicted + tp)


def compute_exact_cells(matrix: Sequence[Sequence[int]]) -> Cells:
    """Return `compute_class_cells(matrix)` as arrays of Fractions."""
    return compute_class_cells(np.array([[Fraction(count) for count in row] for row in matrix]))


def divide_safely(numerator: Any, denominator: Any, default: float = np.nan) -> Any:
    """Return the element-wise quotient, with `default` where `denominator` is 0."""
    is_defined = denominator != 0
    return np.where(is_defined, numerator / np.where(is_defined, denominator, 1), default)[()]


def get_averaged_class_mask(key: str, cells: Cells) -> Any:
    """Return the mask of classes that enter a macro average of the metric `key`."""
    actual = cells.tp + cells.fn
    return actual > 0 if key == "recall" else actual + cells.fp > 0


def compute_average(kind: str, key: str, cells: Cells) -> Any:
    """Return the `kind` (macro, micro or weighted) average of `key` (precision, recall or f1).

    A class that occurs but is never predicted adds 0, so that ignoring it cannot raise the score.
    """
    metric = COUNT_METRICS[key]
    numerator = metric.numerator.evaluate(cells.to_symbols())
    denominator = metric.denominator.evaluate(cells.to_symbols())
    if kind == "micro":
        return divide_safely(numerator.sum(axis=-1), denominator.sum(axis=-1))
    weights = cells.tp + cells.fn if kind == "weighted" else get_averaged_class_mask(key, cells)
    values = numerator / np.where(denominator != 0, denominator, 1)
    return divide_safely((values * weights).sum(axis=-1), weights.sum(axis=-1))


def compute_accuracy(cells: Cells) -> Any:
    """Return the fraction of cases that are classified correctly."""
    return compute_average("micro", "recall", cells)


def _compute_agreement_terms(cells: Cells) -> tuple[Any, Any, Any, Any]:
    """Return the numerator of kappa and MCC, the actual and predicted margins, and the total."""
    actual, predicted = cells.tp + cells.fn, cells.tp + cells.fp
    covariance = (cells.tp * cells.tn - cells.fn * cells.fp).sum(axis=-1)
    return covariance, actual, predicted, actual.sum(axis=-1, keepdims=True)


def compute_kappa(cells: Cells) -> Any:
    """Return Cohen's unweighted kappa."""
    covariance, actual, predicted, total = _compute_agreement_terms(cells)
    return divide_safely(covariance, (actual * (total - predicted)).sum(axis=-1))


def compute_mcc(cells: Cells) -> Any:
    """Return the multiclass Matthews correlation coefficient."""
    covariance, actual, predicted, total = _compute_agreement_terms(cells)
    variances = [(margin * (total - margin)).sum(axis=-1) for margin in (actual, predicted)]
    return divide_safely(covariance, (variances[0] * variances[1]) ** 0.5)
