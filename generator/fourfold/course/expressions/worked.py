"""Formulas, worked steps and the glossary, all built from the metric definitions."""

from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from unicodedata import normalize

from fourfold.course.expressions.arguments import require_type
from fourfold.course.expressions.display import (
    MarkdownBlock,
    ValueFormatter,
    describe_value,
    escape_tex_text,
    format_number_as_tex,
    get_displayed_value,
)
from fourfold.course.expressions.metric_text import get_cell_symbols, translate_reason
from fourfold.course.expressions.scope import Scope
from fourfold.course.expressions.values import (
    AVERAGE_KEYS,
    EXPECTED_AGREEMENT,
    MULTICLASS_AVERAGES,
    ODDS_RATIO,
    TALLIES,
    Matrix,
    Measure,
    Number,
    Scores,
    find_spelled_name,
    resolve_metric_key,
)
from fourfold.errors import FourfoldError
from fourfold.formatting import capitalize_first
from fourfold.markup.syntax import escape_markdown
from fourfold.metrics.definitions import COST, COUNT_METRICS, METRICS, CountMetric
from fourfold.metrics.formula import Term
from fourfold.metrics.suggestions import suggest_statistic
from fourfold.translation import escape_message, get_catalog, gettext, join_alternatives
from fourfold.translation.catalog import Catalog
lazy from fourfold.metrics.multiclass import get_averaged_class_mask

_TO_FORMAT_STRING = str.maketrans({"{": "{{", "}": "}}", "<": "{", ">": "}"})


def _format_fraction(numerator: object, denominator: object) -> str:
    return rf"\frac{{{numerator}}}{{{denominator}}}"


def build_worked_steps(scope: Scope, metric: object, name: object = None) -> MarkdownBlock:
    """Return the formula, substitution, fraction and decimal of `metric`, titled `name`."""
    measure, formatter = require_type(Measure, metric), scope.formatter
    title = capitalize_first(measure.spelled_name) if name is None else formatter.to_text(name)
    lines = []
    if measure.key == "kappa" and isinstance(matrix := measure.source, Matrix):
        for key, symbol in (("observed_agreement", "p_o"), (EXPECTED_AGREEMENT, "p_e")):
            agreement = matrix.get_measure(key)
            label = formatter.to_tex(capitalize_first(agreement.spelled_name))
            lines.append(_format_worked_line(agreement, rf"{label}\; {symbol}", formatter))
    lines.append(_format_worked_line(measure, formatter.to_tex(title), formatter))
    return MarkdownBlock("\n\n".join(lines), worked_measure=measure)


def _format_worked_line(measure: Measure, title_tex: str, formatter: ValueFormatter) -> str:
    """Return the Markdown of the steps of `measure`, after `title_tex`."""
    steps = [f"= {step}" for step in dict.fromkeys(_iterate_steps(measure, formatter))]
    if measure.value is None:
        formatter.printed_numbers.append(None)
    else:
        relation = "=" if get_displayed_value(measure) == measure.value else r"\approx"
        # The result stays on the line of the last step.
        steps[-1:] = [" ".join([*steps[-1:], relation, formatter.to_tex(measure)])]
    first_step, *later_steps = steps or ["= ?"]
    # Each step is a formula of its own, so that a long line can break on a narrow screen.
    formulas = [f"{title_tex} {first_step}", *(f"{{}}{step}" for step in later_steps)]
    line = " ".join(rf"$\displaystyle {formula}$" for formula in formulas)
    if reason := measure.undefined_reason:
        message = gettext("{formula} is undefined: {reason}.")
        return escape_message(
            message, escape_markdown, formula=line, reason=escape_markdown(reason)
        )
    return line


def _iterate_steps(measure: Measure, formatter: ValueFormatter) -> Iterator[str]:
    """Yield the TeX of each step from the definition of `measure` to its fraction."""
    source, key, to_tex = measure.source, measure.key, formatter.to_tex
    if isinstance(source, Scores):
        ties = rf" + \frac{{1}}{{2}} \times {to_tex(source.tie_count)}" if source.tie_count else ""
        tie_words = to_tex(" + " + gettext("half the ties")) if ties else ""
        yield _format_fraction(
            to_tex(gettext("pairs in the right order")) + tie_words, to_tex(gettext("all pairs"))
        )
        pairs = r" \times ".join(map(to_tex, source.supports))
        yield _format_fraction(to_tex(source.win_count) + ties, pairs)
    elif key == "kappa":
        yield _format_fraction("p_o - p_e", "1 - p_e")
        if source.total:
            observed = _format_fraction(to_tex(source.correct_count), to_tex(source.total))
            expected = _format_exact(source.get_value(EXPECTED_AGREEMENT) or 0, formatter)
            yield _format_fraction(f"{observed} - {expected}", f"1 - {expected}")
    elif key == EXPECTED_AGREEMENT:
        margins = zip(source.supports, source.column_totals, strict=True)
        products = (rf"{to_tex(row)} \times {to_tex(column)}" for row, column in margins)
        yield _format_fraction(" + ".join(products), f"{{{to_tex(source.total)}}}^2")
    elif measure.spelling.lower() == "observed_agreement":
        diagonal = (to_tex(row[index]) for index, row in enumerate(source.counts))
        yield _format_fraction(" + ".join(diagonal), to_tex(source.total))
    elif key == ODDS_RATIO and source.positive is None:
        (a, b), (c, d) = (map(to_tex, row) for row in source.counts)
        yield _format_fraction(r"a \times d", r"b \times c")
        yield _format_fraction(rf"{a} \times {d}", rf"{b} \times {c}")
    elif key == "cost":
        prices = {"c_FN": measure.prices[0], "c_FP": measure.prices[1]}
        yield _format_term(COST, get_catalog())
        yield _substitute_numbers(COST, source.symbols | prices, formatter)
    elif key in AVERAGE_KEYS or (source.positive is None and key in MULTICLASS_AVERAGES):
        kind, averaged_key = MULTICLASS_AVERAGES[key]
        yield _format_average(source, kind, averaged_key, formatter)
    elif source.positive is not None:
        term = TALLIES[key].term if key in TALLIES else COUNT_METRICS[key].formula
        if term.operands:
            yield _format_term(term, get_catalog())
            yield _substitute_numbers(term, source.symbols, formatter)
    if ratio := measure.ratio:
        yield _format_fraction(*map(to_tex, ratio))
    elif key != "cost" and (value := measure.value) and 1 < value.denominator < 10_000:
        yield _format_exact(value, formatter)


