"""The table of all gates."""

from collections.abc import Iterator

from fourfold.evaluation.report import (
    Report,
)
from fourfold.formatting import (
    capitalize_first,
    format_integer,
)
from fourfold.render.report.blocks import (
    Block,
    Row,
    Table,
)
from fourfold.render.report.page_one import MAX_GATES_ON_PAGE_ONE
from fourfold.render.report.verdict import format_gate_numbers, format_gate_subject, sort_gates

_MAX_ROWS = 60


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the table of gates, if there are more than page one lists."""
    if len(report.gates) <= MAX_GATES_ON_PAGE_ONE:
        return
    rows = [
        Row(
            [
                gate.rule,
                capitalize_first(format_gate_subject(gate, report)),
                *format_gate_numbers(gate),
                "Pass" if gate.passed else ": ".join(filter(None, ("Fail", gate.reason))),
            ],
            "" if gate.passed else "failed",
        )
        for gate in sort_gates(report)[:_MAX_ROWS]
    ]
    caption = "Each gate, with failures first."
    if len(report.gates) > _MAX_ROWS:
        caption += f" report.json has all {format_integer(len(report.gates))}."
    yield Table(caption, ["Rule", "Judged", "Value", "Limit", "Result"], rows, text_columns=(1, 4))
