"""The Python API: `evaluate`, and the report that it returns."""

import inspect
import io
import json
import os
import textwrap
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, get_args

lazy from matplotlib.figure import Figure

from fourfold.config.options import get_option_keys, get_option_specs
from fourfold.dataset import Dataset
from fourfold.errors import FourfoldError
from fourfold.evaluation import report as computed
from fourfold.evaluation.flat_metrics import flatten_metrics
from fourfold.evaluation.options import ReviewOptions
from fourfold.evaluation.record import serialize_report
from fourfold.inputs.limits import MAX_CLASSES
from fourfold.metrics.intervals import Estimate
from fourfold.output_writer import check_inputs_not_overwritten, write_file_atomically
from fourfold.reports.options import Format, RunOptions
from fourfold.reports.review_file import Review, create_review, evaluate_review
lazy from fourfold.evaluation.findings.finding import Finding
lazy from fourfold.figures.canvas import create_figure
lazy from fourfold.inputs.python_data import read_arrays, read_frame
lazy from fourfold.render import weasyprint_adapter
lazy from fourfold.render.report.brief import render_text
lazy from fourfold.render.report.card import CARD_FILE
lazy from fourfold.render.report.document import compose_document
lazy from fourfold.render.report.estimates import format_estimate
lazy from fourfold.reports import error_table
lazy from fourfold.reports.figure_files import get_named_charts
lazy from fourfold.reports.files import render_review_files

type PathLike = str | os.PathLike[str]

_ARRAY_KEYS = tuple(get_option_keys(ReviewOptions, "column_or_array"))
_NUMBER_OR_ARRAY_KEYS = tuple(get_option_keys(ReviewOptions, "number_or_column"))
_COLUMN_KEYS = tuple(get_option_keys(ReviewOptions, "column"))
_ARRAY_USAGE = "evaluate(y_true, y_pred, scores=...)"


class Metrics(dict[str, Estimate]):
    """Estimates by name, which print as a table."""

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join(
            f"{key:{width}}  {format_estimate(key, estimate)}" for key, estimate in self.items()
        )


