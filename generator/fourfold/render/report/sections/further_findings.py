"""The findings that do not fit on page one."""

from collections.abc import Iterator

from fourfold.evaluation.report import (
    Report,
)
from fourfold.render.report.blocks import (
    Block,
    Paragraph,
)
from fourfold.render.report.findings import format_finding_items
from fourfold.render.report.page_one import count_page_one_findings


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield a paragraph for each finding that page one omits."""
    for severity, text in format_finding_items(report)[count_page_one_findings(report) :]:
        yield Paragraph(text, f"{severity}.")
