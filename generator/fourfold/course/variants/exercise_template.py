"""An exercise compiled once, from which any number of variants can be built."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fourfold.config.validation import validate_settings
from fourfold.course.expressions.definitions import evaluate_definition
from fourfold.course.expressions.interpreter import evaluate_condition
from fourfold.course.expressions.scope import Scope
from fourfold.course.filling import fill_template
from fourfold.course.model import ReviewLookup, Text, Variant
from fourfold.course.parser import ExerciseSource
from fourfold.course.questions.builder import QuestionBuilder
from fourfold.course.spec import ExerciseSpec, KeyLines, parse_yaml_block
from fourfold.course.template import Template, parse_template
from fourfold.diagnostics import DiagnosticCollector
from fourfold.errors import FourfoldError
from fourfold.formatting import NumberFormat
from fourfold.markup.source import Lines, trim_blank_lines
from fourfold.translation.catalog import Catalog

type Values = Mapping[str, Any]
# Pairs of a question's index and the feedback of a mistake that gives its right answer.
type Collisions = frozenset[tuple[int, str]]
# Takes a name and the values defined so far. Returns its drawn value, or None for the author's.
type ValueSource = Callable[[str, Values], Any]

_UNDEFINED_WORD = re.compile(r"(?<![^\W_])(?:undefined|not\s+defined)(?![^\W_])", re.IGNORECASE)
_MISPLACED_KEY_FIXES = frozendict(
    solution="Write it below the block, as a '> [!solution]-' callout.",
    hint="Write it below the block, as a '> [!hint]-' callout.",
    hints="Write each below the block, as a '> [!hint]-' callout.",
    answer="Put it in a question: ask: [{prompt: …, answer: …}].",
    title="The heading above the block is the title.",
    id="Put it at the end of the heading, as {#my-id}.",
)


@dataclass(frozen=True)
class ExerciseTemplate:
    """The parsed settings and texts of an exercise."""

    source: ExerciseSource
    spec: ExerciseSpec
    key_lines: KeyLines
    points: tuple[int, ...]  # of each question
    statement: Template
    hints: tuple[Template, ...]
    solution: Template | None
    reviews: ReviewLookup
    catalog: Catalog  # of its page

    @cached_property
    def allows_undefined(self) -> bool:
        """Whether `allow_undefined` is set, or any text of the exercise mentions the word."""
        parts = self.source.parts
        texts = [
            line.text for part in (parts.statement, parts.solution, *parts.hints) for line in part
        ]
        for question in self.spec.ask:
            texts += [*question.list_shown_texts(), *question.accept, question.model_answer or ""]
        return self.spec.allow_undefined or bool(_UNDEFINED_WORD.search(" ".join(texts)))

    @property
    def number_format(self) -> NumberFormat:
        return self.catalog.number_format

    def define_values(
        self,
        scope: Scope,
        diagnostics: DiagnosticCollector,
        get_drawn_value: ValueSource | None = None,
        adjust_value: Callable[[str, Any], Any] | None = None,
    ) -> bool:
        """Add `given` and `let` to `scope` in order, and return whether all were evaluated.

        `adjust_value` maps each name and value to the value that later definitions see.
        """
        for section, sources in (("given", self.spec.given), ("let", self.spec.let)):
            for name, source in sources.items():
                error_count = diagnostics.error_count
                with diagnostics.catch_errors(self.key_lines.get_line(section, name)):
                    value = get_drawn_value(name, scope.values) if get_drawn_value else None
                    if value is None:
                        is_let = section == "let"
                        value = evaluate_definition(name, source, scope, self.reviews, is_let)
                    scope.values[name] = adjust_value(name, value) if adjust_value else value
                if diagnostics.error_count > error_count:
                    return False
        return True

    def iterate_unmet_conditions(
        self, scope: Scope, diagnostics: DiagnosticCollector
    ) -> Iterator[int]:
        """Yield the index of each `require` condition that is false."""
        for index, condition in enumerate(self.spec.require):
            is_met = True  # a condition that cannot be evaluated is reported as an error instead
            with diagnostics.catch_errors(self.key_lines.get_line("require", index)):
                is_met = evaluate_condition(condition, scope)
            if not is_met:
                yield index

    def fill_statement_and_prompts(
        self, scope: Scope, diagnostics: DiagnosticCollector
    ) -> tuple[Text, list[tuple[QuestionBuilder, Text]]]:
        """Return the statement, and each question's builder and prompt.

        Afterwards `scope.formatter.printed_numbers` holds exactly the numbers of these texts.
        """
        scope.formatter.printed_numbers.clear()
        statement = fill_template(self.statement, scope, diagnostics)
        builders = (
            QuestionBuilder(
                spec, index, points, self.key_lines, scope, diagnostics, self.allows_undefined
            )
            for index, (spec, points) in enumerate(zip(self.spec.ask, self.points, strict=True))
        )
        return statement, [(builder, builder.build_prompt()) for builder in builders]


@dataclass(frozen=True)
class ExerciseInstance:
    """An exercise evaluated with one set of values."""

    template: ExerciseTemplate
    parent: ExerciseInstance | None  # the instance of the exercise that it builds on
    inherited_values: Values  # from `parent`, or else from the page
    drawn_values: Values  # those that replace the author's
    values: Values
    variant: Variant
    colliding_mistakes: Collisions
    prints_rounded_numbers: bool  # in its statement or prompts, or in those of `parent`


def compile_exercise(
    source: ExerciseSource,
    add_references: Callable[[Lines], Lines],
    reviews: ReviewLookup,
    catalog: Catalog,
    diagnostics: DiagnosticCollector,
) -> ExerciseTemplate | None:
    """Return the template of `source`, or None after adding errors to `diagnostics`.

    `add_references` appends the footnotes and link definitions that some lines need.
    """
    error_count, parts = diagnostics.error_count, source.parts
    templates = []
    for lines in (parts.statement, parts.solution, *parts.hints):
        with diagnostics.catch_errors(source.heading.number):
            templates.append(parse_template(add_references(trim_blank_lines(lines))))
    with diagnostics.catch_errors(source.settings.line):
        data, key_lines = parse_yaml_block(source.settings, diagnostics.file, catalog.number_format)
        for key in _MISPLACED_KEY_FIXES.keys() & data if isinstance(data, dict) else ():
            message = f"'{key}' does not go here. {_MISPLACED_KEY_FIXES[key]}"
            diagnostics.add(key_lines.get_line(key), message)
            del data[key]
        spec = validate_settings(ExerciseSpec, data, diagnostics.file, key_lines.lines)
        points = _distribute_points(spec, key_lines)
        for name in spec.let.keys() & spec.given.keys():
            message = f"'{name}' is under both 'given' and 'let'."
            diagnostics.add(key_lines.get_line("let", name), message)
    if diagnostics.error_count > error_count:
        return None
    statement, solution, *hints = templates
    return ExerciseTemplate(
        source,
        spec,
        key_lines,
        points,
        statement,
        tuple(hints),
        solution if solution.numbers else None,
        reviews,
        catalog,
    )


def _distribute_points(spec: ExerciseSpec, key_lines: KeyLines) -> tuple[int, ...]:
    """Return each question's points. Those that state none share the rest of `spec.points`."""
    stated_points = [question.points for question in spec.ask]
    if spec.points is None or not stated_points:
        return tuple(1 if points is None else points for points in stated_points)
    unstated_count = stated_points.count(None)
    remaining = spec.points - sum(filter(None, stated_points))
    if remaining < unstated_count or (remaining and not unstated_count):
        raise FourfoldError(
            f"{spec.points} points cannot be shared out among these {len(spec.ask)} questions.",
            "Each gets a whole point or more. Leave 'points' out to have them added up.",
            line=key_lines.get_line("points"),
        )
    shares = (
        remaining // unstated_count + (index < remaining % unstated_count)
        for index in range(unstated_count)
    )
    return tuple(next(shares) if points is None else points for points in stated_points)