class Report:
    """The results of `evaluate`, with methods to save and display them."""

    def __init__(self, report: computed.Report, review: Review, memory_table: Any = None) -> None:
        self._report, self._review, self._sources = report, review, review.input_paths
        self._memory_table = memory_table
        self.labels: tuple[str, ...] = report.labels
        self.positive: str | None = (
            None if report.positive is None else report.labels[report.positive]
        )
        self.metrics: Mapping[str, Estimate] = Metrics(report.headline.metrics)
        self.classes: Mapping[str, Mapping[str, Estimate]] = {
            label: Metrics(result.metrics)
            for label, result in zip(report.labels, report.headline.classes, strict=True)
        }
        self.matrix = report.headline.matrix
        self.threshold: float | None = report.headline.threshold
        self.evaluations: Sequence[computed.Evaluation] = report.evaluations
        self.comparisons: Sequence[computed.Comparison] = report.comparisons
        self.gates: Sequence[computed.Gate] = report.gates
        self.findings: Sequence[Finding] = report.findings
        self.passed: bool = report.passed

    def to_dict(self) -> dict[str, Any]:
        """Return the content of report.json."""
        record: dict[str, Any] = json.loads(serialize_report(self._report))
        return record

    def flatten_metrics(self, *, detailed: bool = False) -> dict[str, float]:
        """Return the headline metrics and their bounds as numbers, for `mlflow.log_metrics`.

        `detailed` adds every other model, split, group and class.
        """
        return flatten_metrics(self._report, detailed=detailed)

    def save(self, path: PathLike, format: str | None = None) -> Path:
        """Write the report to `path`, in `format` or that of its suffix: .pdf, .html, .md or .json.

        The format "card" is a Hugging Face model card. For "figures", `path` is a directory.
        """
        target = Path(path)
        name = format or target.suffix.lower().removeprefix(".")
        if name not in (get_args(Format.__value__) if format else ("pdf", "html", "md", "json")):
            raise FourfoldError(
                f"'{format}' is not a report format."
                if format
                else f"the suffix '{target.suffix}' is not a report format.",
                "End the file name in .pdf, .html, .md or .json, or give format='card' or"
                " format='figures'.",
                str(target),
            )
        files = self._render_files(name)
        outputs = {
            target / Path(file).name if name == "figures" else target.parent / file: content
            for file, content in files.items()
            if "/" in file  # a figure, or an image that the Markdown refers to
        }
        if name != "figures":
            outputs[target] = files[CARD_FILE if name == "card" else f"report.{name}"]
        check_inputs_not_overwritten(Path(), map(str, outputs), self._sources)
        for output_path, content in outputs.items():
            write_file_atomically(output_path, content)
        return target

    def errors(self) -> list[dict[str, Any]]:
        """Return the misclassified rows with all of their columns, most confident first.

        The data are read again, so they must not have changed. `pandas.DataFrame` takes the result.
        """
        return list(map(dict, self._read_errors().rows))

    def save_errors(self, path: PathLike) -> Path:
        """Write `errors()` to `path` as CSV. A file that Fourfold did not write is not replaced."""
        target = Path(path)
        with self._review.origin.locate_errors():
            error_table.check_error_path(target, self._sources)
        error_table.write_error_file(target, self._read_errors().serialize())
        return target

    def _read_errors(self) -> error_table.ErrorTable:
        if self._memory_table is not None:
            return error_table.read_memory_errors(self._report, self._memory_table)
        if not (self._report.sources or self._report.counted):
            raise FourfoldError("a pickled report holds no rows.", "Evaluate the data again.")
        return error_table.read_file_errors(self._review, self._report)[1]

    def __getstate__(self) -> dict[str, Any]:
        """Leave the user's data out of a pickle."""
        return vars(self) | {"_memory_table": None}

    def figures(self) -> dict[str, Figure]:
        """Return the confusion matrix and the report's charts as matplotlib figures, by name."""
        charts = get_named_charts(compose_document(self._report))
        figures = {name: create_figure(chart) for name, chart in charts.items()}
        for figure in figures.values():  # without pyplot, a notebook cannot display a figure
            vars(figure)["_repr_png_"] = partial(_render_png, figure)
        return figures

    def _render_files(self, format: str) -> dict[str, bytes]:
        """Return the files of `format` by name, and issue its notices as warnings."""
        if format == "pdf":
            weasyprint_adapter.load_weasyprint()  # raises if Pango is missing
        rendered = render_review_files(self._review, self._report, [format])
        for notice in rendered.notices:
            warnings.warn(notice.message, stacklevel=3)
        return rendered.files

    def _repr_html_(self) -> str:
        """Return report.html in an iframe, which isolates its styles from the notebook's."""
        page = escape(self._render_files("html")["report.html"].decode())
        title = escape(self._report.title)
        return (
            f'<iframe title="{title}" srcdoc="{page}"'
            ' style="width:100%;height:52rem;border:0"></iframe>'
        )

    def __repr__(self) -> str:
        return render_text(self._report)


def _declare_keywords[Function: Callable[..., Any]](function: Function) -> Function:
    """List each declared option in the signature and docstring of `function`, for help()."""
    specs = get_option_specs(ReviewOptions) | {"errors": get_option_specs(RunOptions)["errors"]}
    signature = inspect.signature(function)
    *named, _var_keyword = signature.parameters.values()
    keywords = [
        inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None) for key in specs
    ]
    vars(function)["__signature__"] = signature.replace(parameters=[*named, *keywords])
    lines = "\n".join(f"{key}: {spec.help}" for key, spec in specs.items())
    function.__doc__ = f"{function.__doc__}\nOptions:\n{textwrap.indent(lines, '    ')}\n"
    return function


@_declare_keywords
def evaluate(
    y_true: Any = None, y_pred: Any = None, *, scores: Any = None, **options: Any
) -> Report:
    """Evaluate a classifier, from arrays, a data frame or a file.

        evaluate(y_true, y_pred)
        evaluate(y_true, scores=model.predict_proba(X), require="recall>=0.8")
        evaluate(frame, truth="label", score=["new", "old"], by="site")
        evaluate("predictions.csv")

    `y_pred`, `scores` and `by` may map names to arrays, for several models or breakdowns.
    Bad input raises FourfoldError.
    """
    values = {
        key: _convert_to_builtin(value) for key, value in options.items() if value is not None
    }
    _reject_unsupported_keywords(values)
    if isinstance(y_pred, str):
        values["prediction"], y_pred = y_pred, None
    if _is_column_names(scores):
        values["score"], scores = scores, None
    if y_pred is not None or scores is not None:
        arrays = {key: options.get(key) for key in _ARRAY_KEYS}
        arrays |= {k: options.get(k) for k in _NUMBER_OR_ARRAY_KEYS if _is_array(values.get(k))}
        return _evaluate_arrays(y_true, y_pred, scores, arrays, values)
    for key in ("truth", "prediction", "score", *_ARRAY_KEYS, *_NUMBER_OR_ARRAY_KEYS):
        if _is_array(values.get(key)):
            raise FourfoldError(
                f"'{key}' takes the name of a column here, but was given an array.",
                f"Add it to the frame as a column, or give only arrays: {_ARRAY_USAGE}.",
            )
    if (files := _get_file_paths(y_true)) is not None:
        return _create_report(create_review(files, values, "api"))
    review = create_review([], values, "api")
    with review.origin.locate_errors():
        dataset = read_frame(y_true, review.options)
    return _create_report(review, dataset)


