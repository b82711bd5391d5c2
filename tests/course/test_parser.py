import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourfold.course.load import load_page
from fourfold.course.model import Card, Exercise, Text
from fourfold.resources import CONTENT
from tests.course.sources import (
    build_exercise_source,
    get_only_error,
    load_source,
    load_valid_page,
    load_variant,
)

LESSON = """\
---
aliases: [Other name]
tags: a, b
order: 2
cssclass: wide
---
# The title

Before.[^note]

## First {#first}

Lead-in.

```exercise
level: 3
```

Asked, with a [link][target].

> [!hint]- Think of rows
> More.

> [!solution]-
> Solved.

---

Between.

## Second

```exercise
level: 3
exam_only: true
```

> [!recap]- Front? {#card}
> Back.

[^note]: A footnote.
[target]: other.md
"""


def test_a_page_is_cut_into_prose_exercises_and_cards():
    loaded = load_valid_page(LESSON)
    assert (loaded.title, loaded.aliases, loaded.tags) == ("The title", ("Other name",), ("a", "b"))
    assert [type(block) for block in loaded.blocks] == [Text, Exercise, Text, Exercise, Card]
    before, first, between, second, card = loaded.blocks
    assert before.markdown == "Before.[^note]\n\n[^note]: A footnote."
    assert [(e.id, e.number, e.line, e.exam_only) for e in (first, second)] == [
        ("first", "3.1", 11, False),
        ("second", "3.2", 31, True),
    ]
    (only,) = first.variants
    assert only.statement.markdown.split() == [
        *["Lead-in.", "Asked,", "with", "a", "[link][target].", "[target]:", "other.md"]
    ]
    assert [hint.markdown for hint in only.hints] == ["Think of rows\n\nMore."]
    assert only.solution == Text("Solved.", (25,))
    assert between.markdown == "Between."
    assert (card.id, card.front.markdown, card.back.markdown) == ("card", "Front?", "Back.")


def test_a_page_survives_pickling_and_other_line_ends():
    loaded = load_valid_page(LESSON)
    assert pickle.loads(pickle.dumps(loaded)) == loaded
    assert load_valid_page("\ufeff" + LESSON.replace("\n", "\r\n")).blocks == loaded.blocks


def test_a_plain_note_needs_nothing():
    loaded = load_valid_page("Just text.\n\n---\n\nMore.")
    assert (loaded.title, loaded.blocks[0].markdown) == ("page", "Just text.\n\n---\n\nMore.")
    assert "Words" in load_valid_page("---\nWords between rules\n---\n").blocks[0].markdown
    assert load_valid_page("").blocks == ()


@pytest.mark.parametrize("setting", ["exam_only: true", "exam-only: yes", "Exam only: True"])
def test_an_exam_only_page_hides_all_its_exercises(setting):
    loaded = load_valid_page(f"---\n{setting}\n---\n{build_exercise_source()}")
    assert loaded.exam_only
    assert loaded.exercises[0].exam_only


@pytest.mark.parametrize(
    "front",
    [
        "examonly: true\n---",
        "exam_only: ture\n---",
        "draft: true\nx: [\n---",
        "draft: true\n\nText",
    ],
)
def test_doubt_about_whether_to_publish_is_fatal(front):
    assert get_only_error(f"---\n{front}\n")


def test_other_broken_front_matter_is_a_warning():
    loaded = load_source("---\ntitle: a: b\n---\nText")
    assert [(problem.line, problem.is_error) for problem in loaded.problems] == [(2, False)]


