"""True-or-false and matching questions, from the source to forms, keys and exports."""

import csv
import json
import re

import pytest
from typer.testing import CliRunner

from fourfold.build.targets.exports.command import write_exports
from fourfold.cli.app import app
from fourfold.render.paper.printed_text import extract_text
from tests.course.sources import build_exercise_source, get_only_error, load_question, load_variant
from tests.export.graders import read_canvas, read_moodle

SOURCE = """# Quiz
## Mixed {#mixed}
```exercise
given: {x: 12}
vary: {x: [3, 90]}
ask:
  - {prompt: x is over 40., answer: x > 40, feedback: 'Compare {{ x }} with 40.'}
  - prompt: Match them.
    match: {Double: '{{ 2 * x }}', Triple: '{{ 3 * x }}', Tenfold: '{{ 10 * x }}'}
  - prompt: Classify them.
    points: 2
    choices: [$2k$, $2k + 1$, Fish & chips]
    match:
      - {text: x, answer: "'$2k + 1$' if x % 2 else '$2k$'", feedback: Divide by 2.}
      - {text: twice x, answer: $2k$}
```
x is {{ x }}.
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("project")
    (directory / "quiz.md").write_text(SOURCE)
    return directory


def find_x(text):
    return int(re.search(r"x is (\d+)\.", text)[1])


def test_keys_follow_the_shuffled_options_of_each_form(project, tmp_path):
    arguments = ["--forms", "5", "--seed", "a", "--name", "exam", "--out", str(tmp_path)]
    result = CliRunner().invoke(app, ["worksheet", str(project), *arguments])
    assert result.exit_code == 0, result.output
    record = json.loads((tmp_path / "exam-key-record.json").read_text())
    rows = list(csv.DictReader((tmp_path / "exam-key.csv").read_text("utf-8-sig").splitlines()))
    keys = set()
    for form in record["forms"]:
        html = (tmp_path / f"forms/exam-{form['number']:02}.html").read_text()
        x = find_x(html)
        truth, matching, _ = (question["key"] for question in form["exercises"][0]["questions"])
        assert (truth["correct"], truth["true_false"]) == (["A" if x > 40 else "B"], True)
        options = dict(re.findall(r'"letter">(\w)</b> (\d+)<', html))
        assert [int(options[letter]) for letter in matching["correct"]] == [2 * x, 3 * x, 10 * x]
        (row,) = [row for row in rows if (row["form"], row["part"]) == (form["id"], "b")]
        assert row["answer"].split() == matching["correct"]
        keys.add(row["answer"])
    assert len(keys) > 1


def get_correct_texts(question):
    return [answer.text for field in question.fields for answer in field.answers if answer.credit]


@pytest.mark.parametrize(
    ("name", "read", "kinds"),
    [
        ("moodle.xml", read_moodle, ["truefalse", "matching", "matching"]),
        ("canvas.zip", read_canvas, ["true_false_question", *["matching_question"] * 2]),
    ],
)
def test_exports_use_the_native_question_types(project, tmp_path, name, read, kinds):
    write_exports(project, {}, tmp_path)
    groups = list(read((tmp_path / name).read_bytes()).values())
    assert [group[0].kind for group in groups] == kinds
    for truth, multiples, parity in zip(*groups, strict=True):
        x = find_x(truth.text)
        assert get_correct_texts(truth)[0].lower() == str(x > 40).lower()
        assert truth.fields[0].grade([int(x > 40)]) == (0, f"Compare {x} with 40.")
        assert get_correct_texts(multiples) == [str(2 * x), str(3 * x), str(10 * x)]
        # A drop-down list holds no formula, so it has the letters of a legend.
        legend = dict(re.findall(r"<strong>(\w)</strong> (.*?)<", parity.text))
        first, second = (extract_text(legend[letter]) for letter in get_correct_texts(parity))
        assert ("+" in first, "+" in second, "2k" in second) == (bool(x % 2), False, True)
        assert [(len(field.answers), field.weight) for field in parity.fields] == [(3, 1)] * 2


def test_the_order_of_options_does_not_depend_on_the_key():
    first = load_question("match: {a: one, b: two, c: three}")
    second = load_question("match: {a: two, b: three, c: one}")
    assert first.options == second.options
    answers = [second.options[item.option_index].markdown for item in second.items]
    assert answers == ["two", "three", "one"]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        ("match: {a: b}", "at least two items"),
        ("match: {a: b, c: b}", "different answers"),
        ("match: {a: b, c: d}, answer: b", "no other kind"),
        ("match: {a: b, c: d}, choices: [b, e]", "'d' is none of the choices"),
        ("match: {a: '{{ 2 }}', c: '{{ 1 + 1 }}'}", "read the same"),
        ("match: {'{{ x }}': odd, zero: even}", "nothing keeps 'odd'"),
        ("answer: x, feedback: No.", "only a true-or-false question"),
        ("answer: x > 2, mistakes: {answer: 1, feedback: a}", "takes no 'mistakes'"),
        ("answer: true", "write '(true)'"),
    ],
)
def test_invalid_questions_are_errors(ask, message):
    settings = f"given: {{x: 3}}\nvary: {{x: [1, 9]}}\nask: {{prompt: It is larger., {ask}}}"
    assert message in get_only_error(build_exercise_source(settings)).message


def test_a_conceptual_statement_may_have_a_typed_answer():
    settings = "given: {x: 3}\nvary: {x: [1, 9]}\nask: {prompt: Rows are actual., answer: true}"
    assert [option.correct for option in load_variant(settings).questions[0].options] == [1, 0]


def test_rounded_values_must_not_change_the_truth():
    settings = "given: {p: 0.5004}\nask: {prompt: It is over a half., answer: p > 0.5}"
    source = build_exercise_source(settings, "{{ p | round(2) }}")
    assert "give another answer" in get_only_error(source).message
