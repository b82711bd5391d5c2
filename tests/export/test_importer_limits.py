"""Behaviour of the Moodle and Canvas importers that the file formats do not show."""

import re

import pytest

from fourfold.build.targets.exports.command import write_exports
from fourfold.diagnostics import ProjectError
from tests.export.graders import extract_text, read_canvas, read_moodle

MATRIX = "given: {m: {tp: 40, fn: 10, fp: 5, tn: 945}}"


@pytest.fixture
def export(tmp_path):
    """Return a function that exports one exercise, and returns its questions and the warnings."""

    def run(export_format, block, statement="Text.", language="en"):
        (course := tmp_path / "course").mkdir(exist_ok=True)
        (course / "fourfold.yaml").write_text(f"language: {language}")
        (course / "a.md").write_text(f"## Task\n```exercise\n{block}\n```\n{statement}\n")
        result = write_exports(course, {"formats": export_format}, tmp_path / "out")
        [content] = result.files.values()
        groups = (read_moodle if export_format == "moodle" else read_canvas)(content)
        return [question for group in groups.values() for question in group], result.warnings

    return run


@pytest.mark.parametrize("export_format", ["moodle", "canvas"])
@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en-GB", "a point as the decimal mark (1234.5) and no fraction, percent sign"),
        ("de", "Komma als Dezimalzeichen (1234,5) und ohne Bruch, Prozentzeichen"),
    ],
)
def test_the_instruction_names_the_decimal_mark(export, export_format, language, expected):
    [question], _ = export(export_format, "ask: {prompt: Share, answer: 8 / 9}", language=language)
    assert expected in question.text
    assert question.fields[0].grade("0.889")[0] == 1


def test_canvas_lists_mistakes_in_the_number_format_of_the_course(export):
    block = f"{MATRIX}\nask: {{prompt: Share, answer: m.precision}}"
    [question], _ = export("canvas", block, language="de")
    assert "Falls Sie 0,800 angegeben haben: " in question.incorrect_feedback


def test_moodle_finds_no_emoticon_in_prose_code_or_feedback(export):
    emoticons = ["(n)", "(y)", "(h)", "( )", "(N)", ":)", ":-(", "8-)", "B-)", "(heart)"]
    text = " x ".join(emoticons)
    choices = f"[{{text: 'a {text}', feedback: '{text}'}}, {{text: b, correct: true}}]"
    block = f"ask: {{prompt: '{text}', choices: {choices}}}"
    [question], _ = export("moodle", block, f"{text} and `{text}` and $f(n)$")
    answer = next(answer for answer in question.fields[0].answers if not answer.credit)
    for html in (question.text.replace(r"\(f(n)\)", ""), answer.text, answer.feedback):
        assert text in extract_text(html)
        assert not [emoticon for emoticon in emoticons if emoticon in html]
    assert r"\(f(n)\)" in question.text


@pytest.mark.parametrize(
    ("points", "responses"),
    [
        (1, ["40 10 5 945"]),
        (2, ["40, 10", "5;945"]),
        (3, [" 40,10,5,945 "]),
        (4, [40, 10, 5, 945]),
        (8, [40, 10, 5, 945]),
    ],
)
def test_the_default_mark_of_a_cloze_question_is_its_points(export, points, responses):
    asks = f"[{{prompt: Fill, answer: m, points: {points}}}, {{prompt: All, answer: m.total}}]"
    [question], _ = export("moodle", f"{MATRIX}\nask: {asks}")
    assert sum(field.weight for field in question.fields) == points + 1
    pairs = zip(question.fields, [*responses, 1000], strict=True)
    assert all(field.grade(response)[0] == 1 for field, response in pairs)


def test_a_grid_in_one_gap_labels_its_cells_and_explains_a_known_mistake(export):
    [question], _ = export("moodle", f"{MATRIX}\nask: {{prompt: Fill, answer: m}}")
    cells = re.findall(r"<td[^>]*>(.*?)</td>", question.text.partition("<tbody>")[2])
    assert list(map(extract_text, cells)) == ["a", "b", "c", "d"]
    credit, feedback = question.fields[0].grade("40 5 10 945")
    assert credit == 0 and feedback
    assert question.fields[0].grade("40 10 5 9450") == (0, "")


def create_large_matrix(size):
    rows = [[100 + size * i + j for j in range(size)] for i in range(size)]
    return f"given: {{m: {{rows: {rows}}}}}"


def test_a_grid_too_large_for_one_gap_is_an_essay_in_moodle(export):
    [question], _ = export("moodle", f"{create_large_matrix(6)}\nask: {{prompt: Fill, answer: m}}")
    assert (question.kind, question.fields[0].weight) == ("essay", 1)
    assert "135" in extract_text(question.feedback) and "135" not in extract_text(question.text)


def test_a_twelve_class_grid_fits_canvas_whole(export):
    block = f"{create_large_matrix(12)}\nask: {{prompt: Total, answer: m.total}}"
    [question], warnings = export(
        "canvas", block, "{{ grid(m) }}\n\n> [!solution]-\n> {{ grid(m) }}"
    )
    for html in (question.text, question.feedback):
        assert set(map(str, range(100, 244))) <= set(extract_text(html).split())
    assert not warnings


def test_long_feedback_is_cut_between_paragraphs_with_a_warning(export):
    solution = "".join(f"> Step {index} *of the solution*.\n>\n" for index in range(200))
    block = "ask: {prompt: Share, answer: 8 / 9}"
    [question], [warning] = export("canvas", block, f"Text.\n\n> [!solution]-\n{solution}")
    assert "0.889" in question.feedback and "Step 50 " in question.feedback
    assert question.feedback.count("<p>") == question.feedback.count("</p>")
    assert "too long to show" in question.feedback
    assert (warning.file, warning.line) == ("a.md", 1)


def test_a_question_that_canvas_would_replace_is_an_error(export):
    with pytest.raises(ProjectError) as raised:
        export("canvas", "ask: {prompt: Share, answer: 8 / 9}", "Many words.\n\n" * 1000)
    assert "over 16,000 characters" in raised.value.problems[0].message


@pytest.mark.parametrize("export_format", ["moodle", "canvas"])
def test_shuffled_choices_keep_their_credit_and_feedback(export, export_format):
    choices = (
        "[{text: '{{ 2 * n }}', correct: n > 0}, {text: '{{ 3 * n }}', feedback: Thrice}, '1']"
    )
    block = f"given: {{n: 5}}\nvary: {{n: [2, 90]}}\nask: {{prompt: Twice, choices: {choices}}}"
    questions, _ = export(export_format, block, "Take {{ n }}.")
    positions = set()
    for question in questions:
        n = int(re.search(r"Take (\d+)", question.text)[1])
        texts = [answer.text for answer in question.fields[0].answers]
        positions.add(position := texts.index(str(2 * n)))
        assert question.fields[0].grade([position]) == (1, "")
        assert question.fields[0].grade([texts.index(str(3 * n))]) == (0, "Thrice")
    assert len(positions) > 1
