import re
from xml.etree import ElementTree

from tests.export.graders import extract_text, read_moodle


def parse_printed_counts(question):
    """TP, FN, FP and TN, worked out from the words that a student reads."""
    found = re.search(
        r"Of (\S+) people, (\S+) are ill.*?finds (\S+) .*?flags (\S+)\.", question.text
    )
    total, ill, tp, fp = (int(count.replace(",", "")) for count in found.groups())
    return tp, ill - tp, fp, total - ill - fp


def test_an_exercise_is_a_category_of_distinct_variants(moodle):
    questions = moodle["2.1 Screening"]
    assert len({parse_printed_counts(question) for question in questions}) == 4
    assert len(moodle["1.1 A silent model"]) == 1


def test_answers_worked_from_the_printed_numbers_are_right(moodle):
    for question in moodle["2.1 Screening"]:
        tp, fn, fp, tn = parse_printed_counts(question)
        typed = [tp, fn, fp, tn, f"{tp / (tp + fp):.3f}", fn * 17]
        assert [
            answer_field.grade(x)[0] for answer_field, x in zip(question.fields, typed, strict=True)
        ] == [1] * 6
        credit, feedback = question.fields[4].grade(f"{tp / (tp + fn):.3f}")
        assert credit == 0 and "That is recall" in feedback


def test_the_cells_of_a_grid_share_its_points(moodle):
    assert [answer_field.weight for answer_field in moodle["2.1 Screening"][0].fields] == [1] * 6


def test_the_width_of_a_box_says_nothing_of_its_answer(moodle):
    def widths(fields):
        return {max(len(answer.text) for answer in answer_field.answers) for answer_field in fields}

    screening, silent = moodle["2.1 Screening"][0].fields, moodle["1.1 A silent model"][0].fields
    assert len(widths(screening[:4])) == len(widths(screening[4:] + silent)) == 1


def test_an_exercise_restates_the_one_it_builds_on(moodle):
    for question in moodle["2.2 Its recall"]:
        tp, fn, _, _ = parse_printed_counts(question)
        assert question.kind == "numerical"
        assert question.fields[0].grade(f"{tp / (tp + fn):.3f}")[0] == 1


def test_undefined_is_an_answer_and_zero_is_another(moodle):
    question = moodle["1.1 A silent model"][0]
    code = re.search(r"undefined, type (-\d+)", question.text)[1]
    precision, recall = question.fields
    assert (precision.grade(code)[0], precision.grade("0")[0]) == (1, 0)
    assert (recall.grade(code)[0], recall.grade("0")[0]) == (0, 1)
    assert "undefined" in question.feedback
    assert f"undefined, type {code}" in moodle["2.1 Screening"][0].text


def test_free_text_is_an_essay_beside_the_rest(moodle):
    essay = moodle["2.1 Screening (4)"][0]
    assert (essay.kind, essay.fields[0].weight) == ("essay", 3)
    assert parse_printed_counts(essay) and "costs 17" in essay.text
    assert "MODEL-ANSWER" in essay.element.findtext("graderinfo/text")
    discussion = moodle["1.5 Discuss"][0]
    assert (discussion.kind, discussion.fields[0].weight) == ("essay", 4)
    assert "A cut." in discussion.element.findtext("graderinfo/text")


def test_solutions_and_hints_stay_out_of_the_question(moodle):
    question = moodle["2.1 Screening"][0]
    assert "WORKED-SOLUTION" in question.feedback
    assert "HINT-TEXT" in question.element.findtext("hint/text")
    texts = "".join(item.text for questions in moodle.values() for item in questions)
    assert not re.search("WORKED-SOLUTION|HINT-TEXT|MODEL-ANSWER", texts)


def test_a_lone_choice_is_multichoice(moodle):
    question = moodle["1.4 One choice"][0]
    assert question.kind == "multichoice"
    grades = {
        a.text: question.fields[0].grade([i]) for i, a in enumerate(question.fields[0].answers)
    }
    assert grades == {"FP": (0, "No alarm was raised."), "FN": (1, "")}


def test_text_stays_text_in_and_around_gaps(moodle):
    (question,) = moodle["1.3 Awkward ]]&gt; &lt;i&gt; // text"]
    assert "]]> and {2:SHORTANSWER:=x} stays" in extract_text(question.text)
    assert "Pick {1:NUMERICAL:=3} or {#1}" in extract_text(question.text)
    assert len(question.fields) == 3
    assert [
        (a.credit, extract_text(a.text), extract_text(a.feedback))
        for a in question.fields[0].answers
    ] == [
        (0, r"\(\frac{8}{10} \{a\}\)", "a ~ b # c } <script>alert(1)</script> & \\"),
        (1, "=50% ~ #1 <b> ]]>", ""),
        (0, "%50% of &lt;", r"It costs $$ or \(less\)."),
    ]
    assert not re.search(r"\$\$|\\\(", question.fields[0].answers[2].feedback), "read as math"


def test_ticking_everything_earns_nothing(moodle):
    answer_field = moodle["1.3 Awkward ]]&gt; &lt;i&gt; // text"][0].fields[1]
    assert (answer_field.grade([0, 1, 2])[0], answer_field.grade([0, 1, 2, 3])[0]) == (1, 0)


def test_images_travel_as_files_without_their_names(moodle, course):
    question = moodle["1.2 Fine print"][0]
    assert set(question.files.values()) == {path.read_bytes() for path in course.glob("*.png")}
    assert all(re.fullmatch(r"fourfold-\w+\.png", name) for name in question.files)
    image_question = moodle["1.3 Awkward ]]&gt; &lt;i&gt; // text"][0]
    assert "<img" in image_question.text and "<img" not in image_question.fields[2].answers[0].text


def test_categories_have_three_levels_and_questions_distinct_ids(sample):
    content = (sample / "moodle.xml").read_bytes()
    for path in read_moodle(content):
        assert len(re.split("(?<!/)/(?!/)", path.removeprefix("$course$/top/"))) == 3
    ids = [node.text for node in ElementTree.fromstring(content).iter("idnumber")]
    assert len(set(ids)) == len(ids) == 17
