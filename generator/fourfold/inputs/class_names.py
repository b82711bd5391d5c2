"""Matching column names such as prob_cat, P(cat) and p0 to classes."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from fourfold.inputs import aliases, cells
from fourfold.inputs.readers.table import get_default_name


class ClassFinder:
    """Looks up a class by a name that may differ from it in case, spacing or punctuation."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._lookups = [
            (normalize, _index_unique([normalize(label) for label in labels]))
            for normalize in (cells.normalize_value, cells.get_class_key, _strip_punctuation)
        ]

    def find_class(self, text: str) -> int | None:
        """Return the index of the class that `text` spells, or None."""
        for normalize, indexes in self._lookups:
            if (index := indexes.get(normalize(text))) is not None:
                return index
        return None

    def find_scored_class(self, column: str) -> int | None:
        """Return the index of the class that the score `column` is named after, or None."""
        indexes = map(self.find_class, aliases.get_class_patterns(column).values())
        return next((index for index in indexes if index is not None), None)

    def match_columns(self, columns: Sequence[str]) -> list[tuple[str, int | None]]:
        """Return each column's variable part and class index, under the best shared pattern."""
        parts = max(
            list_variable_parts(columns),
            key=lambda parts: len(set(map(self.find_class, parts)) - {None}),
        )
        return [(part, self.find_class(part)) for part in parts]


def find_label(name: str, labels: Sequence[str]) -> int | None:
    """Return the index of the label spelled `name`, else of one of the same class, else None."""
    if name in labels:
        return labels.index(name)
    keys = list(map(cells.get_class_key, labels))
    return keys.index(key) if (key := cells.get_class_key(name)) in keys else None


def _strip_punctuation(text: str) -> str:
    text = cells.normalize_value(text)
    if cells.is_number(text):
        return text
    return "".join(filter(str.isalnum, text.casefold())) or text


def _index_unique(texts: list[str]) -> dict[str, int]:
    """Return the index of each non-empty text that occurs once in `texts`."""
    counts = Counter(texts)
    return {text: index for index, text in enumerate(texts) if text and counts[text] == 1}


def list_variable_parts(columns: Sequence[str]) -> list[list[str]]:
    """Return `columns`, then their variable parts under each shared pattern, shortest last."""
    shared = _list_shared_affixes(columns)
    # A pattern may have a prefix and a suffix, as in target_cat_score.
    return [list(columns), *shared, *(_list_shared_affixes(shared[-1]) if shared else ())]


def _list_shared_affixes(columns: Sequence[str]) -> list[list[str]]:
    parts_by_pattern: dict[str, list[str]] = defaultdict(list)
    for column in columns:
        for pattern, part in dict(aliases.iter_affixes(column)).items():
            parts_by_pattern[pattern].append(part)
    shared = [parts for parts in parts_by_pattern.values() if len(parts) == len(columns)]
    return sorted(shared, key=lambda parts: -len(parts[0]))


def get_column_positions(columns: Sequence[str]) -> list[int] | None:
    """Return the zero-based position that each of p0, p1 or p1, p2 states, or None."""
    for parts in list_variable_parts(columns):
        numbers = list(map(cells.parse_integer, parts))
        for first in (0, 1):
            if set(numbers) == set(range(first, first + len(columns))):
                return [(number or 0) - first for number in numbers]
    return None


def has_class_headings(columns: Sequence[str]) -> bool:
    """Return whether `columns` are several, and were all given names by the file."""
    return len(columns) > 1 and not any(
        get_default_name(index) in columns for index in range(len(columns) + 30)
    )


def are_named_sides(columns: Sequence[str]) -> bool:
    """Return whether `columns` are a pair such as prob_pos and prob_neg."""
    return len(columns) == 2 and set(map(aliases.get_named_side, columns)) == {True, False}
