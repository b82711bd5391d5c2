from fractions import Fraction as F

import pytest

from fourfold.course.load import draw_forms
from tests.course.sources import (
    build_exercise_source,
    get_only_error,
    grade_response,
    load_source,
    load_valid_page,
)

SPAM = """
given:
  m: {tp: 180, fn: 20, fp: 300, tn: 9500}
vary:
  m: {total: [5000, 20000], prevalence: [0.01, 0.04], recall: [0.8, 0.95], precision: [0.25, 0.45]}
require: [m.accuracy > 0.95]
ask: [{prompt: Cells, answer: m}]
"""
DEPENDENT_SETTINGS = """
builds_on: one
given:
  b: {tp: 200, fn: 0, fp: 1200, tn: 8600}
vary:
  b: {recall: [0.96, 1], fpr: [0.1, 0.2]}
ask: [{prompt: Before, answer: m}, {prompt: After, answer: b}]
"""
ASK_GRID = "ask: [{prompt: Cells, answer: m}]"


def build_number_settings(ranges, more=""):
    return f"given: {{n: 20}}\nvary: {{n: {ranges}}}\nask: [{{prompt: N, answer: n}}]\n{more}"


def draw_graded_variants(source, count, name="one", seed="seed"):
    drawn = draw_forms(load_valid_page(source), [name], seed, count)
    assert drawn.problems == ()
    return drawn.variants[name]


def get_grid_counts(variants, index=0):
    return [item.questions[index].counts for item in variants]


def get_answer_values(variants):
    return [item.questions[0].value for item in variants]


def test_draws_keep_to_their_ranges_and_are_round():
    drawn = get_grid_counts(draw_graded_variants(build_exercise_source(SPAM), 100))
    for (tp, fn), (fp, tn) in drawn:
        total = tp + fn + fp + tn
        assert total in range(5000, 20001, 1000)
        assert F("0.01") <= F(tp + fn, total) <= F("0.04")
        assert F("0.8") <= F(tp, tp + fn) <= F("0.95")
        assert F("0.25") <= F(tp, tp + fp) <= F("0.45")
        assert F(tp + tn, total) > F("0.95")
        assert (tp + fn) % 10 == 0


def test_forms_differ_from_each_other_and_from_practice():
    practice = get_grid_counts(load_valid_page(build_exercise_source(SPAM)).exercises[0].variants)
    assert practice[0] == ((180, 20), (300, 9500))
    assert (
        len({*practice, *get_grid_counts(draw_graded_variants(build_exercise_source(SPAM), 200))})
        == 206
    )


def test_a_form_depends_only_on_its_seed_its_number_and_its_own_exercise():
    baseline_counts = get_grid_counts(draw_graded_variants(build_exercise_source(SPAM), 8))
    edited = build_exercise_source(
        build_number_settings("[1, 900]"), name="new"
    ) + build_exercise_source(SPAM, "{{ m.total }}")
    assert get_grid_counts(draw_graded_variants(edited, 3)) == baseline_counts[:3]
    assert (
        get_grid_counts(draw_graded_variants(build_exercise_source(SPAM), 8, seed="other"))
        != baseline_counts
    )


def test_an_exercise_follows_the_numbers_and_row_totals_of_the_one_it_builds_on():
    source = build_exercise_source(SPAM) + build_exercise_source(DEPENDENT_SETTINGS, name="two")
    first, second = load_valid_page(source).exercises
    assert (second.builds_on, second.varies) == ("one", True)
    assert get_grid_counts(first.variants) == get_grid_counts(second.variants)
    later = draw_graded_variants(source, 20, "two")
    assert get_grid_counts(later) == get_grid_counts(draw_graded_variants(source, 20))
    for before, after in zip(get_grid_counts(later), get_grid_counts(later, 1), strict=True):
        assert list(map(sum, before)) == list(map(sum, after))


