"""The sections of a report, in order, and their rendering as HTML."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from fourfold.diagnostics import Diagnostic
from fourfold.evaluation.report import Report
from fourfold.figures.chart import Chart
from fourfold.render import fonts
from fourfold.render.accent import build_accent_css
from fourfold.render.report import page_one
from fourfold.render.report.blocks import (
    Block,
    DeferredMarkup,
    Explorer,
    Figure,
    Section,
    Table,
    allow_word_breaks,
)
from fourfold.render.report.findings import render_findings
from fourfold.render.report.registry import build_sections
from fourfold.render.report.sections import authored
from fourfold.render.report.summary import Summary, build_summary
from fourfold.render.report.verdict import format_gate_outcome, get_verdict_status, sort_gates
from fourfold.render.svg import render_inline_svg
from fourfold.render.templating import get_environment


@dataclass(frozen=True)
class Document:
    """A report's content, independent of the output format."""

    report: Report
    summary: Summary
    lead: Figure
    key_table: Table
    sections: list[Section]
    notices: list[Diagnostic]  # about the Markdown of the `sections` option

    @property
    def blocks(self) -> list[Block]:
        """The blocks of all sections."""
        return [block for section in self.sections for block in section.blocks]

    @property
    def charts(self) -> list[Chart]:
        """The charts of all figures, in document order."""
        figures = (block for block in (self.lead, *self.blocks) if isinstance(block, Figure))
        return [chart for figure in figures for chart in figure.charts]


def compose_document(report: Report) -> Document:
    """Return page one and the non-empty sections of `report`."""
    authored_sections, notices = authored.build_sections(report)
    return Document(
        report,
        build_summary(report),
        page_one.build_lead_figure(report),
        page_one.build_key_table(report),
        build_sections(report, authored_sections),
        notices,
    )


def render_template(
    document: Document,
    render_chart: Callable[[Chart], Markup],
    templates: Path | None,
    **variables: object,
) -> str:
    """Render report/report.html for `document`, with the extra template `variables`."""

    def render_panel(panel: Chart | DeferredMarkup) -> Markup:
        if isinstance(panel, DeferredMarkup):
            return panel.render(templates=templates)
        return render_chart(panel)

    report = document.report
    listed_gates = sort_gates(report)[: page_one.MAX_GATES_ON_PAGE_ONE]
    return (
        get_environment(templates)
        .get_template("report/report.html")
        .render(
            report=report,
            document=document,
            summary=document.summary,
            gates=[(gate, format_gate_outcome(gate, report)) for gate in listed_gates],
            findings=render_findings(report)[: page_one.count_page_one_findings(report)],
            verdict_status=get_verdict_status(report),
            has_references=bool(report.baseline) or len(report.models) > 1,
            logo=next((asset.data_url for asset in report.assets if asset.role == "logo"), None),
            accent_css=report.options.accent and build_accent_css(report.options.accent),
            custom_css=Markup(
                "".join(asset.content.decode() for asset in report.assets if asset.role == "css")
            ),
            has_explorer=any(isinstance(block, Explorer) for block in document.blocks),
            wide_lead=page_one.needs_full_width_grid(report),
            show=render_panel,
            breakable=allow_word_breaks,
            **variables,
        )
    )


def render_html(
    document: Document, chart_svgs: Mapping[Chart, str], templates: Path | None = None
) -> str:
    """Return `document` as one self-contained HTML page, with charts and fonts embedded."""
    id_prefixes = {chart: f"chart{index}" for index, chart in enumerate(chart_svgs)}
    html = render_template(
        document,
        lambda chart: render_inline_svg(chart_svgs[chart], chart.alt, id_prefixes[chart]),
        templates,
        web=True,
    )
    return html.replace("</style>", f"{fonts.build_embedded_font_css(html)}</style>", 1)


def load_templates(templates: Path | None) -> None:
    """Compile and cache the report templates, which can overlap with rendering the charts."""
    for name in ("report/report.html", "report/blocks.html"):
        get_environment(templates).get_template(name)
