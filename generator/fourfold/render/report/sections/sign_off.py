"""The signature table."""

from collections.abc import Iterator

from fourfold.evaluation.report import (
    Report,
)
from fourfold.render.report.blocks import (
    Block,
    Row,
    Table,
)


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield a table with a blank row for each role in the `sign_off` option."""
    if report.options.sign_off:
        yield Table(
            "",
            ["Role", "Name", "Decision", "Signature", "Date"],
            [Row([role, "", "", "", ""]) for role in report.options.sign_off],
            text_columns=(1, 2, 3, 4),
            style="sign-off",
        )