def test_no_typical_mistake_gives_the_right_answer():
    settings = """
    given: {m: {tp: 6, fn: 3, fp: 3, tn: 8}}
    vary: {m: {tp: [3, 9], fn: [1, 4], fp: [1, 4], tn: [5, 12]}}
    ask: [{prompt: a, answer: m.precision}]
    """
    for item in draw_graded_variants(build_exercise_source(settings, "{{ grid(m) }}"), 100):
        (tp, fn), (fp, tn) = [map(int, row) for row in item.statement.embeds[0].cells]
        for wrong in (
            F(tp, tp + fn),
            F(tn, tn + fp),
            F(fp, tp + fp),
            F(tp + tn, tp + fn + fp + tn),
        ):
            assert grade_response(item.questions[0], round(wrong, 3)) is not True


def test_a_mistake_that_is_always_right_does_not_stop_the_draw():
    settings = """
    given: {m: {tp: 20, fn: 0, fp: 7, tn: 73}}
    vary: {m: {positives: [10, 90], recall: 1, fpr: [0.05, 0.3]}}
    ask: [{prompt: a, answer: m.recall}]
    """
    assert set(get_answer_values(draw_graded_variants(build_exercise_source(settings), 20))) == {1}


def test_a_defined_answer_stays_defined():
    settings = "given: {n: 20}\nvary: {n: [-9, 9]}\nask: [{prompt: a, answer: 100 / n}]"
    assert None not in get_answer_values(draw_graded_variants(build_exercise_source(settings), 12))


def test_a_choice_follows_the_numbers_and_never_ties():
    settings = """
    given: {a: 2, b: 3}
    vary: {a: [1, 7], b: [1, 7]}
    ask: [{prompt: x, choices: [{text: A, correct: a >= b}, {text: B, correct: b >= a}]}]
    """
    for item in draw_graded_variants(build_exercise_source(settings, "{{ a }} {{ b }}"), 30):
        a, b = map(int, item.statement.markdown.split())
        assert [option.correct for option in item.questions[0].options] == [a > b, b > a]


@pytest.mark.parametrize(
    ("ranges", "allowed"),
    [
        ("[10, 900]", set(range(10, 901))),
        ("[0.05, 0.95]", {F(n, 100) for n in range(5, 96)}),
        ("{from: 3, to: 60, step: 3}", set(range(3, 61, 3))),
        ("{one_of: [2, 3, 5, 7, 11, 13, 17, 19, 23, 29]}", {2, 3, 5, 7, 11, 13, 17, 19, 23, 29}),
    ],
)
def test_a_plain_number_varies(ranges, allowed):
    assert (
        set(
            get_answer_values(
                draw_graded_variants(build_exercise_source(build_number_settings(ranges)), 5)
            )
        )
        <= allowed
    )


def test_too_few_distinct_variants_is_said():
    few = draw_forms(
        load_valid_page(build_exercise_source(build_number_settings("[1, 8]"))), ["one"], "seed", 5
    )
    (problem,) = few.problems
    assert "only 3 sets" in problem.message
    assert not problem.is_error
    assert len(set(get_answer_values(few.variants["one"]))) == 3
    none = draw_forms(
        load_valid_page(build_exercise_source(build_number_settings("[1, 5]"))), ["one"], "seed", 5
    )
    assert "the site shows all 6 sets" in none.problems[0].message
    fixed = draw_forms(load_valid_page(build_exercise_source()), ["one"], "seed", 2)
    assert "does not vary" in fixed.problems[0].message


@pytest.mark.parametrize(
    ("settings", "line", "advice"),
    [
        (
            build_number_settings("[1, 9]", "require:\n - n > 2\n - n > 15\n - n > 3"),
            9,
            "meet 'n > 15'",
        ),
        (SPAM.replace("recall: [0.8, 0.95]", "recall: [0.8, 0.95], tp: [1, 2]"), 5, "for tp"),
        (SPAM.replace("0.01, 0.04", "1, 4"), 7, "between 0 and 1"),
        (SPAM.replace("recall:", "recal:"), 7, "Did you mean 'recall'?"),
        (build_number_settings("[9, 1]"), 5, "the lower first"),
        (build_number_settings("[1, 2, 3]"), 5, "one_of"),
        ("vary: {n: [1, 9]}", 4, "not under 'given'"),
        ("given: {n: 20}\nvary: {n: [1, 90]}\nask: {prompt: a, answer: 40}", 6, "is typed"),
    ],
)
def test_ranges_that_cannot_work_name_what_fails(settings, line, advice):
    problem = get_only_error(build_exercise_source(settings))
    assert advice in problem.message
    assert problem.line == line


