"""Finds an exercise that prints the answer to an earlier, linked exercise of the same sheet.

The printed text is searched, so the expression that produced a number does not matter. A number
that is printed in every variant, although it changes between them, is no coincidence.
"""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import assert_never

from fourfold.course.model import (
    ChoiceQuestion,
    Exercise,
    Grid,
    GridQuestion,
    MatchingQuestion,
    NumberQuestion,
    Page,
    Question,
    Text,
    TextQuestion,
    Variant,
)
from fourfold.diagnostics import Diagnostic
from fourfold.formatting import NumberFormat, format_letter

_MIN_DISTINCTIVE_COUNT = 100  # a smaller constant integer may well be in the text by chance
_MIN_SIGNIFICANT_DIGITS = 2  # of a rounded number, for it to give away the exact one

type _PrintedNumber = tuple[Fraction, Fraction]  # its value, and the unit of its last digit


def find_restated_answers(
    page: Page, exercise_ids: Sequence[str], with_hints: bool
) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each answer that a later exercise among `exercise_ids` prints.

    Exercises are compared if `builds_on` links them to the same first exercise.
    """
    exercises = {exercise.id: exercise for exercise in page.exercises}
    chains: dict[str, list[Exercise]] = {}
    for exercise in map(exercises.__getitem__, exercise_ids):
        chains.setdefault([*page.list_ancestors(exercise), exercise][0].id, []).append(exercise)
    for chain in (chain for chain in chains.values() if len(chain) > 1):
        variant_count = max(len(exercise.variants) for exercise in chain)
        samples = [
            [exercise.variants[index % len(exercise.variants)] for exercise in chain]
            for index in range(variant_count)
        ]
        printed = [
            _find_printed_numbers(sample, with_hints, page.number_format) for sample in samples
        ]
        for index in range(len(chain) - 1):
            yield from _check_answers(page.path, chain, index, samples, printed)


def _check_answers(
    page_path: str,
    chain: Sequence[Exercise],
    index: int,
    samples: Sequence[Sequence[Variant]],
    printed: Sequence[Sequence[set[_PrintedNumber]]],
) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each answer of `chain[index]` that only a later exercise prints.

    `samples` and `printed` are indexed by variant, and then by position in `chain`.
    """
    question_count = len(chain[index].variants[0].questions)
    for question_index in range(question_count):
        answers = (_list_answers(sample[index].questions[question_index]) for sample in samples)
        for values in zip(*answers, strict=False):  # one number or cell, in each variant
            pairs = list(zip(values, printed, strict=True))
            printers = [
                position
                for position in range(len(chain))
                if all(_is_printed(value, numbers[position]) for value, numbers in pairs)
            ]
            if not printers or printers[0] <= index:  # absent, or already given in the question
                continue
            is_certain = len(set(values)) > 1 or not (
                values[0].denominator == 1 and abs(values[0]) < _MIN_DISTINCTIVE_COUNT
            )
            part = f"part ({format_letter(question_index).lower()}) of " * (question_count > 1)
            for later in (chain[i] for i in printers if not chain[i].restates_answers):
                message = (
                    f"'{later.title}' {'prints' if is_certain else 'may print'} an answer to "
                    f"{part}'{chain[index].title}', which is on the same sheet.\nRefer to that "
                    "answer without its value, or add 'restates_answers: true' to this exercise."
                )
                yield Diagnostic(
                    page_path, later.line, message, "error" if is_certain else "warning"
                )


def _list_answers(question: Question) -> list[Fraction]:
    """Return the numbers that a student must write to answer `question`."""
    match question:
        case NumberQuestion(value=value):
            return [] if value is None else [value]
        case GridQuestion(counts=counts):
            return [Fraction(count) for row in counts for count in row]
        case ChoiceQuestion() | MatchingQuestion() | TextQuestion():
            return []
        case _:
            assert_never(question)


def _is_printed(value: Fraction, numbers: set[_PrintedNumber]) -> bool:
    """Return whether one of `numbers` is `value`, exactly or rounded."""
    return any(
        number == value
        or (
            value.denominator != 1
            and abs(number - value) <= unit / 2
            and abs(number) >= unit * 10 ** (_MIN_SIGNIFICANT_DIGITS - 1)
        )
        for number, unit in numbers
    )


def _find_printed_numbers(
    variants: Sequence[Variant], with_hints: bool, number_format: NumberFormat
) -> list[set[_PrintedNumber]]:
    """Return the numbers that each of `variants` prints, when they follow each other on a sheet."""
    asked_grids = set()  # a sheet prints a cross-reference in place of these
    printed = []
    for variant in variants:
        texts: list[Text] = [variant.statement, *(variant.hints if with_hints else ())]
        texts += [question.prompt for question in variant.questions]
        matchings = (q for q in variant.questions if isinstance(q, MatchingQuestion))
        texts += [item.text for question in matchings for item in question.items]
        sources = [text.replace_embeds(lambda _: " ").markdown for text in texts]
        for grid in (embed for text in texts for embed in text.embeds if isinstance(embed, Grid)):
            if (grid.labels, grid.cells) not in asked_grids:
                sources += [cell for row in grid.cells for cell in row]
        printed.append(set(_parse_numbers("\n".join(sources), number_format)))
        grid_questions = (q for q in variant.questions if isinstance(q, GridQuestion))
        asked_grids |= {(q.solved.labels, q.solved.cells) for q in grid_questions}
    return printed


def _parse_numbers(markdown: str, number_format: NumberFormat) -> Iterator[_PrintedNumber]:
    """Yield the numbers, percentages and fractions in `markdown`, including those in TeX."""
    text = re.sub(r"\{([.,'’])\}", r"\1", markdown).replace("\\,", number_format.group_mark)
    group, mark = re.escape(number_format.group_mark), re.escape(number_format.decimal_mark)
    integer = rf"\d{{1,30}}(?:{group}\d{{2,3}}){{0,9}}"

    def parse_integer(digits: str) -> int:
        return int(re.sub(r"\D", "", digits))

    for match in re.finditer(
        rf"(?<![\w.])([-−]?)({integer})(?:{mark}(\d{{1,30}}))?(\s?\\?%)?", text
    ):
        sign, whole, decimals, percent = match.groups("")
        unit = Fraction(1, 10 ** len(decimals))
        value = parse_integer(whole + decimals) * unit * (-1 if sign else 1)
        yield value, unit
        if percent:
            yield value / 100, unit / 100
    for match in re.finditer(rf"({integer})\}}? ?(?:/|\}} ?\{{) ?\{{?({integer})", text):
        if denominator := parse_integer(match[2]):
            yield Fraction(parse_integer(match[1]), denominator), Fraction(0)
