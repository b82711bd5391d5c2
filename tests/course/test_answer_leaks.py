"""An answer printed in its own question is an error; a worked example of another is not."""

import pytest

from tests.course.sources import (
    ANIMAL_MATRIX,
    BINARY_MATRIX,
    build_exercise_source,
    get_only_error,
    load_valid_page,
)

VALUES = f"given: {{{BINARY_MATRIX}, k: 3}}\nlet: {{twice: 2 * k, third: k / 9, p: m.precision}}\n"


def build_source(answer, statement, values=VALUES):
    return build_exercise_source(f'{values}ask: {{prompt: Find it, answer: "{answer}"}}', statement)


@pytest.mark.parametrize(
    ("answer", "statement"),
    [
        ("m.precision", "{{ worked(m.precision) }}"),
        ("m.ppv | round(2)", "> {{ worked(m.precision) }}"),
        ("p", "> [!question] {{ k }} steps {{ worked(m.precision) }}"),
        ("cost(m, 5, 1)", "{{ worked(cost(m, 5, 1)) }}"),
        ("m.flagged", "{{ worked(m.flagged) }}"),
        ("m.precision", "So it is {{ m.precision | percent }}."),
        ("m.precision | round(2)", "So $P {{ m.precision | equals }}$."),
        ("twice", "That makes {{ twice }}."),
        ("k*k", "That makes {{ k * k | round(2) }}."),
        ("m", "{{ grid(m, highlight='tp') }}"),
    ],
)
def test_an_answer_in_the_statement_is_an_error_at_its_line(answer, statement):
    problem = get_only_error(build_source(answer, statement))
    assert "shows students the answer to “Find it”" in problem.message
    assert problem.line == 9


@pytest.mark.parametrize(
    ("answer", "statement"),
    [
        ("m.precision", "For example: {{ worked(m.recall) }}"),
        ("cost(m, 5, 1)", "At equal prices: {{ worked(cost(m, 1, 1)) }}"),
        ("m.precision", "{{ grid(m) }} {{ formula('precision') }} {{ compare(m) }}"),
        ("m.precision", "> [!hint]-\n> {{ worked(m.precision) }}"),
        ("m.sensitivity", "Its recall is {{ m.recall }}."),
        ("m.recall", "Write {{ (m.recall) | percent }} as a decimal."),
        ("m.tp", "It catches {{ m.tp }}."),
        ("k", "There are {{ k }}."),
        ("third", "Write {{ third | fraction }} as a decimal."),
        ("third | round(1)", "Round {{ third }}."),
        ("m", "{{ grid(m, blank='fn') }} {{ grid(m, normalise='rows') }}"),
        ("m", "{{ grid(m, layout='negative-first') }}"),
    ],
)
def test_a_legitimate_exercise_is_not_refused(answer, statement):
    load_valid_page(build_source(answer, statement))


def test_a_loop_or_another_prompt_can_leak_the_answer_too():
    loop = "{% for c in m.classes %}\n{{ worked(c.recall) }}\n{% endfor %}"
    assert (
        get_only_error(build_source("m['dog'].recall", loop, f"given: {{{ANIMAL_MATRIX}}}\n")).line
        == 9
    )
    asks = "ask:\n- {prompt: A, answer: m.recall}\n- {prompt: 'Use {{ m.recall }}', answer: m.f1}"
    assert get_only_error(build_exercise_source(VALUES + asks)).line == 8


@pytest.mark.parametrize(
    "text",
    [
        "> (!solution)\n> 40",
        "> \\[!solution\\]-\n> 40",
        "Find it. > [!solution]- 40",
        "<solution>40</solution>",
        "\\begin{solution}\n40\n\\end{solution}",
        "*Solution* 40",
        "**Solution A**: 40",
        "Find it.\nsolution. 40",
        "Find the sum\nsolution: 40",
        "Worked solution: 40",
        "Model answer: 40",
        "Answers:\n1. 40",
        "**Answer**\n\n40",
    ],
)
def test_a_solution_marked_in_some_other_way_is_an_error(text):
    assert (
        "students would see it" in get_only_error(build_exercise_source("level: 1", text)).message
    )


@pytest.mark.parametrize(
    "text",
    [
        "Answer: ______",
        "Answer:\n\n> [!solution]-\n> 40",
        "Answer:\n> [!solution]-\n> 40",
        "$$\nx\n$$\n> [!solution]-\n> Answer: 40",
        "Answer in words.",
        "Solution A has a pH of 3.",
        "**Solution A** has a pH of 3.",
        "Salt is stirred in to make a litre of\nsolution. Find its strength.",
        "Write `> [!solution]-` in your notes.",
    ],
)
def test_these_are_part_of_the_question(text):
    load_valid_page(build_exercise_source("level: 1", text))


@pytest.mark.parametrize("heading", ["### 1. Solution", "## Solution by Bayes", "### Mark scheme"])
def test_these_headings_start_a_solution(heading):
    (exercise,) = load_valid_page(
        build_exercise_source("level: 1", f"Asked.\n\n{heading}\n\nSolved.")
    ).blocks
    assert exercise.variants[0].solution.markdown == "Solved."


@pytest.mark.parametrize("block", ["```given\nk: 1\n```", "> [!recap]- Why?\n> So."])
def test_a_block_inside_an_exam_question_does_not_publish_the_rest_of_it(block):
    assert (
        "would be published"
        in get_only_error(build_exam_source(f"{block}\n\nThe second part.")).message
    )
    load_valid_page(build_exam_source(f"{block}\n\n## Next\n\nProse."))
    load_valid_page(build_exam_source(f"{block}\n\n---\n\nProse."))


def build_exam_source(rest):
    return build_exercise_source("exam_only: true", f"The first part.\n\n{rest}")


def test_a_template_comment_may_run_over_lines():
    assert load_valid_page("a {# private\nnote #}b {# id }").blocks[0].markdown == "a b {# id }"
    formula = r"$\frac{\text{# right}}{# all}$ and $\frac {# a} {b}$"
    assert load_valid_page(formula).blocks[0].markdown == formula


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("# Final\n---\nexam_only: true\n---\nQuestions", 3),
        ("%% mine %%\n---\ndraft: true\n---\nNotes", 3),
        ("+++\ndraft = true\n+++\nNotes", 2),
        (build_exercise_source("level: 1", "exam_only: true"), 7),
        (build_exercise_source("given:\n  k: 1\n  exam_only: true"), 6),
    ],
)
def test_a_misplaced_setting_does_not_publish_what_it_was_to_hide(text, line):
    assert get_only_error(text).line == line


def test_an_exam_questions_footnote_cannot_stand_in_for_anothers():
    public = build_exercise_source("level: 1", "Asked.[^1]\n\n[^1]: Public.", "public")
    assert (
        "defined twice"
        in get_only_error(public + build_exam_source("[^1]\n\n[^1]: Secret.")).message
    )


def test_what_only_resembles_an_error_is_not_refused():
    load_valid_page(build_exercise_source("given: {bid: 99, ask: 101}", "{{ ask - bid }}"))
    load_valid_page("---\ndrafted: 2020-01-31\n---\nNotes")
    load_valid_page(
        "[a][1]\n\n[1]: https://a.org\n\n> [!recap]- Why?\n> So.\n\n[1]:  https://a.org"
    )
