"""Builds one instance of an exercise in stages, so that a search can stop at the first failure."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import wraps
from itertools import zip_longest
from typing import Any, Concatenate

from fourfold.course.expressions.display import ValueFormatter, unwrap_number
from fourfold.course.expressions.scope import Scope
from fourfold.course.expressions.values import UnsuitableValuesError
from fourfold.course.filling import fill_template
from fourfold.course.lint.answer_leaks import check_answer_not_shown
from fourfold.course.model import NumberQuestion, Variant
from fourfold.course.variants.exercise_template import (
    ExerciseInstance,
    ExerciseTemplate,
    Values,
    ValueSource,
)
from fourfold.course.variants.printed_values import is_printed_rounded, solve_from_printed_values
from fourfold.course.variants.serialization import encode_value
from fourfold.diagnostics import DiagnosticCollector
from fourfold.translation import use_catalog

type QuestionPlaces = Sequence[int | None]  # the decimals of each question; None for the default


def get_question_places(variant: Variant) -> tuple[int | None, ...]:
    """Return the decimals that each question of `variant` asks for; None if it is no number."""
    return tuple(
        question.places if isinstance(question, NumberQuestion) else None
        for question in variant.questions
    )


def _use_page_catalog[**Parameters, Result](
    method: Callable[Concatenate[InstanceBuilder, Parameters], Result],
) -> Callable[Concatenate[InstanceBuilder, Parameters], Result]:
    """Run `method` in the language of the exercise's page, whichever job draws the variant."""

    @wraps(method)
    def run(
        builder: InstanceBuilder, /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Result:
        with use_catalog(builder.template.catalog):
            return method(builder, *args, **kwargs)

    return run


class InstanceBuilder:
    """Call `define_values`, `build_draft` and `complete` in order. Errors go to `diagnostics`."""

    def __init__(
        self,
        template: ExerciseTemplate,
        parent: ExerciseInstance | None,
        page_values: Values,
        diagnostics: DiagnosticCollector,
    ) -> None:
        self.template, self.parent, self.diagnostics = template, parent, diagnostics
        self.inherited_values = parent.values if parent else page_values
        self.drawn_values: dict[str, Any] = {}
        self.scope = Scope(dict(self.inherited_values), ValueFormatter(template.number_format))

    @_use_page_catalog
    def define_values(self, get_drawn_value: ValueSource | None = None) -> bool:
        """Evaluate `given` and `let`, and return whether that succeeded."""

        def draw_and_record(name: str, values: Values) -> Any:
            if get_drawn_value and (value := get_drawn_value(name, values)) is not None:
                self.drawn_values[name] = value
            return self.drawn_values.get(name)

        return self.template.define_values(self.scope, self.diagnostics, draw_and_record)

    def iterate_unmet_conditions(self) -> Iterator[int]:
        """Yield the index of each `require` condition that is false."""
        return self.template.iterate_unmet_conditions(self.scope, self.diagnostics)

    @_use_page_catalog
    def build_draft(
        self, places: QuestionPlaces = (), printed_answers: Sequence[Sequence[object]] = ()
    ) -> ExerciseInstance:
        """Return the instance with its statement and questions, but no hints or solution."""
        scope, diagnostics = self.scope, self.diagnostics
        values = dict(scope.values)  # before any {% set %}
        given_names = values.keys() - self.template.spec.let.keys()
        statement, builders = self.template.fill_statement_and_prompts(scope, diagnostics)
        self._check_nothing_printed_undefined()
        prints_rounded = any(map(is_printed_rounded, scope.formatter.printed_numbers))
        shown_interpolations, questions = scope.interpolations[:], []
        settings = zip_longest(places[: len(builders)], printed_answers)
        for builder, prompt in builders:
            place_count, answers = next(settings, (None, None))
            with diagnostics.catch_errors(builder.get_line("answer")):
                questions.append(builder.build_question(prompt, place_count, answers or ()))
            for interpolation in shown_interpolations if builder.answer is not None else ():
                with diagnostics.catch_errors(interpolation.line):
                    check_answer_not_shown(
                        builder.spec,
                        builder.answer,
                        interpolation,
                        given_names,
                        self.template.number_format,
                    )
        return ExerciseInstance(
            self.template,
            self.parent,
            self.inherited_values,
            self.drawn_values,
            values,
            Variant(statement, tuple(questions), (), None),
            frozenset(
                (builder.index, feedback)
                for builder, _ in builders
                for feedback in builder.colliding_mistakes
            ),
            prints_rounded or bool(self.parent and self.parent.prints_rounded_numbers),
        )

    @_use_page_catalog
    def complete(self, draft: ExerciseInstance, places: QuestionPlaces = ()) -> ExerciseInstance:
        """Return `draft` with its hints, its solution and its final keys.

        The keys have the precision `places`, and accept the answers from the printed values.
        """
        template, diagnostics = self.template, self.diagnostics
        is_valid = len(draft.variant.questions) == len(template.spec.ask)
        printed_answers = []
        if is_valid and draft.prints_rounded_numbers and template.spec.ask:
            printed_answers = solve_from_printed_values(draft)
        is_precision_changed = places and tuple(places) != get_question_places(draft.variant)
        if is_valid and (is_precision_changed or any(printed_answers)):
            self.scope = Scope(dict(draft.values), ValueFormatter(template.number_format))
            draft = self.build_draft(places, printed_answers)
        variant = Variant(
            draft.variant.statement,
            draft.variant.questions,
            tuple(fill_template(hint, self.scope, diagnostics) for hint in template.hints),
            fill_template(template.solution, self.scope, diagnostics)
            if template.solution
            else None,
            {name: encode_value(value) for name, value in self.drawn_values.items()},
        )
        return replace(draft, variant=variant)

    def _check_nothing_printed_undefined(self) -> None:
        """Report a statement or prompt that prints 'undefined' without declaring it."""
        printed_numbers = map(unwrap_number, self.scope.formatter.printed_numbers)
        if self.template.allows_undefined or all(item is not None for item in printed_numbers):
            return
        lines = (
            interpolation.line
            for interpolation in self.scope.interpolations
            if unwrap_number(interpolation.value) is None
        )
        error = UnsuitableValuesError(
            "the statement or a prompt prints 'undefined'.",
            "Correct it, or add 'allow_undefined: true' to the exercise if it is intended.",
        )
        self.diagnostics.add_exception(next(lines, self.template.source.heading.number), error)
