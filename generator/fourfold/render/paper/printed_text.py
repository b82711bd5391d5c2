"""What a form asks, as plain text. Two forms with equal text have the same questions.

Points, titles, hints and layout are excluded: changing them does not change an answer.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from html.parser import HTMLParser

from fourfold.course.model import Explorer, RocFigure, Variant
from fourfold.render.paper.exercises import ExerciseView
from fourfold.render.paper.model import PrintedExercise, PrintedQuestion

_FORM_ID_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # no vowels, so an id is never a word or a month
_FORM_ID_LENGTH = 4
_BLOCK_TAGS = frozenset({"p", "div", "br", "li", "tr", "caption", "figcaption", "pre", "dt", "dd"})

# The markup of templates/paper/sheet.html, as every release has written it.
_FORM_ID = re.compile(r'<p class="form-id">Form (\d+-[A-Z]+)</p>')
_EXERCISE = re.compile(r'<section class="exercise" id="exercise-\d+">')
_LEAD = re.compile(
    r'<span class="worth">.*?</div>\s*(?:<p class="aside">This continues .*?</p>)?(.*)', re.DOTALL
)
_QUESTION = re.compile(
    r'ask (?P<kind>\w+)-ask[^>]*>\s*<p class="prompt">(?:<span class="part">.*?</span>)?'
    r'(?P<prompt>.*?)(?:<small>Tick [^<]*</small>)?</p>\s*<span class="marks">.*?</span>'
    r"(?P<answer_area>.*)",
    re.DOTALL,
)
_OPTION = re.compile(r'<span class="option"><span class="tick">\w+</span>')
_CHART_URL = re.compile(r'<img class="chart" src="([^"]*)"')
_PLACES = re.compile(r'<span class="box">(\d+) decimal')


@dataclass(frozen=True)
class ParsedForm:
    """A form as read from its HTML file."""

    id: str
    exercises: tuple[PrintedExercise, ...]  # after `normalize_number_format`
    places: tuple[tuple[int, ...], ...]  # by exercise and question; 0 where none are printed
    chart_digests: frozenset[str]


def describe_exercise(
    variant: Variant, view: ExerciseView, resolve_links: Callable[[str], str]
) -> PrintedExercise:
    """Return the text that `view`, the rendering of `variant`, prints after `resolve_links`."""

    def to_text(html: str) -> str:
        return extract_text(resolve_links(html))

    questions = tuple(
        PrintedQuestion(
            ask.kind,
            to_text(ask.prompt),
            tuple(to_text(html) for _, html in ask.options),
            to_text(ask.grid),
        )
        for ask in view.asks
    )
    embeds = variant.statement.embeds
    curves = [(c.x, c.y) for embed in embeds if isinstance(embed, RocFigure) for c in embed.curves]
    sweeps = [embed.cells for embed in embeds if isinstance(embed, Explorer)]
    curve_digest = _compute_digest(repr((curves, sweeps))) if curves or sweeps else ""
    return PrintedExercise(to_text(view.statement), questions, curve_digest)


def compute_chart_digests(html: str) -> frozenset[str]:
    """Return a digest of the image of each chart in `html`."""
    return frozenset(map(_compute_digest, _CHART_URL.findall(html)))


def _compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def parse_form_html(html: str) -> ParsedForm | None:
    """Return the form in `html`, or None if it does not have the bundled template's markup."""
    header, *sections = _EXERCISE.split(html)
    if not (sections and (form_id := _FORM_ID.search(header))):
        return None
    exercises, places = [], []
    for section in sections:
        lead, *rows = section.split('<div class="row ')[1:] or [""]
        if not (statement := _LEAD.search(lead)):
            return None
        matches = list(filter(None, map(_QUESTION.match, rows)))
        questions = tuple(map(_parse_question, matches))
        exercise = PrintedExercise(extract_text(statement[1]), questions)
        exercises.append(normalize_number_format(exercise))
        boxes = (_PLACES.search(match["answer_area"]) for match in matches)
        places.append(tuple(int(box[1]) if box else 0 for box in boxes))
    return ParsedForm(form_id[1], tuple(exercises), tuple(places), compute_chart_digests(html))


def _parse_question(match: re.Match[str]) -> PrintedQuestion:
    """Return the question in a match of `_QUESTION`."""
    kind, answer_area = match["kind"], match["answer_area"]
    choices = tuple(map(extract_text, _OPTION.split(answer_area)[1:]))
    blank_grid = extract_text(answer_area) if kind == "grid" else ""
    return PrintedQuestion(kind, extract_text(match["prompt"]), choices, blank_grid)


def normalize_number_format(exercise: PrintedExercise) -> PrintedExercise:
    """Return `exercise` with one mark for all separators inside numbers, and no `curve_digest`.

    Use it to compare with a parsed form: Fourfold 0.1 printed English numbers in every language.
    """

    def normalize(text: str) -> str:
        return re.sub(r"(?<=\d)(?:[.,'’ ]|[,;] )(?=\d)", "·", text).replace(" %", "%")

    questions = tuple(
        PrintedQuestion(
            question.kind,
            normalize(question.prompt),
            tuple(map(normalize, question.choices)),
            normalize(question.blank_grid),
        )
        for question in exercise.questions
    )
    return PrintedExercise(normalize(exercise.statement), questions)


def compute_form_id(form_number: int, exercises: Sequence[PrintedExercise]) -> str:
    """Return an id such as 07-KDRW, whose letters are a checksum of `exercises`."""
    digest = hashlib.sha256(repr(list(map(astuple, exercises))).encode()).digest()
    letters = (_FORM_ID_LETTERS[byte % len(_FORM_ID_LETTERS)] for byte in digest[:_FORM_ID_LENGTH])
    return f"{form_number:02}-{''.join(letters)}"


def extract_text(html: str) -> str:
    """Return the text of `html` on one line, with | after each cell and alt text for images."""
    parser = _TextExtractor()
    parser.feed(html)
    parser.close()
    return " ".join("".join(parser.segments).split())


class _TextExtractor(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.segments: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        if tag == "img":
            self.segments.append(attributes.get("alt") or "")
            if attributes.get("class") not in ("math", "chart"):  # whose bytes vary by release
                self.segments.append(f" [image {_compute_digest(attributes.get('src') or '')}] ")
        elif tag in _BLOCK_TAGS:
            self.segments.append(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th"):
            self.segments.append(" | ")
        elif tag in _BLOCK_TAGS:
            self.segments.append(" ")

    def handle_data(self, data: str) -> None:
        self.segments.append(data)
