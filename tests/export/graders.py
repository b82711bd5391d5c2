"""Reads and marks exported quizzes by the rules of Moodle's and Canvas's importers.

Nothing here is imported from Fourfold.
"""

import html
import io
import re
import zipfile
from base64 import b64decode
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from xml.etree import ElementTree

GAP = re.compile(
    r"\{(\d*):(NUMERICAL|SHORTANSWER|MULTICHOICE\w*|MULTIRESPONSE\w*):(.+?)(?<!\\)\}", re.S
)
OPTION = re.compile(r"(=|%-?\d+%)?(.+?)(?:(?<!\\)#(.*))?", re.S)
NUMBER = r"-?\d+(?:\.\d+)?"


@dataclass
class Answer:
    credit: float
    text: str
    tolerance: str = "0"
    feedback: str = ""


@dataclass
class AnswerField:
    """One place to answer: a number, a word, a choice, several choices or an essay."""

    kind: str
    weight: float
    answers: list[Answer]

    def grade(self, response):
        """The credit and feedback for what was typed, or for the indexes of ticked options."""
        if self.kind == "number":
            for answer in self.answers:
                if abs(Decimal(response) - Decimal(answer.text)) <= Decimal(answer.tolerance):
                    return answer.credit, answer.feedback
            return 0, ""
        if self.kind == "word":
            matches = (answer for answer in self.answers if self.matches(answer, response))
            return next(((answer.credit, answer.feedback) for answer in matches), (0, ""))
        selected_answers = [self.answers[index] for index in response]
        credit = round(sum(answer.credit for answer in selected_answers), 9)
        return max(credit, 0), " ".join(answer.feedback for answer in selected_answers)

    def matches(self, answer, response):
        """In Moodle, a star without a backslash stands for any text."""
        pieces = (piece.replace(r"\*", "*") for piece in re.split(r"(?<!\\)\*+", answer.text))
        return re.fullmatch(".*".join(map(re.escape, pieces)), response.strip(), re.I)


@dataclass
class Question:
    name: str
    kind: str
    text: str  # as the student sees it, with an <input> for each cloze gap
    fields: list[AnswerField]
    feedback: str
    incorrect_feedback: str = ""
    files: dict = field(default_factory=dict)
    element: object = None


def extract_text(markup):
    """What a browser would show."""
    return html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"</(p|td|th|li)>|<br>", " ", markup)))


def read_moodle(content):
    """The questions of each category."""
    categories, current = {}, None
    root = ElementTree.fromstring(content)
    assert root.tag == "quiz"
    assert not any(len(text) for text in root.iter("text")), "raw tags in <text>"
    for text_parent in (node for node in root.iter() if node.find("text") is not None):
        used = set(re.findall(r'src="@@PLUGINFILE@@/([^"]*)"', text_parent.findtext("text")))
        assert used == {file.get("name") for file in text_parent.findall("file")}
    for element in root:
        if element.get("type") == "category":
            current = categories.setdefault(element.findtext("category/text"), [])
        else:
            current.append(_parse_moodle_question(element))
    return categories


def _parse_moodle_question(element):
    kind, text = element.get("type"), element.findtext("questiontext/text")
    if kind == "cloze":
        fields, text = [parse_gap(*found) for found in GAP.findall(text)], GAP.sub("<input>", text)
        assert not re.search(r"\{#\d+\}", text), "Moodle's own marker for a gap"
    elif kind == "matching":
        pairs = [
            (n.findtext("text"), n.findtext("answer/text")) for n in element.iter("subquestion")
        ]
        options = list(dict.fromkeys(option for _, option in pairs))
        weight = float(element.findtext("defaultgrade")) / sum(bool(item) for item, _ in pairs)
        fields = [
            AnswerField("choice", weight, [Answer(option == right, option) for option in options])
            for item, right in pairs
            if item
        ]
    else:
        answers = [
            Answer(
                {"100": 1, "0": 0}[answer.get("fraction")],
                answer.findtext("text"),
                answer.findtext("tolerance"),
                answer.findtext("feedback/text"),
            )
            for answer in element.findall("answer")
        ]
        answer_field = {
            "numerical": "number",
            "multichoice": "choice",
            "truefalse": "choice",
            "essay": "essay",
        }[kind]
        fields = [AnswerField(answer_field, float(element.findtext("defaultgrade")), answers)]
    files = {file.get("name"): b64decode(file.text) for file in element.iter("file")}
    feedback = element.findtext("generalfeedback/text")
    return Question(element.findtext("name/text"), kind, text, fields, feedback, "", files, element)


def parse_gap(weight, kind, body):
    def decoded(text):
        return html.unescape(text or "").replace(r"\}", "}").replace(r"\#", "#")

    answers = []
    for option in re.split(r"(?<!\\)~", body):
        sign, text, feedback = OPTION.fullmatch(option).groups()
        credit = 1 if sign == "=" else int((sign or "0").strip("%")) / 100
        if kind == "NUMERICAL":
            value, tolerance = re.fullmatch(f"({NUMBER}):({NUMBER})", text).groups()
            answers.append(Answer(credit, value, tolerance, decoded(feedback)))
        else:
            answers.append(Answer(credit, decoded(text), feedback=decoded(feedback)))
    right = [answer for answer in answers if answer.credit == 1]
    assert right and (kind == "NUMERICAL" or len(answers) > 1)
    if kind == "MULTIRESPONSE":
        for answer in right:
            answer.credit /= len(right)
    answer_field = {"NUMERICAL": "number", "SHORTANSWER": "word", "MULTIRESPONSE": "choices"}
    return AnswerField(answer_field.get(kind, "choice"), int(weight), answers)


