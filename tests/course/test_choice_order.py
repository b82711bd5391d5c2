from collections import Counter

import pytest

from fourfold.course.load import load_page
from fourfold.course.questions.choice_order import (
    check_position_references,
    draw_choice_orders,
    reorder_choices,
)

SEEDS = list(map(str, range(200)))


def load_exercise(choices, setting="", solution=""):
    """Return an exercise whose first choice is correct, and whose value `n` varies."""
    first, *others = (f'"{choice}"' for choice in choices)
    listed = ", ".join([f"{{text: {first}, correct: (true), feedback: Good}}", *others])
    block = "given: {n: 5}\nvary: {n: [2, 60]}\n"
    block += f"ask: {{prompt: Pick, choices: [{listed}]{setting}}}"
    source = (
        f"## A\n```exercise\n{block}\n```\nTake {{{{ n }}}}.\n\n> [!solution]-\n> So. {solution}"
    )
    [exercise] = load_page("a.md", source).exercises
    return exercise


def collect_orders(exercise):
    return {draw_choice_orders(exercise, seed)[0] for seed in SEEDS}


def test_the_correct_choice_is_in_each_position_about_equally_often():
    exercise = load_exercise(["{{ n }}", "{{ 2 * n }}", "{{ 3 * n }}", "{{ 4 * n }}"])
    positions = Counter()
    for seed in SEEDS:
        orders = draw_choice_orders(exercise, seed)
        assert orders == draw_choice_orders(exercise, seed)
        options = reorder_choices(exercise.variants[0], orders).questions[0].options
        [(position, option)] = [(i, option) for i, option in enumerate(options) if option.correct]
        assert (option.text.markdown, option.feedback) == ("5", "Good")
        positions[position] += 1
    assert len(positions) == 4 and min(positions.values()) > 30


@pytest.mark.parametrize(
    "choices",
    [
        ["Yes", "No"],
        ["False", "True"],
        ["Ja", "Nein"],
        ["High", "Middle", "Low"],
        ["It rises", "It stays the same", "It falls"],
        ["Model A", "Model B", "Model C"],
        ["Type I", "Type II"],
        ["t1", "t2"],
        ["10%", "25%", "90%"],
        ["Recall", "Precision", "Both A and B"],
        ["Recall", "Precision", "None of the above", "F1"],
    ],
)
def test_ordered_choices_keep_their_order(choices):
    assert collect_orders(load_exercise(choices)) == {tuple(range(len(choices)))}


@pytest.mark.parametrize(
    "choices", [["Recall", "Precision"], ["True positive", "False negative"], ["0.5", "0.2", "0.9"]]
)
def test_other_choices_are_shuffled(choices):
    assert len(collect_orders(load_exercise(choices))) > 1


def test_a_catch_all_stays_last():
    exercise = load_exercise(["Recall", "Precision", "None of the above"])
    assert collect_orders(exercise) == {(0, 1, 2), (1, 0, 2)}


def test_the_setting_of_a_question_decides():
    assert collect_orders(load_exercise(["Recall", "F1"], ", shuffle: false")) == {(0, 1)}
    assert collect_orders(load_exercise(["Yes", "No"], ", shuffle: true")) == {(0, 1), (1, 0)}


@pytest.mark.parametrize(
    "solution",
    ["Option A fits.", "The answer is **A**.", "A is correct.", "Take the first choice."],
)
def test_a_solution_that_names_a_position_stays_true(solution):
    exercise = load_exercise(["Recall", "Precision"], solution=solution)
    assert collect_orders(exercise) == {(0, 1)}
    [warning] = check_position_references("a.md", exercise)
    assert warning.severity == "warning" and "not shuffled" in warning.message
