"""Hides a matrix that an earlier exercise of the same sheet asks the student to fill in."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from fourfold.course.model import Embed, Grid, GridQuestion, Text
from fourfold.markup.syntax import escape_markdown
from fourfold.render.paper.model import SheetItem
from fourfold.translation import gettext

type _GridContents = tuple[
    tuple[str, ...], tuple[tuple[str, ...], ...]
]  # a grid's labels and cells


def hide_answered_grids(items: Iterable[SheetItem]) -> Iterator[SheetItem]:
    """Yield `items` with a cross-reference in place of each grid that an earlier item asks for."""
    asked: dict[_GridContents, str] = {}
    for item in items:
        statement = _replace_grids(item.variant.statement, asked)
        hints = tuple(_replace_grids(hint, asked) for hint in item.variant.hints)
        yield replace(item, variant=replace(item.variant, statement=statement, hints=hints))
        for question in item.variant.questions:
            if isinstance(question, GridQuestion):
                asked.setdefault((question.solved.labels, question.solved.cells), item.number)


def _replace_grids(text: Text, asked: Mapping[_GridContents, str]) -> Text:
    """Return `text` with a reference to the exercise number of each grid in `asked`."""

    def replace_embed(embed: Embed) -> str | None:
        number = isinstance(embed, Grid) and asked.get((embed.labels, embed.cells))
        if not number:
            return None
        return escape_markdown(gettext("Use your matrix from exercise {number}.", number=number))

    return text.replace_embeds(replace_embed)