def read_canvas(content):
    """The questions of each group, by the titles of its quiz and of itself."""
    archive, groups = zipfile.ZipFile(io.BytesIO(content)), {}
    resources = {
        resource.get("identifier"): resource
        for resource in _parse_xml(archive, "imsmanifest.xml").iter("resource")
    }
    files = {
        resource.get("href"): archive.read(resource.get("href"))
        for resource in resources.values()
        if resource.get("type") == "webcontent"
    }
    idents = []
    for resource in resources.values():
        if resource.get("type") == "imsqti_xmlv1p2":
            quiz = _parse_xml(archive, resource.find("file").get("href")).find("assessment")
            settings = resources[resource.find("dependency").get("identifierref")]
            meta, points = _parse_xml(archive, settings.get("href")), 0
            assert meta.get("identifier") == quiz.get("ident")
            for group in quiz.findall("section/section"):
                assert group.findtext(".//selection_number") == "1"
                weight = float(group.findtext(".//points_per_item"))
                points += weight
                idents += [node.get("ident") for node in (group, *group.findall("item"))]
                items = [
                    _parse_canvas_question(item, weight, files) for item in group.findall("item")
                ]
                groups[meta.findtext("title"), group.get("title")] = items
            assert abs(float(meta.findtext("points_possible")) - points) < 1e-9
    assert len(set(idents)) == len(idents)
    return groups


def _parse_xml(archive, name):
    root = ElementTree.fromstring(archive.read(name))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _parse_canvas_question(item, weight, files):
    kind = item.findtext(".//qtimetadatafield[fieldlabel='question_type']/fieldentry")
    notes = {node.get("ident"): node.findtext(".//mattext") for node in item.iter("itemfeedback")}
    assert {node.get("linkrefid") for node in item.iter("displayfeedback")} == set(notes)
    assert all(len(note) <= 5120 for note in notes.values())
    assert len(item.findtext("presentation/material/mattext")) <= 16384
    used = {}
    for text in item.iter("mattext"):
        for source in re.findall(r'<img src="([^"]*)"', text.text or ""):
            used[source] = files[source.removeprefix("%24IMS-CC-FILEBASE%24/")]
    if kind == "numerical_question":
        answer_field = CanvasNumberField(
            "number", weight, list(map(_parse_margin, item.iter("or")))
        )
        assert (
            len(list(item.iter("varequal")))
            == len(list(item.iter("vargte")))
            == len(answer_field.answers)
        )
    elif kind == "short_answer_question":
        answer_field = CanvasWordField(
            "word", weight, [Answer(1, node.text) for node in item.iter("varequal")]
        )
    elif kind == "essay_question":
        answer_field = AnswerField("essay", weight, [])
    elif kind != "matching_question":
        answer_field = _parse_canvas_choice(item, kind, weight, notes)
    fields = _parse_canvas_matching(item, weight) if kind == "matching_question" else [answer_field]
    text = item.findtext("presentation/material/mattext")
    general, incorrect_feedback = notes.get("general_fb", ""), notes.get("general_incorrect_fb", "")
    return Question(item.get("title"), kind, text, fields, general, incorrect_feedback, used, item)


class CanvasNumberField(AnswerField):
    def grade(self, response):
        return super().grade(Decimal(response).quantize(Decimal("0.0001"), ROUND_HALF_UP))


class CanvasWordField(AnswerField):
    def matches(self, answer, response):
        return answer.text.strip().lower() == response.strip().lower()


def _parse_margin(condition):
    """Every value in a condition earns full marks, whatever score the condition sets."""
    value, low, high = (
        Decimal(condition.findtext(path)) for path in ("varequal", "and/vargte", "and/varlte")
    )
    assert value - low == high - value
    exact = condition.find("varequal")
    assert (Decimal(exact.get("margin")), exact.get("margintype")) == (high - value, "absolute")
    return Answer(1, str(value), str(high - value))


def _parse_canvas_choice(item, kind, weight, notes):
    scoring = item.find(".//respcondition[setvar]/conditionvar")
    right = [node.text for node in scoring.findall("varequal") + scoring.findall("and/varequal")]
    several = kind == "multiple_answers_question"
    assert several or len(right) == 1
    answers = []
    for label in item.iter("response_label"):
        ident = label.get("ident")
        assert not re.search("wrong|correct|solution|general|all", ident, re.I)
        credit = (1 if ident in right else -several) / len(right)
        answers.append(
            Answer(credit, label.findtext(".//mattext"), "0", notes.get(f"{ident}_fb", ""))
        )
    return AnswerField("choices" if several else "choice", weight, answers)


def _parse_canvas_matching(item, weight):
    """A choice for each item, whose options are the same for all."""
    correct = {node.get("respident"): node.text for node in item.iter("varequal")}
    assert abs(sum(float(node.text) for node in item.iter("setvar")) - 100) < 0.1
    return [
        AnswerField(
            "choice",
            weight / len(correct),
            [
                Answer(
                    label.get("ident") == correct[response.get("ident")],
                    label.findtext(".//mattext"),
                )
                for label in response.iter("response_label")
            ],
        )
        for response in item.iter("response_lid")
    ]