def test_a_fault_in_a_branch_that_only_other_numbers_reach_is_found():
    body = "{% if n != 20 %}{{ typo }}{% endif %}"
    assert (
        "unknown name 'typo'"
        in get_only_error(build_exercise_source(build_number_settings("[1, 90]"), body)).message
    )


def test_a_fixed_matrix_cannot_be_compared_with_one_whose_totals_vary():
    settings = SPAM.replace("given:", "given:\n  b: {tp: 200, fn: 0, fp: 1200, tn: 8600}")
    settings = settings.replace("[5000, 20000]", "[11000, 20000]")
    assert (
        "row totals differ"
        in get_only_error(
            build_exercise_source(
                settings, "{{ m.total }} {{ compare(m, b, metrics=['tp', 'fn', 'fp']) }}"
            )
        ).message
    )


def test_numbers_typed_where_they_should_vary_are_caught():
    problems = load_source(
        build_exercise_source(SPAM, "Of 10,000 emails it stops 180 and {{ m.fp }} more.")
    ).problems
    assert [problem.is_error for problem in problems] == [True, True]
    assert "{{ m.total }}" in problems[0].message
    (chance,) = load_source(
        build_exercise_source(SPAM, "For 20 years, on a 300-page site: {{ m.total }}")
    ).problems
    assert not chance.is_error
    load_valid_page(build_exercise_source(SPAM, "For {{ '20' }} years: {{ m.total }}"))


def test_a_typed_verdict_between_varying_models_needs_a_condition():
    settings = """
    given: {a: {tp: 30, fn: 10, fp: 7, tn: 53}, b: {tp: 25, fn: 15, fp: 9, tn: 51}}
    vary: {a: {recall: [0.5, 0.9]}, b: {recall: [0.5, 0.9]}}
    ask: [{prompt: Higher recall, choices: [Model A, Model B], answer: Model A}]
    """
    assert "nothing keeps 'Model A'" in get_only_error(build_exercise_source(settings)).message
    kept = build_exercise_source(f"{settings}require: a.recall > b.recall", "{{ a.tp - b.tp > 0 }}")
    assert {item.statement.markdown for item in draw_graded_variants(kept, 20)} == {"yes"}


def test_counts_that_no_range_names_are_never_left_empty():
    settings = "given: {m: {tp: 40, fn: 10, fp: 5, tn: 45}}\nvary: {m: {accuracy: [0.7, 0.9]}}"
    for (tp, fn), (fp, tn) in get_grid_counts(
        draw_graded_variants(build_exercise_source(f"{settings}\n{ASK_GRID}"), 20)
    ):
        assert (tp + fn, fp + tn, 70 <= tp + tn <= 90) == (50, 50, True)
        assert min(tp, fn, fp, tn) > 0


def test_a_larger_matrix_keeps_its_proportions_as_its_total_varies():
    settings = "given: {m: [[30, 15, 5], [10, 80, 10], [5, 5, 40]]}\nvary: {m: {total: [400, 800]}}"
    for rows in get_grid_counts(
        draw_graded_variants(build_exercise_source(f"{settings}\n{ASK_GRID}"), 20)
    ):
        first, second, third = map(sum, rows)
        assert 100 <= first == third <= 200
        assert second // 2 == first


def test_an_exam_question_sets_no_numbers_aside_for_practice():
    drawn = draw_graded_variants(
        build_exercise_source(
            build_number_settings("{one_of: [20, 30, 40, 50]}", "exam_only: true")
        ),
        3,
    )
    assert sorted(get_answer_values(drawn)) == [30, 40, 50]
