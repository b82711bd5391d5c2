"""Summarises the answers of many draws, and reports the draws that make a question trivial."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, assert_never

from fourfold.course.expressions.display import describe_value, round_half_up, unwrap_number
from fourfold.course.expressions.values import Matrix, Scores
from fourfold.course.model import (
    ChoiceQuestion,
    GridQuestion,
    MatchingQuestion,
    NumberQuestion,
    Question,
    TextQuestion,
)
from fourfold.course.variants.exercise_template import ExerciseInstance
from fourfold.course.variants.generator import VariantGenerator
from fourfold.diagnostics import DiagnosticCollector
from fourfold.formatting import format_decimal, format_letter

_SEED = "check"
_MAX_LISTED_ANSWERS = 4


@dataclass(frozen=True)
class DrawSummary:
    """The answers that an exercise had in `draw_count` draws."""

    line: int
    title: str
    draw_count: int
    answers: tuple[tuple[str, str], ...]  # each question's label, and the range of its answer


class _Degeneracy(NamedTuple):
    """Something that makes a draw trivial, unless every draw has it."""

    line: int
    description: str
    fix: str


def summarize_draws(
    generators: Iterable[VariantGenerator], count: int, diagnostics: DiagnosticCollector
) -> Iterator[DrawSummary]:
    """Yield a summary of up to `count` draws of each exercise, and warn of degenerate ones."""
    for generator in generators:
        draws, failure = generator.generate_graded(_SEED, count, is_published=False)
        if failure and failure.is_permanent:
            diagnostics.add(failure.line, failure.message)
        for exercise in generator.exercises if draws else ():
            instances, template = [draw[exercise.id] for draw in draws], exercise.template
            _report_degeneracies(instances, exercise.original, diagnostics)
            answers = tuple(
                (
                    f"({format_letter(index).lower()}) {spec.prompt}",
                    _describe_answers([item.variant.questions[index] for item in instances]),
                )
                for index, spec in enumerate(template.spec.ask)
            )
            source = template.source
            yield DrawSummary(source.heading.number, source.title, len(draws), answers)


def _describe_answers(questions: Sequence[Question]) -> str:
    """Return the range or the frequencies of the answers to one question in several draws."""
    numbers = [q.value for q in questions if isinstance(q, NumberQuestion) and q.value is not None]
    if numbers and isinstance(first := questions[0], NumberQuestion):
        texts = [format_decimal(number, first.places) for number in sorted(numbers)]
        if (distinct_count := len(set(texts))) > 1:
            return f"{texts[0]} to {texts[-1]} ({distinct_count:,} different)"
    if grids := [q.counts for q in questions if isinstance(q, GridQuestion)]:
        cells = [count for counts in grids for row in counts for count in row]
        return f"cells {min(cells):,} to {max(cells):,} ({len(set(grids)):,} different)"
    frequencies = Counter(map(_format_answer, questions))
    if len(frequencies) == 1:
        (answer,) = frequencies
        return f"always {answer}" if answer else "free text"
    if len(frequencies) > _MAX_LISTED_ANSWERS:
        return f"{len(frequencies):,} different answers"
    return "; ".join(f"{answer} ({count:,})" for answer, count in frequencies.most_common())


def _format_answer(question: Question) -> str:
    """Return the answer to `question` on one line, or "" for free text."""
    match question:
        case NumberQuestion(value=value):
            return "undefined" if value is None else format_decimal(value, question.places)
        case ChoiceQuestion():
            return " + ".join(option.text.markdown for option in question.options if option.correct)
        case MatchingQuestion(options=options):
            return " / ".join(options[item.option_index].markdown for item in question.items)
        case GridQuestion():
            return str(question.counts)
        case TextQuestion():
            return question.accepted[0] if question.accepted else ""
        case _:
            assert_never(question)


def _report_degeneracies(
    instances: Sequence[ExerciseInstance],
    original: ExerciseInstance,
    diagnostics: DiagnosticCollector,
) -> None:
    """Warn of each degeneracy of `instances`. One that all and `original` have is intended."""
    share_indexes = {
        index
        for index, questions in enumerate(
            zip(*(i.variant.questions for i in instances), strict=True)
        )
        if all(isinstance(q, NumberQuestion) and 0 <= (q.value or 0) <= 1 for q in questions)
    }
    affected: dict[_Degeneracy, list[ExerciseInstance]] = {}
    for instance in instances:
        for degeneracy in _find_degeneracies(instance, share_indexes):
            affected.setdefault(degeneracy, []).append(instance)
    in_original = set(_find_degeneracies(original, share_indexes))
    for degeneracy, examples in affected.items():
        if len(examples) < len(instances) or degeneracy not in in_original:
            message = (
                f"{degeneracy.description} in {len(examples):,} of {len(instances):,} draws, as "
                f"with {_describe_drawn_values(examples[0])}.\n{degeneracy.fix}"
            )
            diagnostics.add(degeneracy.line, message, "warning")


def _find_degeneracies(
    instance: ExerciseInstance, share_indexes: set[int]
) -> Iterator[_Degeneracy]:
    """Yield each value of 0, empty cell, and answer of 1 to a question in `share_indexes`."""
    spec, get_line = instance.template.spec, instance.template.key_lines.get_line
    asked_names = {answer for question in spec.ask for answer in question.answer}
    for name in spec.let:
        value = unwrap_number(instance.values[name])
        if name not in asked_names and type(value) in (int, Fraction) and value == 0:
            fix = f"Add \"{name} != 0\" to 'require'."
            yield _Degeneracy(get_line("let", name), f"'{name}' is 0", fix)
    for index, question in enumerate(instance.variant.questions):
        line = get_line("ask", index, "answer")
        if isinstance(question, GridQuestion) and any(0 in row for row in question.counts):
            yield _Degeneracy(line, "this grid has a cell of 0", "Narrow the ranges under 'vary'.")
        elif isinstance(question, NumberQuestion) and question.value is not None:
            rounded, places = round_half_up(question.value, question.places), question.places
            if rounded == 0 or (rounded == 1 and places and index in share_indexes):
                condition = f"round({spec.ask[index].answer[0]}, {places}) != {rounded}"
                fix = f"Add \"{condition}\" to 'require'."
                yield _Degeneracy(line, f"this answer is {rounded}", fix)


def _describe_drawn_values(instance: ExerciseInstance) -> str:
    """Return the drawn values of `instance` and of those it builds on, as 'n = 3, p = 0.5'."""
    parts = [_describe_drawn_values(instance.parent)] if instance.parent else []
    for name, value in instance.drawn_values.items():
        if isinstance(value, Matrix):
            value = value.counts
        elif isinstance(value, Scores):
            value = value.positives, value.negatives
        parts.append(f"{name} = {_format_value(value)}")
    return ", ".join(filter(None, parts))


def _format_value(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_format_value, value))}]"
    return describe_value(value)
