"""Finds the answers that a student gets from the rounded numbers that an exercise prints.

A key is computed from exact values, such as the counts behind a printed rate. To get the
student's answer instead, every number that the exercise defines gets an unknown offset. Each
printed number is an equation: with the offsets, its exact value must equal the value shown.
Offsets that no equation determines are 0. Newton's method solves the system, and the answers are
evaluated at the solution.

When more numbers are printed than an answer needs, there are several such systems. Each is a
route that a student could take.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import batched, combinations, islice
from typing import Any, NamedTuple

lazy import numpy as np

from fourfold.course.expressions.display import (
    ValueFormatter,
    get_displayed_value,
    is_number,
    strip_formatting,
    to_float,
    unwrap_number,
)
from fourfold.course.expressions.literals import build_grouped_integer_pattern
from fourfold.course.expressions.scope import Scope
from fourfold.course.expressions.values import TALLIES, Matrix, Measure, Number, Scores
from fourfold.course.variants.exercise_template import ExerciseInstance
from fourfold.diagnostics import DiagnosticCollector
from fourfold.errors import FourfoldError

type Route = tuple[int, ...]  # the equations of one square system, as rows of the Jacobian
type Offsets = Mapping[tuple[int, str], Mapping[int, Fraction]]  # by owner, name and component

MAX_VARIABLES = 200  # values beyond these keep their exact numbers
_MAX_COMBINATIONS = 20
_MAX_ITERATIONS = 30
_STEP = 1e-8  # of a finite difference, relative to the variable
_NOISE = 1e-5  # a relative derivative below this counts as 0
_MAX_SENSITIVITY_RATIO = 2  # to the least sensitive route; nobody would take a worse one
_MAX_SHORTCUT_GAP = 0.02  # relative, for a route that ignores the exact counts that are printed
_PAGE = -1  # the owner of the values from the page's `given` blocks
_THRESHOLDED = -2  # the owner of the results of `s.at(t)`, which no change of a score can move
_MAX_THRESHOLDED = 12  # matrices that take offsets


def is_printed_rounded(value: Any) -> bool:
    """Return whether the number shown for `value` differs from its exact value."""
    return type(value) is not int and get_displayed_value(value) != _get_exact_value(value)


def solve_from_printed_values(instance: ExerciseInstance) -> list[list[object]]:
    """Return, for each question of `instance`, the answers that the printed values lead to.

    Each is a result of `QuestionBuilder.evaluate_answer`, or None if it cannot be computed. The
    list is empty for a question that the rounding does not affect.
    """
    exercise = _PerturbedExercise(instance)
    if (baseline := exercise.baseline) is None or not exercise.variables:
        return []
    system = _EquationSystem(exercise, baseline)
    return [system.find_answers(index) for index in range(len(baseline.answers))]


def _get_exact_value(value: object) -> Any:
    return unwrap_number(strip_formatting(value))


def _is_exact_integer(value: object) -> bool:
    """Return whether `value` is printed exactly and is a count, not a rate such as 1.000."""
    return type(_get_exact_value(value)) is int and not is_printed_rounded(value)


def _get_components(value: object) -> list[Number]:
    """Return the numbers of `value` that can take an offset."""
    if isinstance(value, Matrix):
        return [count for row in value.counts for count in row]
    if isinstance(value, Scores):
        return [1]  # for the AUC
    if isinstance(value, tuple):
        return [number for item in value for number in _get_components(item)]
    number = value.value if isinstance(value, Measure) else value
    return [number] if is_number(number) else []


def _add_offsets(value: Any, offsets: Iterator[Number]) -> Any:
    """Return `value` with the next of `offsets` added to each of its components."""
    if isinstance(value, Matrix):
        counts: list[Any] = [count + next(offsets) for row in value.counts for count in row]
        return replace(value, counts=tuple(batched(counts, len(value.labels), strict=True)))
    if isinstance(value, Scores):
        return replace(value, auc_offset=value.auc_offset + next(offsets))
    if isinstance(value, tuple):
        return tuple(_add_offsets(item, offsets) for item in value)
    if isinstance(value, Measure) and value.value is not None:
        return replace(value, value=value.value + next(offsets))
    return value + next(offsets) if is_number(value) else value


class _Variable(NamedTuple):
    """One component of the value `name`, which exercise number `owner` of the chain defines."""

    owner: int
    name: str
    component: int
    scale: float  # offsets are multiples of this
    is_derived: bool  # defined under `let`, or a result of `s.at(t)`


class _Evaluation(NamedTuple):
    printed_numbers: list[Any]
    answers: list[object]

    def get_exact_values(self) -> Any:
        """Return the exact values of `printed_numbers` as floats, with 0 for undefined."""
        return np.array([to_float(_get_exact_value(item) or 0) for item in self.printed_numbers])

    def get_answer_components(self, index: int) -> Any:
        """Return the unrounded numbers of answer `index` as floats; none if it is not numeric."""
        components = _get_components(strip_formatting(self.answers[index]))
        return np.array([to_float(number) for number in components])


def _find_typed_tallies(chain: Sequence[ExerciseInstance]) -> list[tuple[str, str]]:
    """Return the matrix name and tally key of each fixed count that is typed in a statement."""
    grouped = build_grouped_integer_pattern(chain[0].template.number_format)
    statements = " ".join(link.variant.statement.markdown for link in chain)
    tokens = re.findall(rf"(?<![\w.,#])({grouped}|\d{{1,15}})(?![.,]?\d|\s?%)", statements)
    integers = {int(re.sub(r"\D", "", token)) for token in tokens}
    computed_names = {
        name for link in chain for name in (*link.drawn_values, *link.template.spec.let)
    }
    tallies = []
    for name, value in chain[-1].values.items():
        if isinstance(value, Matrix) and value.positive is not None and name not in computed_names:
            keys = [key for key in TALLIES if value.get_value(key) in integers]
            # Single digits alone match by chance too often.
            if any((value.get_value(key) or 0) >= 10 for key in keys):
                tallies += [(name, key) for key in keys]
    return tallies


class _PerturbedExercise:
    """An instance and those it builds on, as a function of the offsets of their values."""

    def __init__(self, instance: ExerciseInstance) -> None:
        self.chain = [instance]
        while parent := self.chain[0].parent:
            self.chain.insert(0, parent)
        self.typed_tallies = _find_typed_tallies(self.chain)
        self.variables: list[_Variable] = []  # the latest definition first
        for owner, link in reversed(list(enumerate(self.chain))):
            spec = link.template.spec
            for name in reversed([*spec.given, *spec.let]):
                self._add_variables(owner, name, link.values[name], name in spec.let)
        for name, value in reversed(list(self.chain[0].inherited_values.items())):
            self._add_variables(_PAGE, name, value, False)
        self.thresholded: dict[str, Matrix] = {}  # filled by `evaluate`
        self.baseline = self.evaluate(np.zeros(len(self.variables)))
        for name, matrix in islice(self.thresholded.items(), _MAX_THRESHOLDED):
            self._add_variables(_THRESHOLDED, name, matrix, True)

    def _add_variables(self, owner: int, name: str, value: object, is_derived: bool) -> None:
        components = _get_components(value)
        if len(self.variables) + len(components) <= MAX_VARIABLES:
            self.variables += (
                _Variable(owner, name, index, abs(to_float(number)) or 1.0, is_derived)
                for index, number in enumerate(components)
            )

    def evaluate(self, relative_offsets: Any, is_solved: bool = False) -> _Evaluation | None:
        """Return the printed numbers and answers with these offsets, or None on an error."""
        offsets: dict[tuple[int, str], dict[int, Fraction]] = {}
        for variable, offset in zip(self.variables, relative_offsets, strict=True):
            if abs(offset) > _STEP / 100:  # noise must not make a whole number fractional
                components = offsets.setdefault((variable.owner, variable.name), {})
                components[variable.component] = Fraction(f"{offset * variable.scale:.12g}")

        def adjust_thresholded(scores: Scores, matrix: Matrix) -> Any:
            name = f"{scores.title} {matrix.counts}"
            self.thresholded[name] = matrix
            return _adjust_value(offsets, _THRESHOLDED, name, matrix)

        page_values = self.chain[0].inherited_values.items()
        values = {name: _adjust_value(offsets, _PAGE, name, value) for name, value in page_values}
        diagnostics, printed_numbers = DiagnosticCollector(""), []
        for owner, link in enumerate(self.chain):
            template = link.template
            formatter = ValueFormatter(template.number_format)
            scope = Scope(values, formatter, is_perturbed=True, is_solved=is_solved)
            scope.adjust_thresholded = adjust_thresholded
            get_drawn_value = partial(_get_drawn_value, link)
            adjust_value = partial(_adjust_value, offsets, owner)
            if not template.define_values(scope, diagnostics, get_drawn_value, adjust_value):
                return None
            values = dict(scope.values)
            _, builders = template.fill_statement_and_prompts(scope, diagnostics)
            printed_numbers += scope.formatter.printed_numbers
        if diagnostics.error_count:
            return None
        printed_numbers += [values[name].get_value(key) for name, key in self.typed_tallies]
        answers: list[object] = []
        for builder, _ in builders:
            try:
                answers.append(builder.evaluate_answer())
            except FourfoldError:
                answers.append(_NOT_EVALUATED)
        return _Evaluation(printed_numbers, answers)


_NOT_EVALUATED = object()  # an answer whose expression needs a whole number that became fractional


def _get_drawn_value(instance: ExerciseInstance, name: str, _values: object) -> Any:
    return instance.drawn_values.get(name)


def _adjust_value(offsets: Offsets, owner: int, name: str, value: object) -> Any:
    if (components := offsets.get((owner, name))) is None:
        return value
    indices = range(len(_get_components(value)))
    return _add_offsets(value, (components.get(index, 0) for index in indices))


def _compute_finite_differences(before: Any, after: Any) -> Any:
    """Return the finite differences from `before` to `after`, with 0 at a discontinuity."""
    if before.shape != after.shape:
        return np.zeros_like(before)
    change = after - before
    return np.where(np.abs(change) > 1e-4 * (np.abs(before) + 0.1), 0.0, change / _STEP)


@dataclass
class _EquationSystem:
    """The equations of an exercise: one per printed number, then one 'offset is 0' per variable."""

    exercise: _PerturbedExercise
    baseline: _Evaluation

    def __post_init__(self) -> None:
        baseline, variable_count = self.baseline, len(self.exercise.variables)
        self.printed_count = len(baseline.printed_numbers)
        identity = np.eye(variable_count)
        self.steps = [self.exercise.evaluate(_STEP * row) or baseline for row in identity]
        exact_values = baseline.get_exact_values()
        columns = [
            _compute_finite_differences(exact_values, step.get_exact_values())
            for step in self.steps
        ]
        self.jacobian = np.vstack([np.column_stack(columns), identity])
        displayed_values = map(get_displayed_value, baseline.printed_numbers)
        self.targets = np.array([to_float(value or 0) for value in displayed_values])
        self.row_norms = np.linalg.norm(self.jacobian, axis=1)
        self.solutions: dict[Route, _Evaluation | None] = {}

        rows = [
            row
            for row, value in enumerate(exact_values)
            if self.row_norms[row] > _NOISE * abs(value)
        ]
        numbers = baseline.printed_numbers
        count_rows = [row for row in rows if _is_exact_integer(numbers[row])]
        # A reader cannot tell that a computed rate happens to be exact, so it counts as rounded.
        given_rows = [
            row
            for row in rows
            if np.count_nonzero(self.jacobian[row]) == 1 and not is_printed_rounded(numbers[row])
        ]
        exact_rows = list(dict.fromkeys([*count_rows, *given_rows]))
        self.rounded_rows = [row for row in rows if row not in exact_rows]
        self.routes = list(dict.fromkeys(self._iterate_routes(exact_rows)))
        # A student may also work from the printed rates alone, although counts are printed too.
        given_rates = [row for row in given_rows if row not in count_rows]
        self.shortcuts = list(
            dict.fromkeys(self._iterate_routes(given_rates) if count_rows else ())
        )

    def _select_independent(self, rows: Sequence[int]) -> list[int]:
        """Return each of `rows` that is linearly independent of those before it."""
        basis, selected = np.zeros((0, self.jacobian.shape[1])), []
        for row in rows:
            remainder = self.jacobian[row] / self.row_norms[row]
            for _ in range(2):  # the second pass removes the rounding error of the first
                remainder = remainder - basis.T @ (basis @ remainder)
            if (norm := np.linalg.norm(remainder)) > _NOISE:
                basis = np.vstack([basis, remainder / norm])
                selected.append(row)
        return selected

    def _iterate_routes(self, exact_rows: list[int]) -> Iterator[Route]:
        """Yield square systems of `exact_rows`, then rounded numbers, then zero offsets."""
        exact_rows = self._select_independent(exact_rows)
        rank = len(self._select_independent([*exact_rows, *self.rounded_rows]))
        if rank == len(exact_rows):
            return
        zero_rows = {False: list[int](), True: list[int]()}  # by whether the variable is derived
        for index, variable in enumerate(self.exercise.variables):
            zero_rows[variable.is_derived].append(self.printed_count + index)
        # A derived value that is printed rounded is either used as printed or is redundant.
        is_printed = np.any(self.jacobian[self.rounded_rows] != 0, axis=0)
        redundant_rows = [row for row in zero_rows[True] if is_printed[row - self.printed_count]]
        subsets = (
            subset
            for subset in islice(combinations(self.rounded_rows, rank - len(exact_rows)), 500)
            if len(self._select_independent([*exact_rows, *subset])) == rank
        )
        for subset in islice(subsets, _MAX_COMBINATIONS):
            for last_row in redundant_rows[:_MAX_COMBINATIONS] or [-1]:
                derived_rows = sorted(zero_rows[True], key=partial(int.__eq__, last_row))
                rows = [*exact_rows, *subset, *derived_rows, *zero_rows[False]]
                route = tuple(sorted(self._select_independent(rows)))
                if len(route) == len(self.exercise.variables):
                    yield route

    def _invert(self, route: Route) -> Any:
        """Return the inverse of the Jacobian of `route`."""
        norms = self.row_norms[list(route)]
        return np.linalg.inv(self.jacobian[list(route)] / norms[:, None]) / norms

    def _solve(self, route: Route) -> _Evaluation | None:
        """Return the evaluation at which the equations of `route` hold, or None if none does."""
        if route in self.solutions:
            return self.solutions[route]
        rows = [row for row in route if row < self.printed_count]
        inverse = self._invert(route)[:, : len(rows)]
        offsets, solved_offsets = np.zeros(len(route)), None
        evaluation: _Evaluation | None = self.baseline
        for _ in range(_MAX_ITERATIONS):
            if evaluation is None or len(evaluation.printed_numbers) != self.printed_count:
                break
            correction = inverse @ (self.targets - evaluation.get_exact_values())[rows]
            if (error := np.abs(correction).max()) < 1e-6:
                solved_offsets = offsets + correction
            if error < _STEP / 50 or not error < 1e6:
                break
            offsets = offsets + correction
            evaluation = self.exercise.evaluate(offsets)
        solution = None if solved_offsets is None else self.exercise.evaluate(solved_offsets, True)
        self.solutions[route] = solution
        return solution

    def find_answers(self, index: int) -> list[object]:
        """Return the answers to question `index` by the routes that a student could take."""
        components = self.baseline.get_answer_components(index)
        gradient = np.column_stack(
            [
                _compute_finite_differences(components, step.get_answer_components(index))
                for step in self.steps
            ]
        )
        size = np.abs(components).sum()
        if not np.abs(gradient).sum() > _NOISE * size:  # a choice, a word or a step function
            answers = [self._get_answer(route, index) for route in self.routes[:1]]
            return [answer for answer in answers if answer is not None]
        sensitivities = [self._measure_sensitivity(route, gradient)[0] for route in self.routes]
        limit = _MAX_SENSITIVITY_RATIO * min(sensitivities, default=0)
        answers = [
            self._get_answer(route, index)
            for route, sensitivity in zip(self.routes, sensitivities, strict=True)
            if _NOISE * size < sensitivity <= limit
        ]
        for route in self.shortcuts if len(components) == 1 else ():
            sensitivity, hidden_sensitivity = self._measure_sensitivity(route, gradient)
            if hidden_sensitivity <= _NOISE * size < sensitivity:
                answer = self._get_answer(route, index)
                gap = abs(to_float(answer) - components[0]) if is_number(answer) else np.inf
                answers += [answer] if gap <= _MAX_SHORTCUT_GAP * size else []
        return answers

    def _measure_sensitivity(self, route: Route, gradient: Any) -> tuple[float, float]:
        """Return how much an answer depends on the rounded numbers, and on unprinted given ones."""
        derivatives = np.abs(gradient @ self._invert(route)).sum(axis=0)
        rounded = hidden = 0.0
        for row, derivative in zip(route, derivatives, strict=True):
            if row in self.rounded_rows:
                rounded += derivative * max(1.0, abs(self.targets[row]))
            elif row >= self.printed_count:
                is_derived = self.exercise.variables[row - self.printed_count].is_derived
                hidden += 0.0 if is_derived else derivative
        return rounded, hidden

    def _get_answer(self, route: Route, index: int) -> object:
        """Return the answer to question `index` by `route`, or None if there is none."""
        solution = self._solve(route)
        answer = solution.answers[index] if solution else None
        return None if answer is _NOT_EVALUATED else unwrap_number(answer)
