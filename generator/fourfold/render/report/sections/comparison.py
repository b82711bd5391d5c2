"""Models side by side, and the tests of their differences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from fourfold.evaluation import derived
from fourfold.evaluation.report import Comparison, Report
from fourfold.formatting import (
    format_list,
)
from fourfold.render.report.blocks import (
    Block,
    Cell,
    Figure,
    Paragraph,
    Row,
    Table,
)
from fourfold.render.report.estimates import (
    build_difference_cell,
    build_metric_cells,
    format_metric_name,
    format_p_value_cell,
)
from fourfold.render.report.grids import build_matrix_grid, fits_half_page
from fourfold.render.report.phrases import (
    format_confidence_level,
    format_interval_heading,
    format_weighting_note,
)

_MAX_MODEL_COLUMNS, _MAX_GRIDS = 4, 6
_TEST_NAMES = frozendict(
    {
        "mcnemar": "Exact McNemar",
        "delong": "DeLong",
        "corrected-t": "Corrected t",
        "mean-of-repeats": "Mean of repeats",
        "dirichlet": "Draws",
        "cluster-bootstrap": "Cluster draws",
    }
)


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield each model's counts and metrics, and its differences from the headline model."""
    models = report.models
    if len(models) < 2:
        return
    yield Paragraph(_describe_pairing(report))
    if all(fits_half_page(model.overall) for model in models) and len(models) <= _MAX_GRIDS:
        yield _build_matrix_figure(report)
    keys = list(dict.fromkeys(test.metric for test in report.comparisons))
    yield _build_metric_table(report, keys)
    tests_by_rival: dict[str, list[Comparison]] = {}
    for test in report.comparisons:
        if test.a == models[0].name:
            tests_by_rival.setdefault(test.b, []).append(test)
    if len(models) <= _MAX_MODEL_COLUMNS:
        yield from (_build_pair_table(report, tests) for tests in tests_by_rival.values())
    elif tests_by_rival:
        yield _build_difference_table(report, keys, tests_by_rival)


def _build_matrix_figure(report: Report) -> Figure:
    """Return every model's matrix, with the thresholds in the caption if they differ."""
    models, caption = report.models, f"Each model’s counts.{format_weighting_note(report)}"
    rules = [
        "own predictions"
        if model.point.source == "predictions"
        else f"threshold {model.point.shown}"
        for model in models
    ]
    if len(set(rules)) > 1:
        for model, rule in zip(models, rules, strict=True):
            caption += f" {model.name}: {rule}."
    grids = [
        build_matrix_grid(report, model.overall, "counts", model.name, narrow=True)
        for model in models
    ]
    return Figure(caption, grids)


def _describe_pairing(report: Report) -> str:
    """Return sentences on whether the tests are paired, and on any adjustment of p-values."""
    paired_tests = [test for test in report.comparisons if test.paired]
    if not paired_tests:
        text = (
            "Nothing shows that the models answered the same cases, so they are compared as"
            " separate samples, which finds fewer differences than pairing would."
        )
    elif len(paired_tests) < len(report.comparisons):
        text = (
            "Models that answered the same cases are compared case by case, and the others as"
            " separate samples."
        )
    elif len({test.n for test in paired_tests} | {model.overall.n for model in report.models}) > 1:
        text = "Each pair of models is compared case by case, on only the cases that both answered."
    else:
        text = (
            f"The models answered the same {report.terms.format_case_count(report.headline.n)}, so"
            " they are compared case by case."
        )
    if any(test.method.endswith("corrected-t") for test in report.comparisons):
        if len(paired_tests) == len(report.comparisons):
            text = "The models answered the same folds, so they are compared fold by fold."
        text += (
            " A difference is the mean over folds, so it need not equal the gap between the two"
            " pooled values."
        )
    if any(test.unlike_thresholds for test in report.comparisons):
        text += " Models whose thresholds were set in different ways are not ranked at them."
    if len(report.models) > 2:
        text += (
            " The p-values are Holm-adjusted over all pairs of models, and report.json has every"
            " pair."
        )
    return text


def _format_winner(report: Report, key: str) -> str:
    """Return the significant winner on metric `key`, or else which model has the best value."""
    if winner := derived.find_winner(report, key):
        return f"{winner} wins"
    if any(test.unlike_thresholds for test in report.comparisons if test.metric == key):
        return "Not ranked"
    leaders = report.find_leaders(key)
    if len(leaders) == 1:
        return f"None; {leaders[0]} leads"
    return "None; tied" if leaders else "None"


def _build_metric_table(report: Report, keys: Sequence[str]) -> Table:
    """Return metrics `keys` with their winners: a column per model, or a row if there are many."""
    caption = (
        f"Each criterion with its {format_confidence_level(report)} interval. A model wins only if"
        " it beats every other by more than chance."
    )
    names = [model.name for model in report.models]
    model_cells = [build_metric_cells(model.overall, keys, compact=True) for model in report.models]
    winners = [_format_winner(report, key) for key in keys]
    if len(names) <= _MAX_MODEL_COLUMNS:
        columns = [list(map(format_metric_name, keys)), *model_cells, winners]
        rows = [Row(cells) for cells in zip(*columns, strict=True)]
        head = ["Criterion", *names, "Winner"]
        return Table(caption, head, rows, text_columns=(len(head) - 1,), style="dense")
    rows = [Row([name, *cells]) for name, cells in zip(names, model_cells, strict=True)]
    rows.append(Row(["Winner", *winners], "total"))
    return Table(caption, ["Model", *map(format_metric_name, keys)], rows, style="dense stacked")


def _build_difference_table(
    report: Report, keys: Sequence[str], tests_by_rival: Mapping[str, Sequence[Comparison]]
) -> Table:
    """Return the headline model's differences on `keys`, with a row for each other model."""
    rows = []
    for rival, tests in tests_by_rival.items():
        cells: dict[str, Cell] = dict.fromkeys(keys, "–")
        for test in tests:
            cell = build_difference_cell(test.difference)
            cells[test.metric] = replace(cell, text=f"{cell.text} *") if test.winner else cell
        rows.append(Row([rival, *cells.values()]))
    return Table(
        f"{report.headline.model} minus each other model, with {format_confidence_level(report)}"
        " intervals. A star marks a difference that exceeds chance, allowing for all the pairs.",
        ["Model", *map(format_metric_name, keys)],
        rows,
        style="dense stacked tight",
    )


def _build_pair_table(report: Report, tests: Sequence[Comparison]) -> Table:
    """Return the `tests` of one pair of models, with a row for each metric."""
    a, b, case_count = tests[0].a, tests[0].b, tests[0].n
    sample = (
        "unpaired" if case_count is None else f"on {report.terms.format_case_count(case_count)}"
    )
    caption = f"{a} minus {b}, {sample}."
    optimistic_models = [
        model.name for model in report.models if model.overall.optimistic and model.name in (a, b)
    ]
    if optimistic_models:
        caption += (
            " The tests take the thresholds as fixed, though that of"
            f" {format_list(optimistic_models)} was chosen on these rows."
        )
    rows = [
        Row(
            [
                format_metric_name(test.metric),
                build_difference_cell(test.difference),
                format_p_value_cell(test.p),
                _TEST_NAMES.get(test.method.removeprefix("unpaired-"), "–"),
                "Not ranked" if test.unlike_thresholds else test.winner or "Neither",
            ]
        )
        for test in tests
    ]
    head = ["Criterion", format_interval_heading(report, "Difference"), "p", "Test", "Better"]
    return Table(caption, head, rows, text_columns=(3, 4))