@pytest.mark.parametrize(
    "body",
    [
        "> [!solution]-\n> SECRET",
        ">[!SOLUTION] SECRET",
        "> [!answer]+\n>\n> SECRET\n>\n> > [!hint]\n> > SECRET",
        "> [!success]- Check\n> SECRET",
        "> [!note]- Show the answer\n> SECRET",
        "> [!lösung]-\n> SECRET",
        "> [!question] Asked\n> Text\n> > [!success]- Solution\n> > SECRET",
        "> [!hint]-\n> Look\n> [!solution]-\n> SECRET",
        "> [!hint]-\n> Look\n> > [!solution]-\n> > SECRET",
        '??? success "Solution"\n\n    SECRET\n\n    SECRET',
        "!!! solution\n\tSECRET",
        '=== "Solution"\n    SECRET',
        "<details><summary>Solution</summary>SECRET</details>",
        '<details markdown="1">\n<summary><b>Answer</b></summary>\n\nSECRET\n\n</details>',
        "### Solution\n\nSECRET",
        '<div class="solution">SECRET</div>',
        "### Solution to part a\n\nSECRET",
        "## Solution\n\nSECRET",
        "---\n\n> [!solution]-\n> ```\n> SECRET\n> ```",
    ],
)
def test_a_solution_in_any_dialect_is_held_apart(body):
    loaded = load_valid_page(build_exercise_source("", f"Asked.\n\n{body}"))
    ((only,),) = [block.variants for block in loaded.blocks]
    assert "SECRET" in only.solution.markdown
    assert "SECRET" not in repr((only.statement, only.hints, only.questions))


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("> [!solution]-\n> One\nSECRET", 9),
        ("> [!solution]-\n> One\n\n> SECRET", 10),
        ("> [!solution]-\n> One\n\nSECRET", 10),
        ("> [!solution]-\n\nSECRET", 9),
        ("> [!solution]-\n> $$\nSECRET\n> $$", 9),
        ("> [!question]\n> > [!solution]-\n> > One\n>\n> SECRET", 11),
        ("> [!hint]-\n> One\n\n> SECRET", 10),
        ("??? solution\n    One\nSECRET", 9),
        ("> [!solutoin]-\n> SECRET", 7),
        ("> [solution]\n> SECRET", 7),
        ("[!solution]\nSECRET", 7),
        ("**Solution:** SECRET", 7),
        ("**Solution to (a)** SECRET", 7),
        ("> [!note]- Peek\n> SECRET", 7),
        ("<details><summary>Peek</summary>SECRET</details>", 7),
        ("Answer: SECRET", 7),
        ("<details><summary>Solution</summary>SECRET", 7),
        ('Text <span class="solution">SECRET</span>', 7),
    ],
)
def test_a_solution_that_would_show_is_fatal(body, line):
    assert get_only_error(build_exercise_source("", body)).line == line


@pytest.mark.parametrize(
    "body",
    ["Answer: ______", "Answer in words.", "Solutions of salt boil later.", "> [!caution]\n> Hot"],
)
def test_ordinary_words_are_not_taken_for_a_solution(body):
    assert load_variant("", body).statement.markdown == body


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("```exercise\nlevel: 1\n```", "needs a heading"),
        ("## A\n```exercice\nlevel: 1\n```", "published as code"),
        ("## A\n> ```exercise\n> level: 1\n> ```", "left margin"),
        ("## A\n```exercise\nlevel: 1", "never closed"),
        ("```python\nx = 1\n\n" + build_exercise_source(), "never closed"),
        (build_exercise_source() * 2, "used twice"),
        ("> [!recap]- Only a front", "an answer below"),
        (
            build_exercise_source("exam_only: true")
            + build_exercise_source("builds_on: one", name="b"),
            "exam-only",
        ),
    ],
)
def test_a_broken_outline_is_fatal(source, advice):
    assert advice in get_only_error(source).message


def test_an_exercise_shown_as_code_or_commented_out_is_not_one():
    assert load_valid_page(f"````markdown\n{build_exercise_source()}````").exercises == ()
    assert load_valid_page(f"%%\n{build_exercise_source()}%%").blocks == ()


def test_all_problems_are_collected():
    source = build_exercise_source("level: 0\ntgs: a", name="a") + build_exercise_source(
        "", "{{ x }}\n{{ y }}"
    )
    assert [problem.line for problem in load_source(source).problems] == [4, 5, 16, 17]


STARTER = (CONTENT / "_starter/exercises.md").read_text("utf-8")
EDITS = st.lists(
    st.tuples(
        st.integers(0, len(STARTER)),
        st.integers(0, 12),
        st.sampled_from([*"{}[]>`$%:,.-\n\"'|0\x00", "", "{{ ", "{% ", "```", "undefined", "[]"]),
    ),
    min_size=1,
    max_size=3,
)


@settings(max_examples=150)
@given(EDITS)
def test_a_mangled_page_gives_problems_on_its_own_lines_and_never_raises(edits):
    source = STARTER
    for offset, length, text in edits:
        source = source[:offset] + text + source[offset + length :]
    assert all(
        1 <= problem.line <= source.count("\n") + 2 for problem in load_source(source).problems
    )


def test_a_malformed_tag_in_a_prompt_is_reported_at_its_line():
    page = load_page("page.md", "## A\n```exercise\nask: [{prompt: 'x {{ y', answer: 2}]\n```")
    assert [(problem.line, problem.is_error) for problem in page.problems] == [(3, True)]
