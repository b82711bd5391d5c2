"""The exercises of a page, each evaluated with the author's values, and their links."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from fourfold.course.expressions.values import Matrix, Scores, get_row_totals
from fourfold.course.variants.exercise_template import ExerciseInstance, ExerciseTemplate, Values
from fourfold.course.variants.instances import InstanceBuilder
from fourfold.course.variants.ranges import Variation, parse_variation
from fourfold.diagnostics import DiagnosticCollector
from fourfold.errors import FourfoldError, suggest_closest


@dataclass(frozen=True)
class RegisteredExercise:
    """An exercise that evaluates without errors. `original` has the author's values."""

    template: ExerciseTemplate
    page_values: Values
    parent: RegisteredExercise | None  # the exercise that it builds on
    variations: Mapping[str, Variation]
    original: ExerciseInstance

    @property
    def id(self) -> str:
        return self.template.source.id

    @cached_property
    def root(self) -> RegisteredExercise | None:
        """The first exercise of its `builds_on` chain that varies, if any does."""
        return (self.parent and self.parent.root) or (self if self.variations else None)

    @cached_property
    def has_conditions(self) -> bool:
        """Whether it or an exercise that it builds on has a `require`."""
        return bool(self.template.spec.require or (self.parent and self.parent.has_conditions))

    def shows_solutions(self, page_default: bool) -> bool:
        """Return its `solutions`. Unless set, it is false if the page's or its parent's is."""
        if (setting := self.template.spec.solutions) is not None:
            return setting
        return page_default and (self.parent is None or self.parent.shows_solutions(page_default))

    def find_shared_row_totals(self, name: str, values: Values) -> tuple[int, ...] | None:
        """Return the row totals that a draw of the matrix `name` must have, or None if free.

        Matrices that share their cases in the author's values share them in every draw.
        `values` are those defined so far in this draw.
        """
        original = self.original.values[name]
        if not isinstance(original, Matrix):
            return None
        for other_name, other in self.original.values.items():
            if other_name == name or not isinstance(other, Matrix | Scores):
                continue
            if other.data != original.data or get_row_totals(other) != get_row_totals(original):
                continue
            if other_name in values:
                if original.positive is not None:
                    return get_row_totals(values[other_name])
                if values[other_name].labels == original.labels:
                    return tuple(values[other_name].supports)
            elif original.positive is not None:
                # A later matrix that stays as the author wrote it fixes the rows of this one.
                follows = other_name in self.variations or other_name in self.template.spec.let
                return None if follows else get_row_totals(original)
        return None


@dataclass
class ExerciseRegistry:
    """The exercises of a page that have been read so far."""

    is_page_exam_only: bool
    diagnostics: DiagnosticCollector
    _by_id: dict[str, RegisteredExercise | None] = field(default_factory=dict)  # None: has errors

    @property
    def exercises(self) -> list[RegisteredExercise]:
        return list(filter(None, self._by_id.values()))

    def register(
        self, exercise_id: str, template: ExerciseTemplate | None, page_values: Values
    ) -> RegisteredExercise | None:
        """Evaluate and record `template`. Return None if it is None or has errors."""
        self._by_id[exercise_id] = self._evaluate(template, page_values) if template else None
        return self._by_id[exercise_id]

    def _evaluate(
        self, template: ExerciseTemplate, page_values: Values
    ) -> RegisteredExercise | None:
        diagnostics, spec = self.diagnostics, template.spec
        error_count = diagnostics.error_count
        parent = self._find_parent(template, spec.builds_on) if spec.builds_on else None
        if spec.builds_on and parent is None:
            return None
        builder = InstanceBuilder(
            template, parent.original if parent else None, page_values, diagnostics
        )
        if not builder.define_values():
            return None
        for index in builder.iterate_unmet_conditions():
            diagnostics.add(
                template.key_lines.get_line("require", index),
                f"the given numbers do not meet '{spec.require[index]}'. Change one or the other.",
            )
        original = builder.complete(builder.build_draft())
        variations = dict(self._parse_variations(template, original.values))
        if diagnostics.error_count > error_count:
            return None
        return RegisteredExercise(template, page_values, parent, variations, original)

    def _find_parent(self, template: ExerciseTemplate, builds_on: str) -> RegisteredExercise | None:
        """Return the exercise that `builds_on` names. Reports one that is unknown or secret."""
        parent_id, line = builds_on.lstrip("#"), template.key_lines.get_line("builds_on")
        if parent_id not in self._by_id:
            cause = f"no earlier exercise on this page has the id '{parent_id}'."
            self.diagnostics.add(line, f"{cause} {suggest_closest(parent_id, self._by_id)}".strip())
        parent = self._by_id.get(parent_id)
        is_published = not (template.spec.exam_only or self.is_page_exam_only)
        if parent and parent.template.spec.exam_only and is_published:
            cause = f"this would publish the numbers of '{parent_id}', which is exam-only."
            self.diagnostics.add(line, f"{cause} Add 'exam_only: true' here too.")
        return parent

    def _parse_variations(
        self, template: ExerciseTemplate, values: Values
    ) -> Iterator[tuple[str, Variation]]:
        """Yield the name and the ranges of each valid entry of `vary`."""
        given = template.spec.given
        for name, source in template.spec.vary.items():
            with self.diagnostics.catch_errors(template.key_lines.get_line("vary", name)):
                if name not in given:
                    fix = suggest_closest(name, given) or "Give your own value for it there first."
                    raise FourfoldError(f"'{name}' varies but is not under 'given'.", fix)
                yield name, parse_variation(name, source, values[name], template.number_format)