def _reject_unsupported_keywords(keys: Iterable[str]) -> None:
    """Raise FourfoldError for a key that only other interfaces, or scikit-learn, accept."""
    for key in keys:
        if key in RunOptions.model_fields and key not in (*ReviewOptions.model_fields, "errors"):
            raise FourfoldError(
                f"evaluate has no keyword '{key}'.",
                "Give files as its first argument, and write the result with .save('report.pdf').",
            )
        if key.startswith("y_"):
            raise FourfoldError(f"evaluate has no keyword '{key}'.", f"Write {_ARRAY_USAGE}.")


def _get_file_paths(source: Any) -> list[str] | None:
    """Return the paths in `source`, the first argument of `evaluate`, or None if it is data."""
    if source is None:
        return []
    items = source if isinstance(source, list) else [source]
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        return [os.fspath(item) for item in items]
    return None


def _is_column_names(value: Any) -> bool:
    """Return whether `value` is a string, or a non-empty list or tuple of strings."""
    items = value if isinstance(value, list | tuple) else [value]
    return bool(items) and all(isinstance(item, str) for item in items)


def _is_array(value: Any) -> bool:
    """Return whether `value` is a collection of data, as opposed to column names."""
    if isinstance(value, str) or not isinstance(value, Sized):
        return False
    return not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value)


def _create_column_error(key: str) -> FourfoldError:
    """Return the error for an option `key` that names a column beside array input."""
    return FourfoldError(
        f"'{key}' names a column, but the model's output was given as an array.",
        f"Give a frame and name its columns, or give only arrays: {_ARRAY_USAGE}.",
    )


def _evaluate_arrays(
    y_true: Any, y_pred: Any, scores: Any, arrays: Mapping[str, Any], options: Mapping[str, Any]
) -> Report:
    """Evaluate array input. `arrays` holds those of `options` whose values are arrays too."""
    if column_keys := [key for key in _COLUMN_KEYS if key in options]:
        raise _create_column_error(column_keys[0])
    values = {key: options[key] for key in options if key not in arrays}
    # An array of costs is a column that is named after its keyword.
    review = create_review([], values | {k: k for k in _NUMBER_OR_ARRAY_KEYS if k in arrays}, "api")
    if column_keys := [
        key
        for key in _NUMBER_OR_ARRAY_KEYS
        if key in values and isinstance(getattr(review.options, key), str)
    ]:
        raise _create_column_error(column_keys[0])
    with review.origin.locate_errors():
        dataset = read_arrays(y_true, y_pred, scores, review.options, **arrays)
    return _create_report(review, dataset)


def _render_png(figure: Figure) -> bytes:
    """Return `figure` as a PNG image."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=140)
    return buffer.getvalue()


def _convert_to_builtin(value: Any) -> Any:
    """Convert a path to a string, and a short array, such as a model's `classes_`, to a list."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple) and value and isinstance(value[0], os.PathLike):
        return list(map(_convert_to_builtin, value))
    is_short_array = hasattr(value, "tolist") and getattr(value, "size", 1) <= MAX_CLASSES
    return value.tolist() if is_short_array else value


def _create_report(review: Review, dataset: Dataset | None = None) -> Report:
    """Evaluate `review` on `dataset`, or on its input files, and wrap the result for the API."""
    report = Report(evaluate_review(review, dataset), review, dataset and dataset.memory_table)
    if review.options.errors:
        report.save_errors(review.base / review.options.errors)
    return report
