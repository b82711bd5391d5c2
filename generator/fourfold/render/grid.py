"""A confusion matrix as a table with both axes labelled, for reports and exercises alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from markupsafe import Markup

from fourfold.render.templating import get_environment

type Layout = Literal["positive-first", "negative-first"]

# By whether the actual class is positive, and whether the predicted class is.
CELL_NAMES = frozendict(
    {(True, True): "TP", (True, False): "FN", (False, True): "FP", (False, False): "TN"}
)


@dataclass(frozen=True)
class GridCell:
    """One cell, as shared/grid.html reads it."""

    text: str  # Markup is not escaped, so it can be an input field
    name: str = ""  # TP, FN, FP or TN
    red: bool = False
    marked: bool = False  # outlined
    shade: int = 0  # 0 to 9, for a heat map

    @property
    def classes(self) -> str:
        """The value of the cell's class attribute."""
        flags = {
            "cell": True,
            "red": self.red,
            "marked": self.marked,
            f"shade-{self.shade}": self.shade,
        }
        return " ".join(name for name, applies in flags.items() if applies)


def get_display_order(class_count: int, positive: int | None, layout: Layout) -> list[int]:
    """Return class indexes in display order. `layout` applies only with a `positive` class."""
    if positive is None:
        return list(range(class_count))
    return [positive, 1 - positive] if layout == "positive-first" else [1 - positive, positive]


def render_grid(
    labels: Sequence[str],
    order: Sequence[int],
    build_cell: Callable[[int, int], GridCell],
    caption: str = "",
    column_labels: Sequence[str] | None = None,
    templates: Path | None = None,
    axes: tuple[str, str] | None = None,
) -> Markup:
    """Return an HTML table of `build_cell(actual, predicted)` for the label indexes in `order`."""
    return Markup(
        get_environment(templates)
        .get_template("shared/grid.html")
        .render(
            caption=caption,
            axes=axes,
            columns=[(column_labels or labels)[index] for index in order],
            rows=[(labels[row], [build_cell(row, column) for column in order]) for row in order],
        )
    )
