"""The format-independent model of an export. Titles are plain text; other text is portable HTML."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from fourfold.diagnostics import Diagnostic
from fourfold.export.portable_html import Images
from fourfold.formatting import NumberFormat

UNDEFINED_CODE = "-999"  # typed for 'undefined', because a numeric field accepts no words


@dataclass(frozen=True)
class NumericRange:
    """The closed interval `center` ± `tolerance`. Both are decimals with a point."""

    center: str
    tolerance: str
    display: str  # `center` as a student reads it, rounded as the prompt asks
    feedback: str = ""


@dataclass(frozen=True)
class NumberPart:
    prompt: str
    points: float
    places: int
    correct: NumericRange
    mistakes: tuple[NumericRange, ...]
    key: str


@dataclass(frozen=True)
class ChoiceOption:
    text: str
    correct: bool
    feedback: str


@dataclass(frozen=True)
class ChoicePart:
    prompt: str
    points: int
    options: tuple[ChoiceOption, ...]
    multiple: bool
    key: str
    is_true_false: bool = False


@dataclass(frozen=True)
class MatchingPart:
    prompt: str
    points: int
    items: tuple[tuple[str, int], ...]  # each text, and the index of its option
    options: tuple[str, ...]  # plain text, for a drop-down list
    legend: str  # the lettered options, if `options` are letters because they are not plain text
    incorrect_feedback: str
    key: str

    @property
    def correct_options(self) -> list[str]:
        return [self.options[index] for _, index in self.items]


@dataclass(frozen=True)
class GridPart:
    prompt: str
    points: int
    segments: tuple[str, ...]  # the grid's HTML, split at each blank cell
    cells: tuple[NumberPart, ...]  # the blank cells, in reading order
    mistakes: tuple[tuple[tuple[int, ...], str], ...]  # wrong counts for `cells`, with feedback
    key: str

    def fill_cells(self, contents: Iterable[str]) -> str:
        """Return the grid's HTML with one item of `contents` in each blank cell."""
        return "".join(map("".join, zip(self.segments, [*contents, ""], strict=True)))

    def convert_to_essay(self) -> EssayPart:
        """Return a manually graded part with the same prompt, points and key."""
        return EssayPart(self.prompt, self.points, len(self.cells), self.key)


@dataclass(frozen=True)
class WordPart:
    prompt: str
    points: int
    spellings: tuple[str, ...]  # plain text, compared case-insensitively
    key: str


@dataclass(frozen=True)
class EssayPart:
    prompt: str
    points: int
    line_count: int
    key: str


type Part = NumberPart | ChoicePart | MatchingPart | GridPart | WordPart | EssayPart


@dataclass(frozen=True)
class ExportedVariant:
    """An exercise with one set of values. It includes what it needs from earlier exercises."""

    statement: str
    parts: tuple[Part, ...]
    hints: tuple[str, ...]
    solution: str
    number_format: NumberFormat


@dataclass(frozen=True)
class QuestionPool:
    """The variants of one exercise, from which a quiz draws one."""

    id: str
    line: int
    title: str
    tags: tuple[str, ...]
    variants: tuple[ExportedVariant, ...]
    is_published: bool  # the site shows it with the same values

    def format_part_title(self, index: int) -> str:
        """Return `title`, numbered for part `index` if the exercise has several parts."""
        return f"{self.title} ({index + 1})" if len(self.variants[0].parts) > 1 else self.title


@dataclass(frozen=True)
class Flashcard:
    id: str
    front: str
    back: str


@dataclass(frozen=True)
class ExportedPage:
    """The exercises and recap cards of one page."""

    path: str
    title: str
    pools: tuple[QuestionPool, ...] = ()
    cards: tuple[Flashcard, ...] = ()
    quiz_images: Images = field(default_factory=dict)
    card_images: Images = field(default_factory=dict)  # separate, because students get the deck
    problems: tuple[Diagnostic, ...] = ()
    language: str = ""


def compute_opaque_id(*names: object) -> str:
    """Return a stable hex id for `names`. Canvas classifies feedback by words in an id."""
    return hashlib.sha256("\0".join(map(str, names)).encode()).hexdigest()[:24]
