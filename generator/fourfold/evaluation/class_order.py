"""What follows from the order of the classes, whether `ordinal` declares it or numbers imply it."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fourfold.dataset import Dataset
from fourfold.errors import FourfoldError, Option
from fourfold.evaluation.options import ReviewOptions
from fourfold.evaluation.report import Evaluation, Model, Report
from fourfold.formatting import format_list
from fourfold.inputs.cells import parse_number
from fourfold.metrics.ordinal import compute_quadratic_kappa


def _parse_class_numbers(labels: Sequence[str]) -> list[float] | None:
    """Return the number that each of `labels` spells, or None if any is not a number."""
    numbers = [number for label in labels if (number := parse_number(label)) is not None]
    return numbers if len(numbers) == len(labels) else None


def check_class_order(dataset: Dataset, options: ReviewOptions) -> None:
    """Reject `ordinal` unless the order of the classes and the steps between them are known."""
    if not options.ordinal:
        return
    option, labels = Option("ordinal"), dataset.labels
    if dataset.task != "multiclass":
        raise FourfoldError(
            t"{option} is for three or more classes, and this task is {dataset.task}.", "Remove it."
        )
    if len(options.labels) == len(labels):
        return
    listed, numbers = format_list(list(map(repr, labels))), _parse_class_numbers(labels)
    if numbers is None:
        raise FourfoldError(
            t"{option} needs the order of the classes {listed}.",
            t"List all of them from lowest to highest with {Option('labels', 'A,B,C')}.",
        )
    steps = [upper - lower for lower, upper in pairwise(numbers)]
    if not all(math.isclose(step, steps[0]) for step in steps):
        raise FourfoldError(
            t"{option} counts steps between classes, and {listed} are not evenly spaced.",
            t"List the whole scale with {Option('labels')}, including classes that do not occur."
            t" If each is one step from the next, add {Option('labels', ','.join(labels))}.",
        )


def find_order_reversal(report: Report, leader: Model, other: Model) -> tuple[float, float] | None:
    """Return the quadratic kappas of `leader` and `other`, if that of `leader` is the lower.

    The result is None unless the classes are declared ordinal or are all numbers.
    """
    labels = report.labels
    numbers = range(len(labels)) if report.options.ordinal else _parse_class_numbers(labels)
    if report.task != "multiclass" or numbers is None:
        return None
    order = np.argsort(numbers)
    leader_kappa, other_kappa = (
        compute_quadratic_kappa(np.asarray(model.overall.matrix)[np.ix_(order, order)])
        for model in (leader, other)
    )
    return (leader_kappa, other_kappa) if leader_kappa < other_kappa else None


def compute_offset_shares(evaluation: Evaluation, max_offset: int) -> dict[int, float]:
    """Return the fraction of cases by predicted minus actual index, clipped to ±`max_offset`."""
    assert evaluation.matrix is not None
    indexes = np.arange(len(evaluation.matrix))
    offsets = np.clip(indexes - indexes[:, None], -max_offset, max_offset)
    totals = np.bincount((offsets + max_offset).ravel(), evaluation.matrix.ravel())
    return dict(enumerate((totals / totals.sum()).tolist(), -max_offset))
