"""Rules for the columns that hold a model's scores."""

import numpy as np

from fourfold.inputs import aliases
from fourfold.inputs.class_names import get_column_positions
from fourfold.inputs.columns import ColumnNames
from fourfold.inputs.named_columns import find_column
from fourfold.inputs.rules.agreement import MAX_RATING
from fourfold.inputs.rules.candidates import Candidate
from fourfold.inputs.rules.outputs import PER_CLASS, PLAIN, SUGGESTED, WEAK, OutputTable
from fourfold.inputs.rules.truth import list_data_columns

MIN_DERIVED_CORRELATION = 0.99
_FEATURE_NAMES = ("score", "scores", "p", "testscore")  # ratings are called this too


def has_plain_score_name(table: OutputTable, column: str) -> bool:
    """Return whether `column` is named `score`, or `X_score` where the truth is X."""
    name = aliases.parse_name(column)
    subjects = ("", table.truth.subject, "percent", "percentage", "pct")
    return name.role in ("score", "prediction") and name.subject in subjects


def propose_scores(table: OutputTable, families: list[ColumnNames]) -> list[Candidate]:
    """Return the candidates for the score, the highest precedence first."""
    candidates = [
        Candidate("score", family, "stem", precedence=PER_CLASS if len(family) > 1 else PLAIN)
        for family in families
        if len(family) > 1 or table.truth.is_binary
    ]
    taken = {column for family in families for column in family}
    free = [column for column in table.free if column not in taken]
    for is_plain in (True, False):  # qualified names are profiled only if no plain one is usable
        if not is_plain and any(candidate.precedence >= PLAIN for candidate in candidates):
            break
        columns = (column for column in free if has_plain_score_name(table, column) == is_plain)
        candidates += filter(None, (_propose_column(table, column) for column in columns))
    candidates = [c for c in candidates if not any(_is_derived(table, c, o) for o in candidates)]
    return sorted(candidates, key=lambda candidate: -candidate.precedence)


def _propose_column(table: OutputTable, column: str) -> Candidate | None:
    name = aliases.parse_name(column)
    is_submitted = column == table.truth_named_column or (table.is_joined and name.is_truth)
    if name.role not in ("score", "prediction", "output") and not is_submitted:
        return None
    summary = table.profile.profile_column(column)
    if not (summary.is_numeric if name.role == "score" else table.holds_scores([column])):
        return None
    is_plain = has_plain_score_name(table, column) or is_submitted
    if summary.width > 1:
        is_usable = is_plain or summary.width == len(table.truth.classes)
        return Candidate("score", (column,), "name", precedence=PER_CLASS) if is_usable else None
    if summary.kind == "empty":
        return Candidate("score", (column,), "name", precedence=SUGGESTED) if is_plain else None
    is_bounded = summary.is_within(1)
    if is_plain:
        is_rating = "confidence" in name.kinds and summary.maximum <= MAX_RATING
        is_feature = not is_bounded and (
            is_rating or aliases.slugify_name(column) in _FEATURE_NAMES
        )
        return Candidate("score", (column,), "name", precedence=WEAK if is_feature else PLAIN)
    is_probability = is_bounded and summary.has_fractions
    if name.role != "output" and (is_probability or "logit" in name.kinds):
        return Candidate("score", (column,), "qualified_name", precedence=WEAK)
    return Candidate("score", (column,), "qualified_name", "suggestion", SUGGESTED)


def _is_derived(table: OutputTable, candidate: Candidate, source: Candidate) -> bool:
    """Return whether `candidate` is the logit, the confidence or a copy of `source`."""
    if candidate == source or candidate.precedence > source.precedence:
        return False
    own, others = (_rank_derived_name(c.columns[0]) for c in (candidate, source))
    if source.precedence == PER_CLASS:
        return candidate.precedence < PER_CLASS or own > others
    is_later = table.free.index(candidate.columns[0]) > table.free.index(source.columns[0])
    if own < others or (own == others and not is_later) or source.precedence < PLAIN:
        return False
    values = table.profile.read_numbers((*source.columns, *candidate.columns))
    probability, derived = values[np.isfinite(values).all(axis=1)].T
    if own == others or len(derived) < 2 or not (np.ptp(probability) and np.ptp(derived)):
        return len(derived) > 0 and np.array_equal(probability, derived)
    with np.errstate(all="ignore"):
        pairs = (probability, np.tanh(derived / 2)), (abs(probability - 0.5), derived)
        return any(np.corrcoef(*pair)[0, 1] > MIN_DERIVED_CORRELATION for pair in pairs)


def _rank_derived_name(column: str) -> int:
    """Return 0 for a probability, 1 for a confidence and 2 for a logit or raw output."""
    kinds = aliases.parse_name(column).kinds
    is_raw = "logit" in kinds or "raw" in aliases.split_words(column)
    return 2 if is_raw else 1 if "confidence" in kinds else 0


def find_only_outputs(table: OutputTable) -> ColumnNames:
    """Return the columns of a file that holds nothing but one model's output and ids."""
    columns, truth = list_data_columns(table.profile, table.free), table.truth
    if not table.is_joined or len(columns) <= 1:
        return tuple(columns) if table.is_joined else ()
    same_name_columns = [find_column(table.profile.table, name) for name in truth.candidate.columns]
    if truth.is_indicators and all(same_name_columns):
        return tuple(filter(None, same_name_columns))
    table.profile.prefetch_columns(columns)
    if not all(table.profile.profile_column(column).is_numeric for column in columns):
        return ()
    is_unnamed = aliases.slugify_name(columns[0]) in ("0", "column1")
    is_array = is_unnamed and get_column_positions(columns) is not None
    return tuple(columns) if is_array or table.profile.sums_to_total(columns) else ()
