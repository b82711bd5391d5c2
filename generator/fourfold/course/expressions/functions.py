"""The table of functions that an expression can call.

Parameter names are part of the language: authors pass them as keywords.
"""

import inspect
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from fourfold.course.expressions import arithmetic, distributions, figures, filters, tables, worked
from fourfold.course.expressions.arguments import (
    require_count,
    require_defined,
    require_list,
    require_type,
    require_whole_number,
)
from fourfold.course.expressions.arithmetic import (
    wrap_aggregate,
    wrap_exact_function,
    wrap_extremum,
    wrap_float_function,
    wrap_trigonometric,
)
from fourfold.course.expressions.display import unwrap_number
from fourfold.course.expressions.scope import Scope
from fourfold.course.expressions.values import DEFAULT_LABELS, Matrix, Scores, UnsuitableValuesError
from fourfold.errors import FourfoldError, suggest_closest
from fourfold.formatting import capitalize_first
from fourfold.metrics.definitions import find_metric
from fourfold.metrics.suggestions import suggest_statistic

MAX_RANGE_LENGTH = 1000
# The names that R, SciPy, spreadsheets and textbooks have for the same function.
_FUNCTION_SYNONYMS = frozendict(
    mean="average avg",
    variance="var",
    sd="std stdev stddev standard_deviation",
    product="prod",
    factorial="fact",
    comb="choose binom combin",
    length="len",
    sorted="sort",
    ceil="ceiling",
    capitalise="capitalize",
    normal_cdf="pnorm norm_cdf normcdf",
    normal_quantile="qnorm norm_ppf normal_ppf norminv",
    t_cdf="pt",
    t_quantile="qt t_ppf",
    chi2_cdf="pchisq chisq_cdf chi_squared_cdf chi_square_cdf",
    chi2_quantile="qchisq chi2_ppf chisq_quantile chi_squared_quantile chi_square_quantile",
    f_cdf="pf",
    f_quantile="qf f_ppf",
    binomial_pmf="dbinom binom_pmf",
    binomial_cdf="pbinom binom_cdf",
    binomial_quantile="qbinom binom_ppf binom_quantile",
)


def _create_range(*bounds: object) -> tuple[int, ...]:
    numbers = range(*(require_whole_number(bound, "a bound of range") for bound in bounds))
    if len(numbers) > MAX_RANGE_LENGTH:
        cause = f"a range may hold at most {MAX_RANGE_LENGTH:,} numbers."
        raise FourfoldError(cause, "Shorten it.")
    return tuple(numbers)


def _count_combinations(n: object, k: object) -> int:
    return math.comb(require_whole_number(n, "n", MAX_RANGE_LENGTH), require_whole_number(k, "k"))


def _compute_factorial(n: object) -> int:
    return math.factorial(require_whole_number(n, "n", MAX_RANGE_LENGTH))


def _zip_lists(*lists: object) -> tuple[tuple[Any, ...], ...]:
    lengths = [len(require_list(items)) for items in lists]
    if len(set(lengths)) > 1:
        cause = f"zip(…) needs lists of one length, not {' and '.join(map(str, lengths))}."
        raise UnsuitableValuesError(cause)
    return tuple(zip(*map(require_list, lists), strict=True))


def _create_matrix(
    scope: Scope, tp: object, fn: object, fp: object, tn: object, like: object = None
) -> Matrix:
    """Return a two-class matrix, with the labels, axes and data set of `like` if it is given."""
    cells = [require_count(count, "a count", scope) for count in (tp, fn, fp, tn)]
    if not isinstance(like, Matrix):
        return Matrix.from_cells(cells, DEFAULT_LABELS, "matrix(…)")
    positive = like.cell_positions["tp"][0]
    labels = like.labels[positive], like.labels[1 - positive]
    axes = like.axes
    if axes and positive:
        axes = axes._replace(column_labels=axes.column_labels[::-1])
    return replace(Matrix.from_cells(cells, labels, "matrix(…)", like.data), axes=axes)


def _apply_threshold(scope: Scope, scores: object, threshold: object) -> Matrix:
    """Return the matrix of `scores` at `threshold`, titled with the threshold."""
    source, number = require_type(Scores, scores), require_defined(threshold)
    title = scope.formatter.number_format.localize(f"t = {float(number):g}")
    matrix = source.apply_threshold(number, title)
    return scope.adjust_thresholded(source, matrix) if scope.adjust_thresholded else matrix


