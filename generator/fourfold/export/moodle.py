"""Moodle XML: a category for each exercise, with a question for each of its variants."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeGuard, assert_never

from fourfold.export.cloze import AutoGradedPart, count_cells_per_gap, render_cloze
from fourfold.export.instructions import (
    render_context,
    render_general_feedback,
    render_standalone_prompt,
)
from fourfold.export.model import (
    ChoicePart,
    EssayPart,
    ExportedPage,
    ExportedVariant,
    GridPart,
    MatchingPart,
    NumberPart,
    Part,
    QuestionPool,
    WordPart,
    compute_opaque_id,
)
from fourfold.export.portable_html import find_image_names, resolve_image_urls
from fourfold.export.serialization import render_xml
from fourfold.translation import use_language

type _QuestionType = Literal["cloze", "numerical", "multichoice", "truefalse", "matching", "essay"]

_MAX_NAME_LENGTH = 200  # Moodle stores 255 characters
_MAX_CELLS_PER_GAP = 25  # a grid that needs more in one field is graded manually


@dataclass(frozen=True)
class _Question:
    kind: _QuestionType
    text: str
    feedback: str
    hints: tuple[str, ...]
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class _Category:
    id: str
    path: str
    title: str
    tags: tuple[str, ...]
    questions: list[_Question]


def create_moodle_xml(course_title: str, pages: Sequence[ExportedPage]) -> bytes:
    """Return the question bank of `pages`, under a category named `course_title`."""
    images = {name: image for page in pages for name, image in page.quiz_images.items()}
    title_counts = Counter(page.title for page in pages)
    categories: list[_Category] = []
    for page in pages:
        parent_names = course_title, page.title if title_counts[page.title] == 1 else page.path
        with use_language(page.language):
            for pool in page.pools:
                categories += _create_categories(pool, page.path, parent_names)
    return render_xml(
        "moodle.xml",
        categories=categories,
        resolve_urls=lambda html: resolve_image_urls(html, "@@PLUGINFILE@@/"),
        encode_images=lambda html: {
            name: b64encode(images[name]).decode() for name in find_image_names(html)
        },
    )


def _create_categories(
    pool: QuestionPool, page_path: str, parent_names: tuple[str, ...]
) -> Iterator[_Category]:
    """Yield one category for the parts of `pool` that fit cloze gaps, and one for each other."""
    parts = pool.variants[0].parts
    gap_indexes = [index for index, part in enumerate(parts) if _fits_gaps(part)]
    pool_name = _escape_name(pool.title)
    groups = [(pool_name, gap_indexes)] if gap_indexes else []
    groups += [
        (pool_name + pool.format_part_title(index).removeprefix(pool.title), [index])
        for index in range(len(parts))
        if index not in gap_indexes
    ]
    for title, part_indexes in groups:
        # A doubled slash is a literal slash; one at either end would merge with the separator.
        levels = (
            name.strip("/ ").replace("/", "//") or "-"
            for name in (*map(_escape_name, parent_names), title)
        )
        questions = (_create_question(variant, part_indexes) for variant in pool.variants)
        yield _Category(
            compute_opaque_id(page_path, pool.id, part_indexes[0]),
            "/".join(("$course$", "top", *levels)),
            title,
            pool.tags,
            list(dict.fromkeys(questions)),
        )


def _fits_gaps(part: Part) -> TypeGuard[AutoGradedPart]:
    """Return whether cloze gaps can ask `part`. They cannot split a point among matching items."""
    if isinstance(part, GridPart):
        return count_cells_per_gap(part) <= _MAX_CELLS_PER_GAP
    return not isinstance(part, EssayPart | MatchingPart)


def _escape_name(name: str) -> str:
    """Escape and truncate `name`. Moodle strips from a name whatever looks like a tag."""
    return name.replace("<", "&lt;").replace(">", "&gt;")[:_MAX_NAME_LENGTH]


def _create_question(variant: ExportedVariant, part_indexes: Sequence[int]) -> _Question:
    """Return the question that asks the parts of `variant` at `part_indexes`."""
    parts = tuple(variant.parts[index] for index in part_indexes)
    text, feedback = (
        render_context(variant, part_indexes[0]),
        render_general_feedback(variant, parts),
    )
    if isinstance(grid := parts[0], GridPart) and not _fits_gaps(grid):
        text += grid.fill_cells([""] * len(grid.cells))
        parts = (grid.convert_to_essay(),)
    kind = "cloze" if len(parts) > 1 else _choose_question_type(parts[0])
    if kind == "cloze":
        gap_parts = [part for part in parts if _fits_gaps(part)]
        text = render_cloze(text, gap_parts, variant.number_format)
    else:
        text += render_standalone_prompt(parts[0], variant.number_format)
    return _Question(kind, text, feedback, variant.hints, parts)


def _choose_question_type(part: Part) -> _QuestionType:
    """Return the Moodle question type for a question whose only part is `part`."""
    match part:
        case GridPart() | WordPart():
            return "cloze"
        case NumberPart():
            return "numerical"
        case EssayPart():
            return "essay"
        case MatchingPart():
            return "matching"
        case ChoicePart(is_true_false=True):
            return "truefalse"
        case ChoicePart():
            # Cloze splits credit among any number of correct options; multichoice has fixed shares.
            return "cloze" if part.multiple else "multichoice"
        case _:
            assert_never(part)
