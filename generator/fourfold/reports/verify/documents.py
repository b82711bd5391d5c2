"""Comparing a stored PDF or HTML page with a fresh rendering."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from fourfold.evaluation.report import Report
from fourfold.formatting import format_count
from fourfold.render import weasyprint_adapter
from fourfold.reports.files import render_report_files
from fourfold.reports.verify.earlier_pages import check_earlier_pages
from fourfold.reports.verify.pages import Page, extract_pages
from fourfold.reports.verify.releases import Release
from fourfold.reports.verify.result import CheckResult, describe_mismatch
from fourfold.reports.verify.stored import StoredDocument

_DRAWING_TOLERANCE = 0.005  # relative; text is measured slightly differently on each platform
_COORDINATE = re.compile(r"(?<![\w<.])(-?\d+\.?\d*)(?![\w>])")
_SVG_GEOMETRY = re.compile(r' ((?:d|x|y|transform)="[^"<>]*")')
_WITHIN_TOLERANCE = f"with coordinates within {_DRAWING_TOLERANCE:.1%}"
_HINT = (
    "Other templates (see --templates), or other versions of matplotlib, Pango or an installed "
    "font, also change a rendering. report.json can be verified without one."
)


def check_document(
    stored: StoredDocument, report: Report, release: Release | None, templates: Path | None
) -> CheckResult:
    """Compare the PDF or HTML `stored` with a rendering of `report`, its recomputed results."""
    if stored.format == "pdf":
        weasyprint_adapter.load_weasyprint()  # raises if Pango is missing
    fresh = render_report_files(report, [stored.format], templates).files[f"report.{stored.format}"]
    if stored.content == fresh:
        return CheckResult("Pages", "the file is identical to a fresh rendering, byte for byte")
    if stored.format == "html":
        return _check_html(stored.content.decode(errors="replace"), fresh.decode())
    stored_pages, fresh_pages = (extract_pages(pdf, stored.name) for pdf in (stored.content, fresh))
    if release:
        return check_earlier_pages(stored_pages, fresh_pages, report, release)
    return CheckResult(
        "Pages",
        f"the text, links and graphics of {format_count(len(fresh_pages), 'page')} are those of "
        f"a fresh rendering, {_WITHIN_TOLERANCE}",
        list(_find_page_differences(stored_pages, fresh_pages)),
        ["the PDF's fonts, transparency, tags and metadata: its bytes differ from the rendering's"],
        _HINT,
    )


def _find_page_differences(stored: Sequence[Page], fresh: Sequence[Page]) -> Iterator[str]:
    """Yield a line for a different page count, and one for each page that differs."""
    if len(stored) != len(fresh):
        yield f"the report has {format_count(len(stored), 'page')}; the data give {len(fresh)}"
    for number, (page, expected) in enumerate(zip(stored, fresh, strict=False), 1):
        text, expected_text = " ".join(page.text.split()), " ".join(expected.text.split())
        if text != expected_text:
            yield describe_mismatch(f"page {number}", text, expected_text)
        elif page.annotations != expected.annotations:
            yield f"page {number}: the text is the same, but not the annotations or links"
        elif not _are_drawings_equal(page.drawing, expected.drawing):
            yield f"page {number}: the text is the same, but not the graphics"


def _check_html(stored: str, fresh: str) -> CheckResult:
    """Compare two pages exactly, except for line endings and the coordinates of their charts."""
    stored_parts, fresh_parts = (
        _SVG_GEOMETRY.split(page.replace("\r\n", "\n")) for page in (stored, fresh)
    )
    differences, line = [], 1
    # The parts alternate between markup and geometry, so a missing one shows in the markup.
    for index, (part, expected) in enumerate(zip(stored_parts, fresh_parts, strict=False)):
        if part != expected and not (index % 2 and _are_drawings_equal(part, expected)):
            pairs = zip(part.split("\n"), expected.split("\n"), strict=False)
            line += next((offset for offset, (a, b) in enumerate(pairs) if a != b), 0)
            differences.append(describe_mismatch(f"line {line}", part, expected))
            break
        line += part.count("\n")
    else:
        if len(stored_parts) != len(fresh_parts):
            differences.append("the page does not end where a fresh rendering does")
    checked = (
        f"the text, markup, styles and scripts are those of a fresh rendering, {_WITHIN_TOLERANCE}"
    )
    return CheckResult("Pages", checked, differences, hint=_HINT)


def _are_drawings_equal(stored: str, fresh: str) -> bool:
    """Return whether two lists of drawing commands are equal, with numbers within tolerance."""
    stored_parts, fresh_parts = _COORDINATE.split(stored), _COORDINATE.split(fresh)
    return stored_parts[::2] == fresh_parts[::2] and all(
        math.isclose(float(a), float(b), rel_tol=_DRAWING_TOLERANCE, abs_tol=_DRAWING_TOLERANCE)
        for a, b in zip(stored_parts[1::2], fresh_parts[1::2], strict=True)
    )
