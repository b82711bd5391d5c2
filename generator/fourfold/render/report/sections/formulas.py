"""Every count metric of a binary task, with its formula."""

from collections.abc import Iterator, Mapping

from markupsafe import Markup

from fourfold.evaluation import derived
from fourfold.evaluation.report import (
    Report,
)
from fourfold.metrics.definitions import COUNT_METRICS, CountMetric
from fourfold.render.report.blocks import Block, Row, Table
from fourfold.render.report.estimates import (
    build_estimate_cell,
    format_metric_name,
)
from fourfold.render.report.phrases import format_interval_heading, format_weighting_note

_FRACTION = Markup(
    '<span class="fraction"><span>{}</span><span class="over"> over </span><span>{}</span></span>'
)


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the table of count metrics, in symbols and with counts substituted, if binary."""
    if report.positive is None:
        return
    cells = report.headline.classes[report.positive].cells
    counts = {
        symbol: report.headline.format_weight(count) for symbol, count in cells.to_symbols().items()
    }
    rows = [
        Row(
            [
                Markup("{}<small>{}</small>").format(format_metric_name(key), metric.meaning),
                Markup("{} = {}").format(_render_formula(metric), _render_formula(metric, counts)),
                build_estimate_cell(key, report.headline.metrics[key]),
            ]
        )
        for key, metric in COUNT_METRICS.items()
        if derived.is_metric_listed(report, key)
    ]
    yield Table(
        f"Every metric of the four counts, worked out.{format_weighting_note(report)}",
        ["Metric", "Formula", format_interval_heading(report)],
        rows,
        text_columns=(1,),
        style="formulas",
    )


def _render_formula(metric: CountMetric, substitutions: Mapping[str, str] | None = None) -> Markup:
    """Return `metric` as an HTML fraction, with `substitutions` for the symbols if given."""
    return _FRACTION.format(
        metric.numerator.to_text(substitutions), metric.denominator.to_text(substitutions)
    )
