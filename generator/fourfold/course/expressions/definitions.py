"""Evaluates the entries of `given` and `let`: numbers, text, lists, matrices and score lists."""

import keyword
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fourfold.course.expressions.arguments import require_count, require_defined, require_list
from fourfold.course.expressions.display import describe_type, unwrap_number
from fourfold.course.expressions.interpreter import evaluate_expression
from fourfold.course.expressions.literals import (
    CONSTANTS,
    list_readings,
    parse_number,
    parse_scalar,
)
from fourfold.course.expressions.scope import Scope
from fourfold.course.expressions.values import (
    CELLS,
    DEFAULT_LABELS,
    Matrix,
    Scores,
    check_same_cases,
)
from fourfold.course.model import Axes, ReviewLookup
from fourfold.errors import FourfoldError
from fourfold.formatting import NumberFormat, format_list
from fourfold.metrics.suggestions import suggest_statistic

type Fields = Mapping[str, Any]  # the YAML mapping that describes a matrix or a score list

MAX_CLASSES = 40
MAX_SCORES = 2000
_NEGATIVE_FIRST_LABELS = re.compile(
    r"(?:0|-1) 1|no yes|false true|neg(?:ative)? pos(?:itive)?", re.IGNORECASE
)
_EXERCISE_SETTINGS = ("exam_only", "builds_on", "require", "vary", "ask")
_PREDICTION_AXIS = re.compile(r"\b(?:predict\w*|test|screen\w*|model|classifier)\b", re.IGNORECASE)
_TRUTH_AXIS = re.compile(r"\b(?:reference|gold|truth|true|actual)\b", re.IGNORECASE)
_OPTIONAL_KEYS = ("labels", "title", "data")


def evaluate_definition(
    name: str, source: Any, scope: Scope, reviews: ReviewLookup, is_expression: bool = False
) -> Any:
    """Return the value that the YAML `source` gives the variable `name`.

    A scalar is an expression if `is_expression`, as under `let`, and otherwise a literal.
    """
    if not name.isidentifier() or keyword.iskeyword(name) or name in CONSTANTS:
        fix = "Use letters, digits and _, start with a letter, and avoid words such as 'in'."
        raise FourfoldError(f"'{name}' cannot be a name.", fix)
    is_ask_price = name == "ask" and isinstance(source, str)  # as in bid and ask
    is_switch = name == "solutions" and str(source).lower() in ("false", "no")  # not a count
    if is_switch or (name in _EXERCISE_SETTINGS and not is_ask_price):
        fix = "Put it in the exercise's block, at the left margin."
        raise FourfoldError(f"'{name}' is a setting, but here it would be a mere value.", fix)
    if isinstance(source, dict):
        fields = {key.lower(): value for key, value in source.items()}
        return _build_record(name, fields, scope, reviews)
    if isinstance(source, list) and source and all(isinstance(row, list) for row in source):
        return _build_record(name, {"rows": source}, scope, reviews)
    value = evaluate_yaml_value(source, scope) if is_expression else _parse_literal(source, scope)
    return replace(value, title=name) if isinstance(value, Matrix) and "(" in value.title else value


def evaluate_yaml_value(source: Any, scope: Scope) -> Any:
    """Return the value of `source`: a typed number, an expression, or a list of these."""
    if isinstance(source, list):
        return tuple(evaluate_yaml_value(item, scope) for item in source)
    if not isinstance(source, str):
        raise FourfoldError("expected a number or an expression.", "Quote text that starts with {.")
    number_format = scope.formatter.number_format
    _check_commas(source, number_format)
    number = parse_number(source, number_format)
    return evaluate_expression(source, scope) if number is None else number


def _parse_literal(source: Any, scope: Scope) -> Any:
    """Return `source` as a number, a constant, text, or a list of these."""
    if isinstance(source, list):
        return tuple(_parse_literal(item, scope) for item in source)
    if not isinstance(source, str):
        raise FourfoldError("a list may hold only numbers, text and lists.")
    _check_commas(source, scope.formatter.number_format)
    expression_start = re.match(r"(\w+)(?:\.\w|\[| ?[+*/] ?\w| - \w)", source)
    if expression_start and expression_start[1] in scope.values:
        raise FourfoldError(f"'{source}' would be taken as text.", "Move it under 'let'.")
    return parse_scalar(source, scope.formatter.number_format)


