"""The results of a slice search, and their conditions in words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from fourfold.dataset import NO_GROUP
from fourfold.formatting import format_significant
from fourfold.metrics.intervals import Estimate

# What concentrates: errors, their cost, or errors that another model does not make.
type SliceKind = Literal["errors", "cost", "regression"]


@dataclass(frozen=True)
class SliceCondition:
    """`column` equals `value`, or else `low` <= `column` < `high`, where None is no bound."""

    column: str
    value: str | None = None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.value is not None:
            return f"{self.column} is {'missing' if self.value == NO_GROUP else self.value}"
        low, high = (x if x is None else format_significant(x, 15) for x in (self.low, self.high))
        if low is None:
            return f"{self.column} is under {high}"
        if high is None:
            return f"{self.column} is {low} or more"
        return f"{self.column} is {low} to under {high}"


@dataclass(frozen=True)
class Slice:
    """A confirmed slice of the headline model. Every figure is of the confirming half.

    A rate is the cost per case if `kind` is "cost", and otherwise the share of wrong predictions.
    """

    conditions: tuple[SliceCondition, ...]
    kind: SliceKind
    rival: str | None  # the other model of a regression
    n: int
    confirming_n: int  # the cases of the whole confirming half
    case_share: float  # weighted
    loss_share: float  # of all errors, of the total cost, or of the errors that `rival` avoids
    rate: Estimate
    reference: Estimate  # the rate elsewhere; for a regression, the rate of `rival` in the slice
    expected: float | None  # the rate if each class fared as it does elsewhere; not in a regression
    recall: tuple[float, float] | None  # of `rate` and of `reference`, if binary and defined
    fpr: tuple[float, float] | None
    p: float  # Holm-adjusted over all candidates


@dataclass(frozen=True)
class SliceSearch:
    """What was searched, and the `slices` that were confirmed."""

    columns: tuple[str, ...]
    kinds: tuple[SliceKind, ...]
    unpaired_models: tuple[str, ...]  # rivals with other cases, which have no regression search
    first_repeat_only: bool
    candidate_count: int
    slices: tuple[Slice, ...]


def format_conditions(conditions: Iterable[SliceCondition]) -> str:
    """Return `conditions` as a clause, such as "region is North and age is 75 or more"."""
    return " and ".join(map(str, conditions))
