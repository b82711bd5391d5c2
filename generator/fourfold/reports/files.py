"""Rendering of a report to the content of its files."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from fourfold.diagnostics import Diagnostic, create_note
from fourfold.evaluation.record import serialize_report
from fourfold.evaluation.report import Report
from fourfold.render import weasyprint_adapter
from fourfold.render.report import brief, document, typesetting
from fourfold.render.report.card import CARD_FILE, render_model_card
from fourfold.render.templating import locate_template_errors
from fourfold.reports.chart_renderer import ChartRenderer
from fourfold.reports.figure_files import render_figure_files
from fourfold.reports.provenance import embed_provenance
from fourfold.reports.review_file import Review
from fourfold.translation import use_catalog
from fourfold.translation.catalog import ENGLISH_CATALOG


@dataclass(frozen=True)
class ReportFiles:
    """The content of a report's files by name, and the notices that rendering them raised."""

    files: dict[str, bytes]
    notices: list[Diagnostic]


def render_review_files(
    review: Review,
    report: Report,
    formats: Collection[str],
    default_templates: Path | None = None,
    chart_renderer: ChartRenderer | None = None,
) -> ReportFiles:
    """Apply `render_report_files` with the templates of `review`, and add its warnings."""
    templates = review.template_directory or default_templates
    with use_catalog(ENGLISH_CATALOG):  # a report shares its grid and charts with the course
        rendered = render_report_files(report, formats, templates, chart_renderer)
    warnings = (Diagnostic("", 0, message, "warning") for message in review.warnings)
    return ReportFiles(rendered.files, [*warnings, *rendered.notices])


def render_report_files(
    report: Report,
    formats: Collection[str] = ("html", "pdf", "md"),
    templates: Path | None = None,
    chart_renderer: ChartRenderer | None = None,
) -> ReportFiles:
    """Render `report` in `formats` and as report.json. Without Pango, a notice replaces the PDF."""
    has_pages = "html" in formats or "pdf" in formats
    composed = document.compose_document(report) if has_pages or "figures" in formats else None
    get_drawings = (chart_renderer or ChartRenderer()).submit_charts(
        composed.charts if composed and has_pages else []
    )
    # Work that needs no chart is done first, while another process renders the charts.
    record = serialize_report(report)
    notices = list(composed.notices if composed else ())
    files = {}
    try:
        can_render_pdf = "pdf" in formats and weasyprint_adapter.load_weasyprint()
    except weasyprint_adapter.PdfUnavailableError as error:
        can_render_pdf = False
        notices.append(create_note(str(error)))
    with locate_template_errors(templates):
        if has_pages:
            document.load_templates(templates)
        if composed and "html" in formats:
            page = document.render_html(composed, get_drawings(), templates)
            files["report.html"] = embed_provenance(page, report).encode()
        if composed and can_render_pdf:
            with weasyprint_adapter.collect_missing_characters() as missing:
                files["report.pdf"] = typesetting.render_pdf(
                    composed, get_drawings(), record, templates
                )
            notices += weasyprint_adapter.describe_missing_characters(missing)
    if "md" in formats:
        files["report.md"] = brief.render_markdown(report).encode()
    if "card" in formats:
        files[CARD_FILE] = render_model_card(report).encode()
    if "md" in formats or "card" in formats:
        files |= {asset.address: asset.content for asset in report.assets if asset.role == "image"}
    if composed and "figures" in formats:
        figure_files, figure_notices = render_figure_files(composed)
        files |= figure_files
        notices += figure_notices
    return ReportFiles(files | {"report.json": record}, notices)
