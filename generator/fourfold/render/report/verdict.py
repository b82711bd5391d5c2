"""The verdict, and the outcome of each gate, as text."""

from fourfold.evaluation.findings.finding import FindingSeverity
from fourfold.evaluation.report import Gate, Report, format_group
from fourfold.formatting import (
    count_distinguishing_digits,
    format_count,
    format_integer,
    format_list,
    format_significant,
)
from fourfold.metrics.definitions import METRICS
from fourfold.render.report.estimates import format_metric_value
from fourfold.render.report.phrases import format_model_qualifier


def _count_headline_findings(report: Report, severity: FindingSeverity) -> int:
    """Return the number of findings of `severity` about the data or the headline model."""
    return sum(
        finding.severity == severity and finding.model in (None, report.headline.model)
        for finding in report.findings
    )


def is_alarming(report: Report) -> bool:
    """Return whether a gate fails, or the data or the headline model has a serious finding."""
    return not report.passed or _count_headline_findings(report, "serious") > 0


def get_verdict_status(report: Report) -> str:
    """Return 'fail', 'alarm', 'pass', 'caution' or 'neutral', which selects a symbol."""
    if is_alarming(report):
        return "alarm" if report.passed else "fail"
    if report.gates:
        return "pass"
    return "caution" if _count_headline_findings(report, "caution") else "neutral"


def format_verdict(report: Report) -> tuple[str, str]:
    """Return the heading of the verdict and the sentence below it."""
    serious_count = _count_headline_findings(report, "serious")
    caution_count = _count_headline_findings(report, "caution")
    counts = {"serious finding": serious_count, "caution": caution_count}
    raised = format_list([format_count(count, noun) for noun, count in counts.items() if count])
    qualifier = format_model_qualifier(report, report.headline.model, "about")
    detail = f"The checks raised {raised or 'no concern'}{qualifier}."
    gate_count, failed_count = len(report.gates), sum(not gate.passed for gate in report.gates)
    gates = f"{format_integer(gate_count)} gates"
    if failed_count:
        failed = "its gate" if gate_count == 1 else f"{format_integer(failed_count)} of {gates}"
        return f"Fails {failed}", detail
    if gate_count:
        heading = "Passes " + {1: "its gate", 2: "both gates"}.get(gate_count, f"all {gates}")
        return f"{heading}, but do not rely on it yet" if serious_count else heading, detail
    if serious_count:
        return "Do not rely on this model yet", detail
    no_gates = "No gates were set, so judge from the numbers whether it is good enough."
    if caution_count:
        return "Read with care", f"{detail} {no_gates}"
    return "No warning signs", no_gates


def sort_gates(report: Report) -> list[Gate]:
    """Return the gates of `report`, failures first."""
    return sorted(report.gates, key=lambda gate: gate.passed)


def format_gate_subject(gate: Gate, report: Report) -> str:
    """Return what `gate` tests, such as 'the lower bound of recall for site = North'."""
    label = gate.label and report.terms.quote_class(report.labels.index(gate.label))
    bound = {"low": "the lower bound of ", "high": "the upper bound of "}.get(gate.bound, "")
    model = gate.model if len(report.models) > 1 else ""
    scope = ", ".join(filter(None, (model, label, format_group(gate.group))))
    return f"{bound}{METRICS[gate.metric].name}" + (f" for {scope}" if scope else "")


def format_gate_numbers(gate: Gate) -> tuple[str, str]:
    """Return the value and the limit of `gate`, with enough digits to show that they differ."""
    value, limit = gate.value, gate.limit
    value_text, limit_text = (
        "none" if number is None else format_metric_value(gate.metric, number)
        for number in (value, limit)
    )
    if value is None or limit is None or value_text != limit_text:
        return value_text, limit_text
    if abs(value - limit) <= 1e-12 * abs(limit):
        return value_text, limit_text
    digits = count_distinguishing_digits((value, limit))
    return format_significant(value, digits), format_significant(limit, digits)


def format_gate_outcome(gate: Gate, report: Report) -> str:
    """Return a clause with the value that `gate` tested, and any other reason for its failure."""
    subject = format_gate_subject(gate, report)
    if gate.is_undefined:
        return f"{subject} is {gate.reason}"
    if gate.value is None:
        return gate.reason or ""
    value, limit = format_gate_numbers(gate)
    outcome = f"{subject} is {value}"
    if gate.is_relative and gate.limit is not None:
        outcome += f", against {limit}"
    return f"{outcome}; it cannot pass, since {gate.reason}" if gate.reason else outcome
