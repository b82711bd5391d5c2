"""Findings as text, for a document or for an interface that has options."""

from dataclasses import dataclass

from fourfold.errors import Interface
from fourfold.evaluation.findings.finding import FindingSeverity
from fourfold.evaluation.report import Report
from fourfold.formatting import capitalize_first


@dataclass(frozen=True)
class RenderedFinding:
    code: str
    severity: FindingSeverity
    message: str
    action: str
    model: str | None


def render_findings(report: Report, interface: Interface | None = None) -> list[RenderedFinding]:
    """Return the findings of `report` as prose, which names options only for an `interface`."""
    return [
        RenderedFinding(
            finding.code,
            finding.severity,
            finding.message,
            finding.format_action(interface),
            finding.model,
        )
        for finding in report.findings
    ]


def format_finding_items(
    report: Report, interface: Interface | None = None
) -> list[tuple[str, str]]:
    """Return a (severity, text) pair for each finding, omitting an action that is a repeat."""
    items, seen_actions = [], set[str]()
    for finding in render_findings(report, interface):
        is_repeat = finding.action in seen_actions
        seen_actions.add(finding.action)
        text = finding.message if is_repeat else f"{finding.message} {finding.action}"
        items.append((capitalize_first(finding.severity), text))
    return items