def _check_commas(text: str, number_format: NumberFormat) -> None:
    """Raise if `text` has a foreign decimal comma, or is a digit group that YAML split off."""
    if "," in text and re.fullmatch(r"-?\d+,\d+", text) and not list_readings(text, number_format):
        raise FourfoldError(f"write '{text}' with a decimal point.")
    if text[:1] == "0" and text.isdigit() and len(text) == 3:
        raise FourfoldError(f"'{text}' looks like the end of a number.", "Leave its comma out.")


def _build_record(
    name: str, fields: Fields, scope: Scope, reviews: ReviewLookup
) -> Matrix | Scores:
    """Return the matrix or score list that `fields` describes; its keys decide which."""
    builders: dict[tuple[str, ...], Callable[[], Matrix | Scores]] = {
        ("review",): lambda: _build_matrix_from_review(fields, reviews),
        ("rows",): lambda: _build_matrix_from_rows(fields, scope),
        CELLS: lambda: _build_matrix_from_cells(fields, scope),
        ("positives", "negatives"): lambda: _build_scores(fields, scope),
    }
    required_keys = next((keys for keys in builders if any(key in fields for key in keys)), None)
    if required_keys is None:
        raise FourfoldError(
            f"'{name}' is neither a matrix nor a list of scores.",
            "Give tp, fn, fp and tn; or rows; or review; or the scores of positives and negatives.",
        )
    positive_key = ("positive",) if len(required_keys) == 1 else ()
    axis_keys = () if "positives" in required_keys else ("axes", "column_labels")
    check_keys(name, fields, (*required_keys, *_OPTIONAL_KEYS, *positive_key, *axis_keys))
    if missing_keys := [key for key in required_keys if key not in fields]:
        fix = f"It needs {format_list(required_keys)}."
        raise FourfoldError(f"'{name}' lacks {format_list(missing_keys)}.", fix)
    record = builders[required_keys]()
    record = replace(record, title=_get_text(fields, "title", name), data=_get_text(fields, "data"))
    if isinstance(record, Matrix) and fields.keys() & axis_keys:
        record = replace(record, axes=_parse_axes(fields, record))
    # Records that name the same data must agree, whether or not they are ever compared.
    for other_name, other in scope.values.items() if record.data else ():
        if other_name != name and isinstance(other, Matrix | Scores):
            check_same_cases((other, record))
    return record


def check_keys(name: str, keys: Iterable[str], allowed_keys: Sequence[str]) -> None:
    """Raise if any of the `keys` of the value `name` is not among `allowed_keys`."""
    for key in keys:
        if key not in allowed_keys:
            default_fix = f"The keys here are: {', '.join(allowed_keys)}."
            fix = suggest_statistic(key, allowed_keys) or default_fix
            raise FourfoldError(f"'{name}' cannot have the key '{key}'.", fix)


def _get_text(fields: Fields, key: str, default: str = "") -> str:
    text = fields.get(key, default)
    if not isinstance(text, str):
        raise FourfoldError(f"'{key}' must be a word or a phrase.")
    return text


def _parse_axes(fields: Fields, matrix: Matrix) -> Axes:
    """Return the axes that `fields` names. Raises if metrics would take the rows for the truth."""
    if "axes" not in fields:
        fix = "Name the rows and the columns, as in axes: [Exposure, Outcome]."
        raise FourfoldError("'column_labels' needs 'axes'.", fix)
    rows, columns = _get_labels(fields, ("rows", "columns"), "axes")
    is_prediction = _PREDICTION_AXIS.search(rows) and not _TRUTH_AXIS.search(rows)
    if matrix.positive is not None and is_prediction:
        raise FourfoldError(
            f"the rows are named '{rows}', but metrics take the rows for the actual classes.",
            "Put the true condition first in 'axes', and in the rows.",
        )
    if "column_labels" not in fields:
        return Axes(rows, columns)
    if "review" in fields:
        raise FourfoldError("a review's columns have the labels of its rows.", "Use 'labels'.")
    return Axes(rows, columns, _get_labels(fields, matrix.labels, "column_labels"))


