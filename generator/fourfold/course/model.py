"""A course as frozen data. `course.load` makes it; the site, paper and exports show it.

A `Text` is Markdown. Every `str` is plain text, to be escaped by whoever shows it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import ceil, floor
from typing import Any, Literal, NamedTuple

from fourfold.diagnostics import Diagnostic
from fourfold.formatting import ENGLISH, NumberFormat
from fourfold.markup.syntax import EMBED_CHARACTER
from fourfold.translation import gettext, mark_message

Layout = Literal["positive-first", "negative-first"]
Counts = tuple[tuple[int, ...], ...]  # rows are actual and columns predicted
LEVEL_NAMES = frozendict(
    {
        1: mark_message("Recognition"),
        2: mark_message("Application"),
        3: mark_message("Analysis"),
        4: mark_message("Synthesis"),
        5: mark_message("Mastery"),
    }
)


class Axes(NamedTuple):
    """The names of a matrix's axes, if they are not the actual and the predicted class."""

    rows: str
    columns: str
    column_labels: tuple[str, ...] = ()  # if they differ from the labels of the rows


@dataclass(frozen=True)
class Grid:
    """A confusion matrix to draw. `cells` and `marked` index `labels`, whatever the layout."""

    labels: tuple[str, ...]
    cells: tuple[tuple[str, ...], ...]  # "" is a cell left blank
    positive: int | None = None
    layout: Layout | None = None  # None follows the project's setting
    names: bool = False  # write TP, FN, FP and TN in the cells
    red: bool = False  # draw the true-positive cell in red
    marked: tuple[tuple[int, int], ...] = ()
    caption: str = ""
    axes: Axes | None = None

    def describe_cell(self, row: int, column: int) -> str:
        """Return the row and column of a cell in words."""
        if not self.axes:
            row_label, column_label = self.labels[row], self.labels[column]
            return gettext("actual {row}, predicted {column}", row=row_label, column=column_label)
        rows, columns, column_labels = self.axes
        return f"{rows}: {self.labels[row]}, {columns}: {(column_labels or self.labels)[column]}"


@dataclass(frozen=True)
class RocCurve:
    """A polyline in ROC space: `x` holds false positive rates and `y` recalls."""

    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]


@dataclass(frozen=True)
class RocPoint:
    """An operating point in ROC space."""

    label: str
    x: float
    y: float
    chosen: bool = False


@dataclass(frozen=True)
class RocFigure:
    """A ROC plot. With no curve and no point, it is a blank grid to draw on."""

    curves: tuple[RocCurve, ...] = ()
    points: tuple[RocPoint, ...] = ()
    iso_cost_slope: float | None = None  # the line runs through the chosen point
    caption: str = ""
    number_format: NumberFormat = ENGLISH


@dataclass(frozen=True)
class Explorer:
    """The four cells at each threshold, from flagging no one (None) down to flagging everyone."""

    labels: tuple[str, str]  # positive, negative
    thresholds: tuple[float | None, ...]
    cells: tuple[tuple[int, int, int, int], ...]  # TP, FN, FP, TN
    start: int  # the index shown first
    costs: tuple[float, float] | None = None  # of a miss and of a false alarm
    caption: str = ""
    number_format: NumberFormat = ENGLISH


Embed = Grid | RocFigure | Explorer


@dataclass(frozen=True)
class Text:
    """Markdown in which the i-th EMBED_CHARACTER, on a line of its own, is `embeds[i]`."""

    markdown: str
    lines: tuple[int, ...] = ()  # the source line of each line of `markdown`
    embeds: tuple[Embed, ...] = ()
    solutions: bool = True  # if false, its solution callouts are never rendered

    def source_line(self, line: int = 1) -> int:
        """Return the source line of `line` of `markdown`. Both count from 1."""
        return self.lines[max(0, min(line, len(self.lines)) - 1)] if self.lines else 1

    def replace_embeds(self, get_replacement: Callable[[Embed], str | None]) -> Text:
        """Return the text with each embed replaced by a line of Markdown, or kept if None."""
        markdown, *tails = self.markdown.split(EMBED_CHARACTER, len(self.embeds))
        kept = []
        for embed, tail in zip(self.embeds, tails, strict=True):
            if (replacement := get_replacement(embed)) is None:
                kept.append(embed)
            markdown += (EMBED_CHARACTER if replacement is None else replacement) + tail
        return replace(self, markdown=markdown, embeds=tuple(kept))


class Mistake(NamedTuple):
    """A wrong number that can be explained. A value of None is the answer 'undefined'."""

    value: Fraction | None
    tolerance: Fraction
    feedback: str


@dataclass(frozen=True)
class NumberQuestion:
    """A numeric question. Compare a response with `value` first, then with `mistakes` in order.

    Tolerances include both ends.
    """

    prompt: Text
    points: int
    places: int  # decimals asked for; 0 for a count
    value: Fraction | None  # None where the answer is 'undefined'
    tolerance: Fraction
    display: str  # for a key: '8/9 ≈ 0.889', '1,200' or 'undefined'
    mistakes: tuple[Mistake, ...] = ()

    def compute_accepted_range(self, places: int | None = None) -> tuple[Fraction, Fraction] | None:
        """Return the lowest and highest correct response, or None if the answer is undefined.

        With `places`, only responses with that many decimals count.
        """
        if self.value is None:
            return None
        low, high = self.value - self.tolerance, self.value + self.tolerance
        if places is None:
            return low, high
        scale = 10**places
        return Fraction(ceil(low * scale), scale), Fraction(floor(high * scale), scale)


