"""Every question of the bundled course, marked in both formats against the course's own key."""

import html
import re
from collections import defaultdict
from decimal import Decimal
from itertools import batched
from math import gcd

import pytest

from fourfold.build.course import create_review_lookup, read_page
from fourfold.build.project import Project
from fourfold.build.targets.exports.command import write_exports
from fourfold.build.targets.exports.settings import ExportSettings
from fourfold.course.load import draw_forms
from fourfold.course.model import ChoiceQuestion, GridQuestion, NumberQuestion, TextQuestion
from fourfold.formatting import format_decimal
from fourfold.resources import CONTENT
from tests.export.graders import extract_text, read_canvas, read_moodle

SEED, VARIANTS = "tests", 3


@pytest.fixture(scope="module")
def course():
    """Each exercise with its page and its graded variants."""
    project, found = Project(CONTENT), []
    for page in (read_page(project, path) for path in project.pages):
        ids = [exercise.id for exercise in page.exercises]
        forms = draw_forms(
            page, ids, ExportSettings(seed=SEED).quiz_seed, VARIANTS, create_review_lookup(project)
        )
        found += [(page, exercise, forms.variants[exercise.id]) for exercise in page.exercises]
    assert len(found) >= 25
    return found


@pytest.fixture(scope="module")
def directory(course, tmp_path_factory):
    names = [f"{page.path}#{exercise.id}" for page, exercise, _ in course]
    options = {
        "formats": ["moodle", "canvas"],
        "exercises": names,
        "variants": VARIANTS,
        "seed": SEED,
        "shuffle": False,
    }
    result = write_exports(CONTENT, options, tmp_path_factory.mktemp("bundled"))
    assert not result.warnings
    return result.output_directory


def format_response(value, places):
    return (
        "-999"
        if value is None
        else format_decimal(value, places).replace(",", "").replace("−", "-")
    )


def list_responses(question):
    """For each field of `question`: correct responses, and wrong ones with their feedback."""
    if isinstance(question, NumberQuestion):
        value, places = question.value, question.places
        wrong = [
            (format_response(mistake.value, places), mistake.feedback)
            for mistake in question.mistakes
        ]
        if value is not None:
            beyond = 2 * (question.tolerance or 1)
            wrong += [(format_response(value + side * beyond, 12), "") for side in (-1, 1)]
        return [([format_response(value, places), format_response(value, 12)], wrong)]
    if isinstance(question, ChoiceQuestion):
        options = list(enumerate(question.options))
        right = [index for index, option in options if option.correct]
        also = right * question.multiple
        return [
            (
                [right],
                [([*also, i], option.feedback) for i, option in options if not option.correct],
            )
        ]
    if isinstance(question, GridQuestion):
        grid = question.blank
        order = list(range(len(grid.labels)))
        if grid.positive is not None:
            order.sort(key=lambda i: i != grid.positive, reverse=grid.layout == "negative-first")
        return [list_cell_responses(question, row, column) for row in order for column in order]
    return [([], [])]


def list_cell_responses(question, row, column):
    right = question.counts[row][column]
    wrong = {
        mistake.counts[row][column]: mistake.feedback for mistake in reversed(question.mistakes)
    }
    return [right], [(count, explanation) for count, explanation in wrong.items() if count != right]


def list_cloze_responses(question):
    """As `list_responses`, with the cells of a grid joined where they share a Moodle gap."""
    responses = list_responses(question)
    if not isinstance(question, GridQuestion) or question.points % len(responses) == 0:
        return responses
    counts = [correct[0] for correct, _ in responses]
    groups = batched(counts, len(counts) // gcd(question.points, len(counts)), strict=True)
    return [
        ([" ".join(map(str, group))], [(" ".join(map(str, (*group[:-1], group[-1] + 1))), "")])
        for group in groups
    ]


def find_numbers(text):
    return set(re.findall(r"\d+", re.sub(r"(?<=\d)(,|\{,\})(?=\d{3})", "", text)))


def shows_statement_numbers(question, variant):
    cells = [
        cell for e in variant.statement.embeds for row in getattr(e, "cells", ()) for cell in row
    ]
    given = find_numbers(" ".join([html.unescape(variant.statement.markdown), *map(str, cells)]))
    return given <= find_numbers(extract_text(question.text))


def assert_grading(answer_field, right, wrong, incorrect_feedback=None):
    """Canvas explains a wrong number in `incorrect_feedback`, and Moodle with the grade."""
    assert all(answer_field.grade(response)[0] == 1 for response in right)
    for response, explanation in wrong:
        credit, feedback = answer_field.grade(response)
        if (
            credit == 1
            and incorrect_feedback is not None
            and Decimal(response).as_tuple().exponent < -4
        ):
            assert abs(Decimal(response) - Decimal(right[1])) < Decimal("0.0002")  # as rounded
            continue
        assert credit < 1
        if explanation and not explanation.startswith("Close"):
            # Two mistakes may round to one number, and then the first is named.
            assert explanation in extract_text(feedback + (incorrect_feedback or "")) or (
                answer_field.kind == "number" and feedback
            )


def test_moodle_marks_every_question_as_the_key_does(course, directory):
    categories = read_moodle((directory / "moodle.xml").read_bytes())
    for page, exercise, variants in course:
        title = f"{exercise.number} {exercise.title}".replace("/", "//")
        own = {k: v for k, v in categories.items() if f"/{page.title}/{title}" in k}
        essays = sum(isinstance(asked, TextQuestion) for asked in variants[0].questions)
        assert sum(group[0].kind == "essay" for group in own.values()) == essays
        for questions in (group for group in own.values() if group[0].kind != "essay"):
            for question, variant in zip(questions, dict.fromkeys(variants), strict=True):
                assert shows_statement_numbers(question, variant), question.name
                marked = [q for q in variant.questions if not isinstance(q, TextQuestion)]
                expected = [
                    responses for asked in marked for responses in list_cloze_responses(asked)
                ]
                weights = [answer_field.weight for answer_field in question.fields]
                assert sum(weights) == sum(asked.points for asked in marked)
                for answer_field, (right, wrong) in zip(question.fields, expected, strict=True):
                    assert_grading(answer_field, right, wrong)
        assert len(own) == essays + (essays < len(variants[0].questions))


def test_canvas_marks_every_question_as_the_key_does(course, directory):
    groups = defaultdict(list)
    for (quiz, title), items in read_canvas((directory / "canvas.zip").read_bytes()).items():
        groups[quiz, title.split()[0]].append(items)
    for page, exercise, variants in course:
        own = groups[page.title, exercise.number]
        assert sum(items[0].fields[0].weight for items in own) == pytest.approx(exercise.points)
        for index, variant in enumerate(dict.fromkeys(variants)):
            expected = [
                responses for asked in variant.questions for responses in list_responses(asked)
            ]
            for items, (right, wrong) in zip(own, expected, strict=True):
                item = items[index]
                assert shows_statement_numbers(item, variant), item.name
                assert_grading(item.fields[0], right, wrong, item.incorrect_feedback)


def test_no_varying_question_has_the_numbers_of_the_site(course):
    for _, exercise, variants in course:
        assert not (exercise.varies and set(variants) & set(exercise.variants)), exercise.title