def _format_exact(value: Number, formatter: ValueFormatter) -> str:
    """Return `value` in lowest terms. It is not logged as printed, as its form depends on it."""
    parts = map(format_number_as_tex, value.as_integer_ratio())
    return _format_fraction(*map(formatter.localize_tex, parts))


@lru_cache(maxsize=256)
def _format_term(term: Term, catalog: Catalog) -> str:
    """Return the TeX of `term`, with the cells' symbols of `catalog`, which must be active."""
    symbols = {k: rf"\mathrm{{{escape_tex_text(text)}}}" for k, text in get_cell_symbols().items()}
    return term.to_tex(symbols | {f"c_{key}": f"c_{{{tex}}}" for key, tex in symbols.items()})


@cache
def _compile_substitution(term: Term, symbols: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """Return the TeX of `term` as a format string, and those of `symbols` that are its fields."""
    tex = term.to_tex({symbol: f"<{symbol}>" for symbol in symbols})
    fields = tuple(symbol for symbol in symbols if f"<{symbol}>" in tex)
    return tex.translate(_TO_FORMAT_STRING), fields


def _substitute_numbers(
    term: Term, numbers: Mapping[str, Number], formatter: ValueFormatter
) -> str:
    """Return the TeX of `term` with `numbers` in place of its symbols."""
    template, fields = _compile_substitution(term, tuple(numbers))
    return template.format_map({field: formatter.to_tex(numbers[field]) for field in fields})


def _format_average(matrix: Matrix, kind: str, key: str, formatter: ValueFormatter) -> str:
    """Return the TeX of the `kind` average of the metric `key`, with each class's counts."""
    to_tex = formatter.to_tex
    ratios = [one_vs_rest.get_ratio(key) or (0, 0) for one_vs_rest in matrix.classes]
    if kind == "micro":
        sums = (" + ".join(map(to_tex, counts)) for counts in zip(*ratios, strict=True))
        return _format_fraction(*sums)
    mask = get_averaged_class_mask(key, matrix.class_cells)
    terms = [
        (rf"{to_tex(support)} \times " if kind == "weighted" else "")
        + (_format_fraction(*map(to_tex, ratio)) if ratio[1] else "0")
        for ratio, support, is_included in zip(ratios, matrix.supports, mask, strict=True)
        if is_included
    ]
    divisor = matrix.total if kind == "weighted" else len(terms)
    return rf"{_format_fraction(1, to_tex(divisor))} \left({' + '.join(terms)}\right)"


def build_formula(name: object) -> MarkdownBlock:
    """Return the displayed formula of the metric `name`."""
    metric_name = describe_value(name)
    metric = METRICS.get(resolve_metric_key(metric_name.replace(" ", "_")))
    if metric is None or not (isinstance(metric, CountMetric) or metric.key == "cost"):
        keys = [*COUNT_METRICS, "cost"]
        fix = suggest_statistic(metric_name, keys) or f"There is one for {', '.join(keys)}."
        raise FourfoldError(f"there is no formula for '{metric_name}'.", fix)
    tex = _format_term(metric.formula if isinstance(metric, CountMetric) else COST, get_catalog())
    title = capitalize_first(find_spelled_name(metric_name) or gettext(metric.name))
    return MarkdownBlock(f"$$\n{ValueFormatter().to_tex(title)} = {tex}\n$$")


def build_glossary() -> MarkdownBlock:
    """Return a section for every metric, in the alphabetical order of the translated names."""
    paragraphs = []
    for metric in sorted(METRICS.values(), key=lambda metric: _get_sort_key(gettext(metric.name))):
        name, facts = gettext(metric.name), [gettext(metric.meaning)]
        # Two English names may have one translation.
        if aliases := [a for a in dict.fromkeys(map(gettext, metric.aliases)) if a != name]:
            facts.append(gettext("Also called {names}.", names=join_alternatives(aliases)))
        if metric.better == "higher":
            facts.append(gettext("Higher is better."))
        elif metric.better == "lower":
            facts.append(gettext("Lower is better."))
        heading = f"### {escape_markdown(capitalize_first(name))}"
        paragraphs += [heading, escape_markdown(" ".join(facts))]
        if isinstance(metric, CountMetric):
            reasons = join_alternatives([*map(translate_reason, metric.preconditions)])
            note = gettext("Undefined when {reasons}.", reasons=reasons)
            paragraphs += [build_formula(metric.key).markdown, escape_markdown(note)]
    return MarkdownBlock("\n\n".join(paragraphs))


def _get_sort_key(name: str) -> str:
    """Return a key by which an accented letter sorts with its base letter."""
    return normalize("NFD", name.casefold())
