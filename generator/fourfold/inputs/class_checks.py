"""Checks that the values of the truth are classes, and not measurements or damage."""

from collections.abc import Sequence

import numpy as np

from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases, cells
from fourfold.inputs.labels import list_spellings
from fourfold.inputs.profile import MIN_EVIDENCE_ROWS, TableProfile
from fourfold.inputs.questions import InputQuestion, offer_names
from fourfold.inputs.quoting import quote_text
from fourfold.inputs.rules.outputs import OutputTable

_MAX_CLASSES_WITH_TOTALS = 12


def check_not_regression(table: OutputTable, predictions: Sequence[str], score_width: int) -> None:
    """Raise if the truth has so many values, so seldom predicted, that it is no set of classes."""
    truth, (column,) = table.truth.profile, table.truth.candidate.columns
    class_count, row_count = len(table.truth.classes), truth.row_count
    if class_count < 4 or score_width >= class_count:
        return
    summary = truth.profile_column(column)
    if summary.has_fractions:
        is_varied, max_accuracy = 2 * class_count > row_count or class_count > 50, 0.2
    else:
        rows_per_class = 10 if summary.is_numeric else 2
        is_varied, max_accuracy = 20 < class_count > row_count / rows_per_class, 0.05
    if is_varied and max(map(table.compute_accuracy, predictions), default=0) < max_accuracy:
        raise FourfoldError(
            f"column {quote_text(column)} has {class_count:,} different values in {row_count:,} "
            "rows, so it looks like a regression target or an id rather than classes.",
            t"Name the column of classes with {Option('truth')}, or list these classes with "
            t"{Option('labels')}.",
            truth.file,
        )


def check_not_truncated(columns: Sequence[tuple[TableProfile, str]]) -> None:
    """Raise if a file ends, with no line break, in the first letters of a class in `columns`."""
    for profile, column in columns:
        end = profile.table.unterminated_cell.casefold()
        if column != profile.columns[-1] or cells.is_missing(end) or cells.is_number(end):
            continue
        counts = [item for other, name in columns for item in other.count_values(name).items()]
        longer = [v for v, _ in counts if v.casefold() != end and v.casefold().startswith(end)]
        if longer and sum(count for value, count in counts if value.casefold() == end) == 1:
            raise FourfoldError(
                f"the file stops at {quote_text(profile.table.unterminated_cell)}, which no other "
                f"row holds, so it may be {quote_text(longer[0])} cut short.",
                "Write the file again, or end its last line with a line break if it is whole.",
                profile.file,
            )


def check_no_totals_row(table: OutputTable, predictions: Sequence[str]) -> None:
    """Ask about a lone row that looks like sums or a second header, and would make classes."""
    profile, (column,) = table.truth.profile, table.truth.candidate.columns
    counts = profile.count_values(column)
    if not 2 < len(counts) <= _MAX_CLASSES_WITH_TOTALS:
        return
    common = {cells.get_class_key(value) for value, count in counts.items() if count > 1}
    predicted = table.profile.count_values(predictions[0]) if predictions else {}
    for value in (value for value, count in counts.items() if count == 1 and value):
        ones = counts.get("1", 0)
        is_stray = ones >= 5 and value == str(ones) and common <= {"", "0", "1"}
        if predicted and profile.row_count >= MIN_EVIDENCE_ROWS and not table.is_joined:
            batch = profile.read_columns([column, predictions[0]])
            truth, guesses = batch.text[column], batch.text[predictions[0]]
            code = list(map(cells.normalize_value, truth.values)).index(value)
            guess = cells.normalize_value(
                guesses.values[guesses.codes[np.argmax(truth.codes == code)]]
            )
            is_new = cells.get_class_key(guess) not in {*map(cells.get_class_key, counts), ""}
            shares_classes = not common.isdisjoint(map(cells.get_class_key, predicted))
            is_odd = not all(_resembles_class(text, common) for text in (value, guess))
            is_stray |= is_odd and is_new and shares_classes and predicted[guess] == 1
        if is_stray:
            labels = list_spellings([counts, predicted])
            if any(map(cells.is_number, common)):
                labels = [label for label in labels if not cells.is_missing(label)]
            raise InputQuestion(
                f"the one row with {quote_text(value)} in column {quote_text(column)} looks like a "
                "row of totals or headings, not a case.",
                offer_names("labels", labels, "it is a case"),
                profile.file,
                "Otherwise remove the row.",
            )


def _resembles_class(text: str, classes: set[str]) -> bool:
    """Return whether `text` could be one more of `classes`: a word, or about the next number."""
    numbers = [number for key in classes if (number := cells.parse_integer(key)) is not None]
    if numbers:
        own = cells.parse_integer(cells.get_class_key(text))
        return own is not None and own <= max(numbers) + 3
    return not cells.is_number(text) and not aliases.is_known_heading(text)
