"""The names, meanings and symbols of the metric definitions, in the active language."""

from collections.abc import Iterator

from fourfold.metrics.definitions import COUNT_METRICS, METRICS, Precondition
from fourfold.translation import gettext

CELL_SYMBOLS = ("TP", "FN", "FP", "TN")


def iterate_metric_messages() -> Iterator[str]:
    """Yield the messages that the definitions hold, for extraction."""
    yield from CELL_SYMBOLS
    for metric in METRICS.values():
        yield from (metric.name, *metric.aliases, metric.meaning)
    for metric in COUNT_METRICS.values():
        for precondition in metric.preconditions:
            yield from (_get_reason_message(precondition, has_label) for has_label in (False, True))


def translate_reason(precondition: Precondition, positive_label: str | None = None) -> str:
    """Return the clause that says `precondition` is unmet, for a positive class with this label."""
    message = _get_reason_message(precondition, has_label=positive_label is not None)
    return gettext(message, label=positive_label)


def _get_reason_message(precondition: Precondition, has_label: bool) -> str:
    return precondition.format_reason("cases", "‘{label}’" if has_label else "positive")


def get_cell_symbols() -> dict[str, str]:
    """Return the translation of each of `CELL_SYMBOLS`."""
    return {symbol: gettext(symbol) for symbol in CELL_SYMBOLS}