@dataclass(frozen=True)
class ChoiceOption:
    """One option of a `ChoiceQuestion`."""

    text: Text
    correct: bool
    feedback: str = ""


@dataclass(frozen=True)
class ChoiceQuestion:
    """A question that is answered by selecting from `options`."""

    prompt: Text
    points: int
    options: tuple[ChoiceOption, ...]
    multiple: bool = False  # tick all that apply; otherwise exactly one is correct
    shuffle: bool | None = None  # the author's setting for this question, if there is one
    is_true_false: bool = False  # its options are True and False, in that order


@dataclass(frozen=True)
class MatchingItem:
    """One item of a `MatchingQuestion`."""

    text: Text
    option_index: int  # of the correct option
    feedback: str = ""  # for any other option


@dataclass(frozen=True)
class MatchingQuestion:
    """A question that assigns one of `options` to each of `items`. Items may share an option."""

    prompt: Text
    points: int
    items: tuple[MatchingItem, ...]
    options: tuple[Text, ...]
    shuffle: bool | None = None  # as for a `ChoiceQuestion`


@dataclass(frozen=True)
class GridMistake:
    """A wrong grid that can be explained."""

    counts: Counts
    feedback: str


@dataclass(frozen=True)
class GridQuestion:
    """A confusion matrix to fill in."""

    prompt: Text
    points: int
    blank: Grid  # holds no answer
    solved: Grid
    counts: Counts  # in the order of `blank.labels`
    mistakes: tuple[GridMistake, ...] = ()


@dataclass(frozen=True)
class TextQuestion:
    """A question that is answered in words: free text, or one of `accepted`."""

    prompt: Text
    points: int
    model_answer: Text
    space: int = 4  # ruled lines to leave on paper
    accepted: tuple[str, ...] = ()  # for a word or a phrase: the spellings that are right


Question = NumberQuestion | ChoiceQuestion | MatchingQuestion | GridQuestion | TextQuestion


@dataclass(frozen=True)
class Variant:
    """An exercise with one set of numbers. All its variants ask the same kinds of question."""

    statement: Text
    questions: tuple[Question, ...]
    hints: tuple[Text, ...]
    solution: Text | None
    # The values drawn for `vary` as JSON data, which `VariantGenerator.restore` takes.
    drawn_values: Mapping[str, Any] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Exercise:
    """An exercise of a page, with its practice variants."""

    id: str  # unique on its page, and its anchor there
    number: str  # such as '3.2': the level, then its position within that level on the page
    title: str
    depth: int  # of its heading: 2 for ##
    line: int
    level: int
    points: int
    tags: tuple[str, ...]
    exam_only: bool
    varies: bool
    builds_on: str | None  # an earlier exercise of the page; variant i goes with its variant i
    variants: tuple[Variant, ...]  # for practice; the first has the author's own numbers
    restates_answers: bool = False  # the author allows it to print answers of `builds_on`
    solutions: bool = True  # the site and the handbook may show its answers and solution


@dataclass(frozen=True)
class Card:
    """A recap card: a question, and an answer to reveal."""

    id: str  # unique on its page
    line: int
    front: Text
    back: Text


Block = Text | Exercise | Card


@dataclass(frozen=True)
class Page:
    """One Markdown file of a course, solutions included."""

    path: str  # inside the project, with forward slashes: 'lessons/roc.md'
    title: str  # an opening '# heading' becomes the title and is not in `blocks`
    blocks: tuple[Block, ...]
    description: str = ""
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    order: float | None = None
    exam_only: bool = False  # so are all its exercises
    draft: bool = False
    solutions: bool = True  # as for an exercise, of its prose and cards
    problems: tuple[Diagnostic, ...] = ()
    language: str = ""  # its own, or else the project's
    number_format: NumberFormat = ENGLISH  # of `language`
    source: str = field(default="", repr=False)  # with solutions and comments: never publish it

    @property
    def exercises(self) -> tuple[Exercise, ...]:
        return tuple(block for block in self.blocks if isinstance(block, Exercise))

    @property
    def cards(self) -> tuple[Card, ...]:
        return tuple(block for block in self.blocks if isinstance(block, Card))

    def list_ancestors(self, exercise: Exercise) -> list[Exercise]:
        """Return the exercises that `exercise` builds on, directly or not, earliest first."""
        parent = next((other for other in self.exercises if other.id == exercise.builds_on), None)
        return [*self.list_ancestors(parent), parent] if parent else []


@dataclass(frozen=True)
class ReviewMatrix:
    """The headline matrix of a review."""

    labels: tuple[str, ...]
    positive: str | None
    counts: Counts


# Raises FourfoldError for a name that is no review's.
ReviewLookup = Callable[[str], ReviewMatrix]


@dataclass(frozen=True)
class GradedVariants:
    """Graded variants by exercise id: `variants[id][0]` is on form 1."""

    variants: Mapping[str, tuple[Variant, ...]]
    problems: tuple[Diagnostic, ...] = ()