# These receive the scope before the author's arguments.
_SCOPED_FUNCTIONS: frozendict[str, Callable[..., Any]] = frozendict(
    listed=filters.format_as_list,
    counted=filters.format_with_noun,
    lower=lambda scope, text: scope.formatter.to_text(text).lower(),
    capitalise=lambda scope, text: capitalize_first(scope.formatter.to_text(text)),
    matrix=_create_matrix,
    at=_apply_threshold,
    grid=figures.build_grid,
    roc=figures.build_roc_figure,
    explorer=figures.build_explorer,
    compare=tables.build_comparison_table,
    per_class=tables.build_class_table,
    ranking=tables.build_score_table,
    worked=worked.build_worked_steps,
)
_PURE_FUNCTIONS: frozendict[str, Callable[..., Any]] = frozendict(
    abs=wrap_exact_function(abs),
    floor=wrap_exact_function(math.floor),
    ceil=wrap_exact_function(math.ceil),
    sqrt=wrap_float_function(math.sqrt),
    exp=wrap_float_function(math.exp),
    ln=wrap_float_function(lambda value: math.log(value)),  # without math.log's second parameter
    log2=wrap_float_function(math.log2),
    log10=wrap_float_function(math.log10),
    sin=wrap_trigonometric(math.sin),
    cos=wrap_trigonometric(math.cos),
    tan=wrap_trigonometric(math.tan),
    comb=_count_combinations,
    sum=wrap_aggregate(sum),
    mean=wrap_aggregate(arithmetic.compute_mean),
    median=wrap_aggregate(arithmetic.compute_median),
    variance=arithmetic.compute_variance,
    sd=arithmetic.compute_standard_deviation,
    product=wrap_aggregate(arithmetic.compute_product),
    factorial=_compute_factorial,
    zip=_zip_lists,
    normal_cdf=distributions.compute_normal_cdf,
    normal_quantile=distributions.compute_normal_quantile,
    t_cdf=distributions.compute_t_cdf,
    t_quantile=distributions.compute_t_quantile,
    chi2_cdf=distributions.compute_chi2_cdf,
    chi2_quantile=distributions.compute_chi2_quantile,
    f_cdf=distributions.compute_f_cdf,
    f_quantile=distributions.compute_f_quantile,
    binomial_cdf=distributions.compute_binomial_cdf,
    binomial_quantile=distributions.compute_binomial_quantile,
    binomial_pmf=distributions.compute_binomial_pmf,
    entropy=wrap_aggregate(arithmetic.compute_entropy),
    min=wrap_extremum(min),
    max=wrap_extremum(max),
    sorted=wrap_aggregate(lambda numbers: tuple(sorted(numbers))),
    all=lambda items: all(map(unwrap_number, require_list(items))),
    any=lambda items: any(map(unwrap_number, require_list(items))),
    length=lambda items: len(require_list(items)),
    range=_create_range,
    round=filters.round_number,
    percent=filters.format_as_percent,
    fraction=filters.format_as_fraction,
    equals=filters.format_with_relation,
    signed=filters.format_with_sign,
    plain=filters.format_without_grouping,
    cost=arithmetic.compute_cost,
    iso_cost_slope=arithmetic.compute_iso_cost_slope,
    formula=worked.build_formula,
    glossary=worked.build_glossary,
)
FUNCTIONS = _PURE_FUNCTIONS | _SCOPED_FUNCTIONS


def call_function(name: str, arguments: list[Any], options: dict[str, Any], scope: Scope) -> Any:
    """Return the result of the function `name`. A bad call raises an error that says why."""
    if name not in FUNCTIONS:
        synonyms = {
            word: key for key, words in _FUNCTION_SYNONYMS.items() for word in words.split()
        }
        fix = suggest_statistic(synonyms.get(name.lower(), name), FUNCTIONS)
        fix = fix or f"The functions are {', '.join(FUNCTIONS)}."
        if find_metric(name):
            fix = f"A metric takes no brackets: write m.{name}."
        elif name == "log":
            fix = "Name the base: ln, log2 or log10."
        elif name == "format":
            fix = "Choose the format with x | round(2), x | percent or x | fraction."
        raise FourfoldError(f"unknown function '{name}'.", fix)
    function = partial(FUNCTIONS[name], scope) if name in _SCOPED_FUNCTIONS else FUNCTIONS[name]
    try:
        return function(*arguments, **options)
    except FourfoldError:
        raise
    except TypeError, ValueError, OverflowError:
        parameters = inspect.signature(function).parameters
        unknown = next((option for option in options if option not in parameters), None)
        cause = f"has no option '{unknown}'" if unknown else "cannot take these values"
        fix = suggest_closest(unknown or "", parameters) or f"It takes: {', '.join(parameters)}."
        raise FourfoldError(f"{name}(…) {cause}.", fix) from None
