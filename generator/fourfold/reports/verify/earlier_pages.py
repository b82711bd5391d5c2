"""Checking the PDF pages of an earlier release, whose layout and wording cannot be reproduced.

Each line is looked up in a fresh rendering. A line that occurs there with other numbers is a
difference. A line that does not occur at all was reworded, and is reported as not checked.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from fourfold.evaluation.report import Report
from fourfold.formatting import format_count
from fourfold.render.report.estimates import format_estimate, format_metric_name
from fourfold.render.report.summary import build_summary
from fourfold.reports.verify.pages import Page
from fourfold.reports.verify.releases import Release
from fourfold.reports.verify.result import CheckResult, describe_mismatch
from fourfold.version import VERSION

_NUMBER = re.compile(r"[−-]?\d[\d,]*(?:\.\d+)?")
# Numbers that depend on the layout: of a page, a figure, a table, or a section before its title.
_LAYOUT_NUMBER = re.compile(r"\b(?:Page|Figure|Table) \d+|^\d+ (?=[A-Z][a-z]+[a-z -]*$)")
_MIN_ROW_NUMBERS = 3  # a line of fewer numbers and no words cannot be identified


def check_earlier_pages(
    stored: Sequence[Page], fresh: Sequence[Page], report: Report, release: Release
) -> CheckResult:
    """Compare the `stored` pages, written by `release`, with the `fresh` pages of `report`."""
    stored_lines = [
        (number, line) for number, page in enumerate(stored, 1) for line in _split_lines(page.text)
    ]
    fresh_lines = [
        line.replace(f"Fourfold {VERSION}", f"Fourfold {release.version}")
        for page in fresh
        for line in _split_lines(page.text)
    ]
    stored_text = _join_lines([line for _, line in stored_lines])
    fresh_text = _join_lines(fresh_lines)

    def count_surplus(line: str) -> int:
        """Return how much more often `line` occurs in the stored text, however it is wrapped."""
        return stored_text.count(f" {line} ") - fresh_text.count(f" {line} ")

    unmatched_by_template = defaultdict(list)
    for line in fresh_lines:
        if count_surplus(line) < 0:
            unmatched_by_template[_NUMBER.sub("#", line)].append(line)
    differences = [
        *_find_structure_differences(stored, report, release),
        *_find_summary_differences(stored, report, release),
    ]
    reworded = []
    for number, line in stored_lines:
        if count_surplus(line) <= 0:
            continue
        candidates = unmatched_by_template[_NUMBER.sub("#", line)]
        if original := next((other for other in candidates if _is_same_row(line, other)), None):
            differences.append(describe_mismatch(f"page {number}", line, original))
        elif f" {line} " not in fresh_text:
            reworded.append(f"page {number}, not in a fresh rendering: {line}")
    return CheckResult(
        "Pages",
        f"no page is missing, page one shows the verdict and the key numbers, and "
        f"{len(stored_lines) - len(reworded):,} of {format_count(len(stored_lines), 'line')} "
        "occur in a fresh rendering",
        differences,
        ["the graphics, the order of the lines, and whether any line was removed", *reworded],
    )


def _split_lines(text: str) -> list[str]:
    """Return the non-empty lines of `text`, with single spaces and without layout numbers."""
    lines = (_LAYOUT_NUMBER.sub("", " ".join(line.split())).strip() for line in text.splitlines())
    return [line for line in lines if line]


def _join_lines(lines: Sequence[str]) -> str:
    """Return `lines` as one string, with a space before and after each."""
    return f" {' '.join(lines)} "


def _is_same_row(line: str, other: str) -> bool:
    """Return whether two lines that differ only in their numbers state the same thing."""
    if any(character.isalpha() for character in line):
        return True
    pairs = list(zip(_NUMBER.findall(line), _NUMBER.findall(other), strict=False))
    return len(pairs) >= _MIN_ROW_NUMBERS and 2 * sum(a == b for a, b in pairs) >= len(pairs)


def _find_structure_differences(
    pages: Sequence[Page], report: Report, release: Release
) -> Iterator[str]:
    """Yield a line for each page that is out of sequence or overlaid, and for a missing end."""
    for number, page in enumerate(pages, 1):
        if not re.search(rf"\bPage {number}\s*$", page.text):
            yield f"page {number} does not end with the footer 'Page {number}'"
        if page.image_count or any(not item.startswith("/Link") for item in page.annotations):
            yield f"page {number} has an image or an annotation, which a report never has"
    run = f"Fourfold {release.version} on {report.date}"
    ending = " ".join(" ".join(page.text for page in pages[-2:]).split())
    if run not in ending or "To check" not in ending.partition(run)[2]:
        yield f"the last page does not end with the provenance '{run}'"


def _find_summary_differences(
    pages: Sequence[Page], report: Report, release: Release
) -> Iterator[str]:
    """Yield a line for the verdict and for each key number that page one does not show."""
    summary = build_summary(report)
    first_page = "".join(pages[0].text.split()) if pages else ""
    expected = {f"the verdict as '{summary.verdict}'": summary.verdict}
    for key, estimate in summary.key_numbers.items():
        if key in release.metrics:
            value = format_estimate(key, estimate)
            expected[f"{key} as {value}"] = format_metric_name(key) + value
    for description, text in expected.items():
        if "".join(text.split()) not in first_page:
            yield f"page 1 does not show {description}"
