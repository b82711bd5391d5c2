"""A question with `accept` is marked by both quiz systems."""

import pytest

from fourfold.build.targets.exports.command import write_exports
from tests.course.sources import build_exercise_source
from tests.export.graders import extract_text, read_canvas, read_moodle


@pytest.fixture(params=["moodle", "canvas"])
def exported(request, tmp_path):
    def questions(settings):
        (tmp_path / "course").mkdir()
        (tmp_path / "course" / "quiz.md").write_text(build_exercise_source(settings))
        files = write_exports(tmp_path / "course", {}, tmp_path / "out").files
        if request.param == "moodle":
            groups = read_moodle(files["moodle.xml"])
        else:
            groups = read_canvas(files["canvas.zip"])
        return [question for group in groups.values() for question in group]

    return questions


def test_every_spelling_earns_the_points_and_nothing_else_does(exported):
    spellings = """[Type-II, "Bayes' rule", 'a*b', 'C#', '{x}', 'R&D <b>', '−1', etc.]"""
    (question,) = exported(f"ask: {{prompt: Name it, points: 2, accept: {spellings}}}")
    (answer_field,) = question.fields
    right = ["type-ii", " Type II ", "Bayes’ rule", "a*b", "c#", "{x}", "R&D <b>", "-1", "etc"]
    assert [answer_field.grade(response)[0] for response in right] == [1] * len(right)
    assert [
        answer_field.grade(response)[0] for response in ("Type I", "a+b", "ab", "C", "1", "")
    ] == [0] * 6
    assert answer_field.weight == 2
    assert "Bayes" not in question.text and "Bayes" in extract_text(question.feedback)
    assert "-999" not in question.text


def test_a_word_follows_its_numbers(exported):
    questions = exported(
        """
        given: {n: 3}
        vary: {n: [1, 40]}
        ask: {prompt: 'Is {{ n }} odd or even?', accept: "{{ 'odd' if n % 2 else 'even' }}"}
        """
    )
    assert len(questions) == 10
    for question in questions:
        odd = int(extract_text(question.text).split("Is ")[1].split()[0]) % 2
        assert [question.fields[0].grade(response)[0] for response in ("odd", "even")] == [
            odd,
            1 - odd,
        ]


def test_a_word_that_a_gap_cannot_hold_is_marked_by_hand(exported):
    (question,) = exported("ask: {prompt: The formula, accept: y ~ x}")
    assert question.fields[0].kind == "essay"
