"""The summary alone: as Markdown for a pull request, and as text for the terminal."""

import re
import textwrap
from collections.abc import Container, Iterator, Sequence
from string import ascii_uppercase

from fourfold.errors import FourfoldError, Interface
from fourfold.evaluation.report import Report
from fourfold.formatting import (
    capitalize_first,
    format_count,
    measure_text_width,
    sanitize_line,
)
from fourfold.render.bidi import isolate_rtl_labels
from fourfold.render.grid import CELL_NAMES
from fourfold.render.report.estimates import build_estimate_cell, format_metric_name
from fourfold.render.report.facts import list_facts
from fourfold.render.report.findings import format_finding_items
from fourfold.render.report.grids import get_class_order
from fourfold.render.report.references import list_references
from fourfold.render.report.summary import Summary, build_summary
from fourfold.render.report.verdict import format_gate_outcome, get_verdict_status, sort_gates
from fourfold.version import SIGNATURE, VERSION
lazy from fourfold.markup import prepare_excerpt
lazy from fourfold.markup.model import LimitError
lazy from fourfold.render.report.registry import sort_section_names

type TextTable = list[list[str]]  # the first row is the header
type Item = tuple[str, str]  # label, text

_MAX_GRID_CLASSES, _MAX_ITEMS = 10, 8
_LINE_WIDTH = 88
_GATE_SYMBOLS = frozendict(Pass="✅ ", Fail="❌ ")
_VERDICT_SYMBOLS = frozendict(
    {"pass": "✅ ", "fail": "❌ ", "alarm": "⛔ ", "caution": "⚠️ ", "neutral": ""}
)


def _build_matrix_table(report: Report) -> TextTable:
    """Return the headline matrix as text, or no rows if there is none or it is too large."""
    matrix, order = report.headline.matrix, get_class_order(report)
    names, positive = report.terms.names, report.positive
    if matrix is None or len(order) > _MAX_GRID_CLASSES:
        return []

    def format_cell(actual: int, predicted: int) -> str:
        count = report.headline.format_weight(matrix[actual, predicted])
        if positive is None:
            return count
        return f"{count} {CELL_NAMES[actual == positive, predicted == positive]}"

    rows = [
        [names[actual], *(format_cell(actual, predicted) for predicted in order)]
        for actual in order
    ]
    headings = [names[index] for index in order]
    if max(map(len, headings)) + sum(len(heading) + 2 for heading in headings) > _LINE_WIDTH:
        headings = list(ascii_uppercase[: len(order)])
        for row, letter in zip(rows, headings, strict=True):
            row[0] = f"{letter}: {row[0]}"
    unit = "Per 1,000: " if report.headline.is_weighted else ""
    return [[f"{unit}Actual ↓  Predicted →", *headings], *rows]


def _build_metric_table(summary: Summary) -> TextTable:
    """Return the key metrics as text, each with its interval or why it is undefined."""
    rows = [["Metric", "Value", f"{summary.level} interval"]]
    for key, estimate in summary.key_numbers.items():
        cell = build_estimate_cell(key, estimate)
        rows.append([format_metric_name(key), cell.text, cell.interval or estimate.reason or ""])
    return rows


def _build_reference_table(report: Report, summary: Summary) -> tuple[TextTable, str]:
    """Return the key metrics with two more columns for each reference, and a note on those."""
    table = _build_metric_table(summary)
    references = list_references(report, summary.key_numbers)
    if len(report.models) > 1:
        table[0][1] = report.headline.model
    for reference in references:
        table[0] += reference.value_heading, reference.difference_heading
        for row, key in zip(table[1:], summary.key_numbers, strict=True):
            cell = reference.differences[key]
            parts = cell.text, cell.interval and f"({cell.interval})", cell.outcome
            row += reference.values[key].text, " ".join(filter(None, parts))
    return table, " ".join(reference.note for reference in references)


def _truncate_items(items: list[Item], noun: str) -> list[Item]:
    """Return the first `_MAX_ITEMS` of `items`, and an item that counts any others."""
    if omitted := items[_MAX_ITEMS:]:
        remainder = f"{format_count(len(omitted), f'more {noun}')}, in the report."
        return [*items[:_MAX_ITEMS], ("And", remainder)]
    return items


def _list_gate_items(report: Report) -> list[Item]:
    """Return a ('Pass' or 'Fail', outcome) item for each gate, failures first, truncated."""
    items = [
        ("Pass" if gate.passed else "Fail", f"{gate.rule}: {format_gate_outcome(gate, report)}.")
        for gate in sort_gates(report)
    ]
    return _truncate_items(items, "gate")


