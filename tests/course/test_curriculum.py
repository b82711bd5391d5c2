"""The bundled course. The expected numbers are the curriculum's, typed here by themselves."""

import re
from collections import Counter
from fractions import Fraction as F
from functools import cache

import pytest

from fourfold.course.load import draw_forms, load_page
from fourfold.course.model import ChoiceQuestion, Grid, GridQuestion, NumberQuestion, RocFigure
from fourfold.resources import CONTENT
from tests.course.sources import grade_response, look_up_review

PATHS = sorted(path.relative_to(CONTENT).as_posix() for path in CONTENT.rglob("*.md"))
CORE = "exercises/index.md"


@cache
def load_bundled_page(path):
    return load_page(path, (CONTENT / path).read_text(), look_up_review)


def get_answers(variant):
    found = []
    for question in variant.questions:
        if isinstance(question, NumberQuestion):
            found.append(question.value)
        elif isinstance(question, GridQuestion):
            found.append(question.counts)
        elif isinstance(question, ChoiceQuestion):
            found += [option.text.markdown for option in question.options if option.correct]
    return found


def get_core_exercise(number):
    return next(
        item for item in load_bundled_page(CORE).exercises if item.number == number
    ).variants[0]


@pytest.mark.parametrize("path", PATHS)
def test_every_page_is_free_of_problems(path):
    assert load_bundled_page(path).problems == ()


@pytest.mark.parametrize(
    ("number", "expected", "in_solution"),
    [
        ("1.1", ["False negative", "Type II", "Top right"], []),
        ("1.2", [40, 10, 5, 45, 100], []),
        ("2.1", [F("0.85"), F(40, 45), F("0.8"), F("0.9")], ["0.889"]),
        ("2.2", [F(80, 95), F("0.55")], ["0.842", "0.8422", "0.8421"]),
        ("3.1", [((180, 20), (300, 9500)), F("0.968"), F("0.375"), F("0.9"), F("0.98")], []),
        ("3.2", [1, F(1, 7), F(86, 98), 45], ["0.900 | 1.000", "0.375 | 0.143", "0.969 | 0.878"]),
        ("4.1", [F(40, 60), F("0.8"), F(11, 15)], ["0.667", "0.733"]),
        ("4.2", [F(110, 150), "Every class has the same number of actual cases"], ["0.733"]),
        (
            "5.1",
            ["Test A", "Test A", 860, 400, "Test B", F(240, 7)],
            ["0.932 | 0.699", "0.485 | 0.206"],
        ),
        (
            "5.2",
            [90, 155, "t1", F(40, 900), F("0.9"), F("1.8")],
            ["(0.044, 0.900)", "0.0056, 0.700"],
        ),
    ],
)
def test_the_core_exercises_have_the_curriculums_numbers(number, expected, in_solution):
    assert get_answers(get_core_exercise(number)) == expected
    assert [
        text for text in in_solution if text not in get_core_exercise(number).solution.markdown
    ] == []


def test_the_last_core_exercise_has_blank_axes_and_a_solved_figure():
    assert get_core_exercise("5.2").statement.embeds == (RocFigure(),)
    (figure,) = get_core_exercise("5.2").solution.embeds
    assert [(point.label, point.chosen) for point in figure.points] == [("t1", True), ("t2", False)]
    assert (len(figure.curves), figure.iso_cost_slope) == (1, 1.8)


def test_a_test_set_of_two_sizes_fails_the_build():
    edited_page = load_page(CORE, load_bundled_page(CORE).source.replace("tn: 895", "tn: 995"))
    assert any(
        item.is_error and "row totals differ" in item.message for item in edited_page.problems
    )


def test_the_readmission_exercise_has_the_reviews_numbers():
    exercises = {item.id: item for item in load_bundled_page("exercises/level-2.md").exercises}
    assert get_answers(exercises["readmission"].variants[0]) == [
        F(90, 95),
        F(1, 4),
        F(1, 10),
        "NPV",
    ]


def test_the_course_is_whole():
    public = [
        item
        for path in PATHS
        if path.startswith("exercises")
        for item in load_bundled_page(path).exercises
    ]
    assert min(Counter(item.level for item in public)[level] for level in range(1, 6)) >= 5
    assert len({item.number for item in public}) == len(public)
    assert all(item.variants[0].solution for item in public)
    assert len({type(question) for item in public for question in item.variants[0].questions}) == 4
    assert sum(path.startswith("lessons/") for path in PATHS) == 8
    assert len(load_bundled_page(CORE).cards) == 6


