import re

from fourfold.build.targets.exports.command import write_exports
from tests.export.graders import extract_text, read_canvas
from tests.export.test_moodle import parse_printed_counts


def test_each_number_is_a_group_that_restates_its_data(canvas):
    solvers = {
        "2.1 Screening (1), cell 1": lambda tp, fn, fp, tn: tp,
        "2.1 Screening (1), cell 2": lambda tp, fn, fp, tn: fn,
        "2.1 Screening (1), cell 3": lambda tp, fn, fp, tn: fp,
        "2.1 Screening (1), cell 4": lambda tp, fn, fp, tn: tn,
        "2.1 Screening (2)": lambda tp, fn, fp, tn: f"{tp / (tp + fp):.3f}",
        "2.1 Screening (3)": lambda tp, fn, fp, tn: fn * 17,
        "2.2 Its recall": lambda tp, fn, fp, tn: f"{tp / (tp + fn):.3f}",
    }
    for title, solve in solvers.items():
        assert len(canvas[title]) == 4
        for item in canvas[title]:
            assert item.fields[0].grade(solve(*parse_printed_counts(item)))[0] == 1


def test_a_known_mistake_is_advice_and_never_a_condition(canvas):
    for item in canvas["2.1 Screening (2)"]:
        tp, fn, _, _ = parse_printed_counts(item)
        recall = f"{tp / (tp + fn):.3f}"
        assert len(item.fields[0].answers) == 1 and item.fields[0].grade(recall)[0] == 0
        assert f"If you answered {recall}: That is recall" in item.incorrect_feedback
        assert "Close." not in item.incorrect_feedback


def test_a_cell_is_asked_in_an_empty_grid(canvas):
    item = canvas["2.1 Screening (1), cell 2"][0]
    cells = re.findall(r"<td[^>]*>(.*?)</td>", item.text.partition("<tbody>")[2])
    assert list(map(extract_text, cells)) == ["", "?", "", ""]
    assert "actual Ill, predicted Well" in item.text
    assert item.fields[0].weight == 1


def test_a_large_grid_is_one_essay_and_not_a_question_for_each_cell(tmp_path):
    rows = [[100 + 6 * i + j for j in range(6)] for i in range(6)]
    block = f"given: {{m: {{rows: {rows}}}}}\nask: {{prompt: Fill it., answer: m, points: 3}}"
    (tmp_path / "a.md").write_text(f"## Large\n```exercise\n{block}\n```\nText.")
    result = write_exports(tmp_path, {"formats": "canvas"}, tmp_path / "out")
    [[item]] = read_canvas(result.files["canvas.zip"]).values()
    assert (item.kind, item.fields[0].weight) == ("essay_question", 3)
    assert "135" in extract_text(item.feedback) and "135" not in extract_text(item.text)


def test_a_part_keeps_the_data_of_earlier_prompts(canvas):
    essay = canvas["2.1 Screening (4)"][0]
    assert essay.kind == "essay_question" and "costs 17" in essay.text
    assert "MODEL-ANSWER" in essay.feedback and "MODEL-ANSWER" not in essay.text


def test_an_undefined_answer_is_asked_like_any_other(canvas):
    undefined, zero = (canvas[f"1.1 A silent model ({part})"][0] for part in (1, 2))
    assert undefined.kind == zero.kind
    assert (
        undefined.text.partition("Precision</strong>")[2]
        == zero.text.partition("Recall</strong>")[2]
    )
    assert [undefined.fields[0].grade(x)[0] for x in ("-999", "0")] == [1, 0]
    assert [zero.fields[0].grade(x)[0] for x in ("-999", "0")] == [0, 1]


def test_a_small_answer_is_scaled_up_so_that_rounding_cannot_pass_a_wrong_one(canvas):
    item = canvas["1.2 Fine print"][0]
    assert "Multiply your answer by 1,000, and type the result. To 3 decimal" in extract_text(
        item.text
    )
    assert [item.fields[0].grade(x)[0] for x in ("0.778", "0.8", "0.000778", "0")] == [1, 0, 0, 0]


def test_a_displayed_formula_loads_mathjax_and_images_are_files(canvas, course):
    item = canvas["1.2 Fine print"][0]
    assert r"$$a &lt; \frac{7}{9000}$$" in item.text
    assert set(item.files.values()) == {path.read_bytes() for path in course.glob("*.png")}
    assert not any(re.search(r"[+ ]|base64", name) for name in item.files)


def test_choices_keep_their_text_and_feedback(canvas):
    one, several = (canvas[f"1.3 Awkward ]]> <i> / text ({part})"][0].fields[0] for part in (1, 2))
    assert [(answer.credit, extract_text(answer.text)) for answer in one.answers] == [
        (0, r"\(\frac{8}{10} \{a\}\)"),
        (1, "=50% ~ #1 <b> ]]>"),
        (0, "%50% of &lt;"),
    ]
    assert "<script>alert(1)</script>" in extract_text(one.grade([0])[1])
    assert several.kind == "choices" and several.grade([0, 1, 2])[0] == 1 > several.grade([3])[0]