def _escape_markdown(text: str) -> str:
    """Return `text` escaped so that GitHub shows it literally, with no mention, emoji or link."""
    text = re.sub(r"[\\`*_\[\]|~$#!]", r"\\\g<0>", isolate_rtl_labels(sanitize_line(text)))
    text = text.replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"@|:(?=[/\w])|www(?=\.)", r"\g<0><!---->", text, flags=re.IGNORECASE)


def _format_markdown_table(rows: TextTable) -> str:
    """Return `rows` as a pipe table whose columns after the first are right-aligned."""
    if not rows:
        return ""
    header, *body = (f"| {' | '.join(map(_escape_markdown, row))} |" for row in rows)
    return "\n".join([header, "|:--|" + "--:|" * (len(rows[0]) - 1), *body])


def _format_markdown_list(items: Sequence[Item]) -> str:
    """Return `items` as a bullet list with bold labels."""
    return "\n".join(
        f"- {_GATE_SYMBOLS.get(label, '')}**{label}:** {_escape_markdown(text)}"
        for label, text in items
    )


def _format_authored_sections(report: Report, level: int) -> Iterator[str]:
    """Yield the title, at heading `level`, and the Markdown of each of the author's sections."""
    sections = report.options.sections
    for title in sort_section_names(report.options, sections) if sections else ():
        yield f"{'#' * level} {_escape_markdown(title)}"
        try:
            yield prepare_excerpt(sections[title], level)
        except LimitError as error:
            raise FourfoldError(f"section '{title}': {error.message}") from None


def render_markdown(report: Report, title_level: int = 2) -> str:
    """Return the content of report.md, with its title at the heading level `title_level`."""
    summary = build_summary(report)
    metric_table, metric_note = _build_reference_table(report, summary)
    symbol = _VERDICT_SYMBOLS[get_verdict_status(report)]
    paragraphs = [
        f"{'#' * title_level} {_escape_markdown(report.title)}",
        f"{symbol}**{summary.verdict}.** {_escape_markdown(summary.verdict_detail)}",
        _format_markdown_list(_list_gate_items(report)),
        _escape_markdown(" ".join(summary.sentences)),
        _format_markdown_list(summary.facts),
        _format_markdown_table(_build_matrix_table(report)),
        _format_markdown_table(metric_table),
        _escape_markdown(metric_note),
        _format_markdown_list(_truncate_items(format_finding_items(report), "finding")),
        *_format_authored_sections(report, title_level + 1),
        _escape_markdown(report.options.footer or ""),
        f"<sub>{SIGNATURE} {VERSION} on {report.date}.</sub>",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _align_columns(rows: TextTable, right_aligned: Container[int]) -> Iterator[str]:
    """Yield `rows` as padded lines. `right_aligned` holds column indexes."""
    rows = [[sanitize_line(cell) for cell in row] for row in rows]
    widths = [max(map(measure_text_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = []
        for index, cell in enumerate(row):
            padding = " " * (widths[index] - measure_text_width(cell))
            cells.append(padding + cell if index in right_aligned else cell + padding)
        yield "  " + "  ".join(cells).rstrip()


def _wrap_items(items: Sequence[Item]) -> Iterator[str]:
    """Yield each of `items` wrapped to `_LINE_WIDTH`, with its label in a hanging indent."""
    label_width = max((len(label) for label, _ in items), default=0) + 2
    for label, text in items:
        yield textwrap.fill(
            sanitize_line(text),
            _LINE_WIDTH,
            initial_indent=f"  {label:{label_width}}",
            subsequent_indent=" " * (label_width + 2),
            break_on_hyphens=False,
        )


def _list_reading_items(report: Report) -> list[Item]:
    """Return the readings that page one omits, except for a role that has a row there already."""
    fact_labels = dict(list_facts(report))
    return [
        (reading.role, capitalize_first(reading.description))
        for reading in report.readings
        if not reading.affects_result and reading.role not in fact_labels
    ]


def render_text(report: Report, interface: Interface = "cli") -> str:
    """Return the summary for a terminal, with options in findings spelled for `interface`."""
    summary = build_summary(report)
    findings = _truncate_items(format_finding_items(report, interface), "finding")
    comparisons = sanitize_line(" ".join(summary.comparison_sentences))
    paragraphs = [
        [sanitize_line(report.title), *_wrap_items([*summary.facts, *_list_reading_items(report)])],
        _align_columns(_build_matrix_table(report), range(1, _MAX_GRID_CLASSES + 1)),
        _align_columns(_build_metric_table(summary), [1]),
        textwrap.wrap(comparisons, _LINE_WIDTH, break_on_hyphens=False),
        [f"{summary.verdict}.", *_wrap_items([*_list_gate_items(report), *findings])],
    ]
    return "\n\n".join(filter(None, ("\n".join(lines) for lines in paragraphs)))
