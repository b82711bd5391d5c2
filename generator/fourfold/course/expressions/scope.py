"""The state of one evaluation: variables, the step limit and what has been printed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fourfold.course.expressions.display import ValueFormatter
from fourfold.course.expressions.values import Matrix, Scores
from fourfold.errors import FourfoldError

MAX_STEPS = 300_000  # each item of a list and each character of a text is a step too


class Interpolation(NamedTuple):
    """An expression whose value was inserted into a text."""

    line: int
    source: str
    value: object


@dataclass
class Scope:
    """The variables that an expression can use, and the number of steps that it may still take."""

    values: dict[str, Any]
    formatter: ValueFormatter = field(default_factory=ValueFormatter)
    remaining_steps: int = MAX_STEPS
    interpolations: list[Interpolation] = field(default_factory=list)  # of all texts filled so far
    # Set while `variants.printed_values` moves the values: counts may then be fractional.
    is_perturbed: bool = False
    is_solved: bool = False  # the values are its solution, which carries a tiny error
    adjust_thresholded: Callable[[Scores, Matrix], Matrix] | None = None  # moves each `s.at(t)`

    def consume_steps(self, step_count: int) -> None:
        """Subtract `step_count` from `remaining_steps`, and raise if none are left."""
        self.remaining_steps -= step_count
        if self.remaining_steps < 0:
            raise FourfoldError("this takes too many steps.", "Use shorter lists and fewer loops.")
