"""A report's charts by name, and as SVG, PNG and PDF files."""

import re
from collections import Counter

from fourfold.diagnostics import Diagnostic, create_note
from fourfold.figures.chart import Chart
from fourfold.render.report.document import Document
from fourfold.render.report.grids import build_matrix_chart
lazy from fourfold.figures.canvas import export_chart

FIGURE_DIRECTORY = "figures"


def get_named_charts(document: Document) -> dict[str, Chart]:
    """Return the confusion matrix and the charts of `document`, named after their classes."""
    charts, name_counts = {}, Counter[str]()
    for chart in filter(None, (build_matrix_chart(document.report), *document.charts)):
        class_name = type(chart).__name__.removesuffix("Chart")
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", class_name).lower()
        name_counts[name] += 1
        charts[name if name_counts[name] == 1 else f"{name}_{name_counts[name]}"] = chart
    return charts


def render_figure_files(document: Document) -> tuple[dict[str, bytes], list[Diagnostic]]:
    """Return each chart's files by relative path, and a note if a label lacks a font."""
    files: dict[str, bytes] = {}
    notices = []
    for name, chart in get_named_charts(document).items():
        contents, has_missing_glyphs = export_chart(chart)
        files |= {f"{FIGURE_DIRECTORY}/{name}.{suffix}": data for suffix, data in contents.items()}
        if has_missing_glyphs:
            message = f"No installed font has every character of the figure '{name}'."
            notices.append(create_note(f"{message} Install one, such as Noto Sans CJK."))
    return files, notices