def get_cells(variant, index=0):
    grids = [item for item in variant.statement.embeds if isinstance(item, Grid)]
    return [[int(cell.replace(",", "")) for cell in row] for row in grids[index].cells]


def compute_specificity(variant):
    (_, (fp, tn)), specificity = get_answers(variant)
    return specificity == F(tn, fp + tn)


def compute_macro_recall(variant):
    rows = get_cells(variant)
    return sum(F(row[index], sum(row)) for index, row in enumerate(rows)) / len(rows)


def has_same_row_totals(variant):
    return list(map(sum, get_cells(variant))) == list(map(sum, get_cells(variant, 1)))


# What each lesson claims, judged from what a student sees and not from the exercise's conditions.
LESSONS = {
    "four-cells": lambda v, a: a[:4] == [count for row in get_cells(v) for count in row],
    "spam-filter": lambda v, a: a[4] > a[1] > 0.95 and a[2] < 0.5,
    "spam-retuned": lambda v, a: a[0] == 1 and a[1] < 0.25 and a[3] >= 10,
    "three-classes": lambda v, a: a[2] == compute_macro_recall(v),
    "micro-recall": lambda v, a: a[0] == compute_macro_recall(v),
    "screening": lambda v, a: (
        a[:2] == ["Test A"] * 2 and a[4] == "Test B" and has_same_row_totals(v)
    ),
    "two-thresholds": lambda v, a: a[0] < a[1] and a[2] == "t1",
    "never-yes": lambda v, a: a[1:] == [0, None, 0],
    "brier": lambda v, a: a[0] < a[1],
    "prevalence-shift": lambda v, a: a[0] > 0.5 > a[1],
    "rebuild": lambda v, a: compute_specificity(v),
    "overfitting": lambda v, a: a[0] > 3 * a[1] > 0,
    "macro-micro": lambda v, a: a[0] > a[1] == compute_macro_recall(v),
    "small-sample": lambda v, a: a[0] > 0.8 > a[1] and a[2] == "No",
    "swap-classes": lambda v, a: a[0] > 0.85 > 0.4 > a[1] and 0.5 < a[2] < 0.65,
    "design-a-metric": lambda v, a: a[1] > a[0] > 0 and a[2] == "Model B",
    "cost-threshold": lambda v, a: (a[0] > a[1]) == (a[2] == "Yes"),
    "rare-event": lambda v, a: a[1] > a[0],
    "loans": lambda v, a: (a[0] < a[1]) == (a[2] == "Model A"),
}


@pytest.mark.parametrize("path", [path for path in PATHS if path.startswith(("exam", "exercises"))])
def test_varying_exercises_hold_their_conditions_over_500_draws(path):
    """Each form is seeded apart, so five seeds of a hundred forms are 500 seeds."""
    varying = [item.id for item in load_bundled_page(path).exercises if item.varies]
    # Solutions do not bear on the numbers, and filling them in is half the work.
    unsolved = load_page(
        path, re.sub(r"(?m)^>.*", "", load_bundled_page(path).source), look_up_review
    )
    for seed in "abcde":
        drawn = draw_forms(
            load_bundled_page(path) if seed == "a" else unsolved, varying, seed, 100, look_up_review
        )
        assert drawn.problems == ()
        for name, variants in drawn.variants.items():
            for item in variants:
                assert name not in LESSONS or LESSONS[name](item, get_answers(item)), name
                for question in item.questions:
                    if isinstance(question, NumberQuestion) and question.value is not None:
                        keyed = question.display.split()[-1].replace(",", "").replace("−", "-")
                        assert grade_response(question, F(keyed)) is True


def test_every_lesson_checked_here_is_in_the_course():
    assert LESSONS.keys() <= {
        item.id for path in PATHS for item in load_bundled_page(path).exercises
    }


def test_the_bayes_exercise_is_keyed_by_its_printed_rates():
    exercises = {item.id: item for item in load_bundled_page("exercises/level-3.md").exercises}
    for variant in exercises["bayes"].variants:
        rates = re.findall(r"([\d.]+)%", variant.statement.markdown)
        prevalence, sensitivity, specificity = (F(rate) / 100 for rate in rates)
        odds = prevalence / (1 - prevalence) * sensitivity / (1 - specificity)
        _, posterior, is_majority = variant.questions
        assert (posterior.value, is_majority.options[0].correct) == (odds / (1 + odds), odds > 1)
