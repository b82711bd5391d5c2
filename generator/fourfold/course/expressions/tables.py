"""The functions that build a Markdown table."""

from collections.abc import Iterable, Sequence

from fourfold.course.expressions.arguments import require_prices, require_type, wrap_in_list
from fourfold.course.expressions.arithmetic import compute_cost
from fourfold.course.expressions.display import MarkdownBlock, describe_value, format_number
from fourfold.course.expressions.filters import round_number
from fourfold.course.expressions.scope import Scope
from fourfold.course.expressions.values import Matrix, Scores, check_same_cases, translate_labels
from fourfold.errors import FourfoldError
from fourfold.formatting import capitalize_first
from fourfold.translation import gettext

_DEFAULT_BINARY_METRICS = ("accuracy", "precision", "recall", "specificity", "f1")
_DEFAULT_MULTICLASS_METRICS = ("accuracy", "macro_precision", "macro_recall", "macro_f1")


def _build_table(
    scope: Scope,
    header: Sequence[object],
    rows: Iterable[Sequence[object]],
    value_alignment: str = "--:",
) -> MarkdownBlock:
    """Return a table whose columns after the first have `value_alignment`."""
    lines = [[scope.formatter.format(cell, "markdown") for cell in row] for row in (header, *rows)]
    lines.insert(1, [":--", *[value_alignment] * (len(header) - 1)])
    return MarkdownBlock("\n".join(f"| {' | '.join(line)} |" for line in lines))


def build_comparison_table(
    scope: Scope, *matrices: object, metrics: object = None, costs: object = None
) -> MarkdownBlock:
    """Return a table with a column for each of `matrices` and a row for each of `metrics`."""
    sources = [require_type(Matrix, matrix) for matrix in matrices]
    if not sources:
        raise FourfoldError("compare(…) needs the matrices to compare.")
    check_same_cases(sources)
    if metrics is None:
        is_binary = sources[0].positive is not None
        metrics = _DEFAULT_BINARY_METRICS if is_binary else _DEFAULT_MULTICLASS_METRICS
    names = map(describe_value, wrap_in_list(metrics))
    rows = [[source.get_measure(name) for source in sources] for name in names]
    if costs is not None:
        rows.append([compute_cost(source, *require_prices(costs)) for source in sources])
    header = [gettext("Measure"), *(source.title for source in sources)]
    return _build_table(scope, header, ([capitalize_first(row[0].name), *row] for row in rows))


def build_class_table(
    scope: Scope, matrix: object, metrics: object = ("precision", "recall", "f1")
) -> MarkdownBlock:
    """Return a table of `metrics` and support, with a row for each class of `matrix`."""
    source = require_type(Matrix, matrix)
    classes = source.classes
    names = [describe_value(name) for name in wrap_in_list(metrics)]
    titles = [capitalize_first(classes[0].get_measure(name).name) for name in names]
    rows = (
        [label, *map(one_vs_rest.get_measure, names), one_vs_rest.supports[0]]
        for label, one_vs_rest in zip(translate_labels(source.labels), classes, strict=True)
    )
    return _build_table(scope, [gettext("Class"), *titles, gettext("Support")], rows)


def build_score_table(scope: Scope, scores: object) -> MarkdownBlock:
    """Return a table of each class's `scores` in descending order, all to the same decimals."""
    source = require_type(Scores, scores)
    places = max(len(format_number(score).partition(".")[2]) for score in source.thresholds)
    rows = (
        [label, tuple(round_number(score, places) for score in sorted(values, reverse=True))]
        for label, values in zip(
            translate_labels(source.labels), (source.positives, source.negatives), strict=True
        )
    )
    return _build_table(
        scope, [gettext("Actual class"), gettext("Scores")], rows, value_alignment=":--"
    )