def _get_labels(fields: Fields, default: tuple[str, ...], key: str = "labels") -> tuple[str, ...]:
    """Return the field `key`, which must have as many distinct names as `default`."""
    labels = fields.get(key, list(default))
    is_text_list = isinstance(labels, list) and all(isinstance(label, str) for label in labels)
    if not is_text_list or not len(set(labels)) == len(labels) == len(default):
        raise FourfoldError(f"'{key}' must be a list of {len(default)} different names.")
    return tuple(labels)


def _get_positive_first_labels(fields: Fields, default: tuple[str, ...]) -> tuple[str, ...]:
    """Return the two labels. Raises if they are a known pair in negative-first order."""
    labels = _get_labels(fields, default)
    if _NEGATIVE_FIRST_LABELS.fullmatch(" ".join(labels)):
        fix = f"The positive class goes first: write [{labels[1]}, {labels[0]}]."
        raise FourfoldError(f"these labels would make '{labels[0]}' the positive class.", fix)
    return labels


def _apply_positive_field(matrix: Matrix, fields: Fields) -> Matrix:
    """Return `matrix` with the positive class that `fields` names, if it names one."""
    if "positive" not in fields:
        return matrix
    if len(matrix.labels) != 2:
        fix = f"Take one class against the rest with m['{matrix.labels[0]}']."
        raise FourfoldError("only a matrix of two classes has a positive class.", fix)
    return replace(matrix, positive=matrix.get_class_index(_get_text(fields, "positive")))


def _build_matrix_from_cells(fields: Fields, scope: Scope) -> Matrix:
    cells = [require_count(evaluate_yaml_value(fields[key], scope), key, scope) for key in CELLS]
    return Matrix.from_cells(cells, _get_positive_first_labels(fields, DEFAULT_LABELS))


def _build_matrix_from_rows(fields: Fields, scope: Scope) -> Matrix:
    rows = [require_list(row) for row in require_list(evaluate_yaml_value(fields["rows"], scope))]
    if not 2 <= len(rows) <= MAX_CLASSES or any(len(row) != len(rows) for row in rows):
        fix = "Give each row one count per class, with no commas inside a number."
        raise FourfoldError(f"a matrix must be square, with 2 to {MAX_CLASSES} rows.", fix)
    counts = tuple(tuple(require_count(count, "a count", scope) for count in row) for row in rows)
    labels = _get_labels(fields, tuple(str(index) for index in range(len(rows))))
    return _apply_positive_field(Matrix(counts, labels, None, "rows"), fields)


def _build_matrix_from_review(fields: Fields, reviews: ReviewLookup) -> Matrix:
    name = _get_text(fields, "review")
    review = reviews(name)
    if not 2 <= len(review.labels) <= MAX_CLASSES:
        raise FourfoldError(f"an exercise takes a review of 2 to {MAX_CLASSES} classes.")
    is_binary = review.positive is not None and len(review.labels) == 2
    positive = review.labels.index(str(review.positive)) if is_binary else None
    matrix = _apply_positive_field(Matrix(review.counts, review.labels, positive, name), fields)
    if "labels" not in fields:
        return matrix
    get_labels = _get_labels if matrix.positive is None else _get_positive_first_labels
    labels = get_labels(fields, review.labels)
    return replace(matrix, labels=labels[::-1] if matrix.positive == 1 else labels)


def _build_scores(fields: Fields, scope: Scope) -> Scores:
    score_lists = []
    for key in ("positives", "negatives"):
        scores = unwrap_number(evaluate_yaml_value(fields[key], scope))
        is_list = isinstance(scores, tuple)
        if not is_list or not 0 < len(scores) <= MAX_SCORES:
            actual = f"a list of {len(scores):,}" if is_list else describe_type(scores)
            raise FourfoldError(f"'{key}' must list 1 to {MAX_SCORES:,} scores, but is {actual}.")
        score_lists.append(tuple(sorted(map(require_defined, scores), reverse=True)))
    positives, negatives = score_lists
    return Scores(positives, negatives, _get_positive_first_labels(fields, DEFAULT_LABELS))
