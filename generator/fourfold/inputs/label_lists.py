"""Whether cells hold several labels, as in ['cat', 'dog'] or cat|dog."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from fourfold.errors import FourfoldError, Option
from fourfold.inputs import cells
from fourfold.inputs.named_columns import NONE
from fourfold.inputs.options import InputOptions
from fourfold.inputs.questions import Choice, InputQuestion
from fourfold.inputs.quoting import quote_text
from fourfold.inputs.schema import LabelSchema

_SEPARATORS = "|;,"
_MAX_JUDGED_VALUES = 30_000


def resolve_list_format(
    values: Iterable[str], options: InputOptions, column: str, file: str | None
) -> LabelSchema:
    """Return a schema with no classes yet that says how the cells `values` list their labels."""
    plain = LabelSchema(())
    distinct = sorted(set(values))
    evenly_spaced = distinct[:: 1 + len(distinct) // _MAX_JUDGED_VALUES]
    texts = [text for text in evenly_spaced if not cells.is_missing(text)]
    if options.label_separator == NONE or not texts:
        return plain
    if _are_bracketed(texts, allow_bare=not options.label_separator):
        return LabelSchema((), has_brackets=True)
    if options.label_separator:
        return LabelSchema((), separator=options.label_separator)
    suggested = None
    for separator in _SEPARATORS:
        joined = [text for text in texts if separator in text and not cells.is_number(text)]
        if joined and not set(joined) & set(options.labels):
            is_plausible, is_certain = _classify_separator(texts, joined, separator)
            if is_certain:
                return LabelSchema((), separator=separator)
            suggested = suggested or (separator if is_plausible else None)
    if suggested or (not options.labels and _are_space_separated(texts)):
        choices = [
            Choice({"label_separator": suggested or " "}, "a case may have several labels"),
            Choice({"label_separator": NONE}, "each cell is one class"),
        ]
        raise InputQuestion(
            f"column {quote_text(column)} could hold several labels in a cell, with "
            f"{quote_text(suggested) if suggested else 'spaces'} between them.",
            reversed(choices) if suggested else choices,
            file,
        )
    return plain


def _are_bracketed(texts: list[str], allow_bare: bool) -> bool:
    """Return whether `texts` are lists. With `allow_bare`, [1] may stand beside a bare 1."""
    lists = [text for text in texts if text[0] in "[{(ats" and cells.parse_list(text) is not None]
    # Intervals such as (0, 10) are classes, so round brackets need a quote or a trailing comma.
    if not any(not text.startswith("(") or "'" in text or text.endswith(",)") for text in lists):
        return False
    if len(lists) == len(texts):
        return True
    items = [cells.parse_list(text) or [] for text in lists]
    bare = set(texts).difference(lists)
    is_single = all(len(labels) == 1 for labels in items)
    return allow_bare and is_single and bare <= {labels[0] for labels in items}


def _classify_separator(texts: list[str], joined: list[str], separator: str) -> tuple[bool, bool]:
    """Return whether `separator` plausibly, and whether it certainly, parts labels in `joined`."""
    singles = set(texts).difference(joined)
    label_sets = [set(map(str.strip, text.split(separator))) for text in joined]
    occurrences = Counter(chain(singles, *label_sets))
    recurring = sum(all(occurrences[label] > 1 for label in labels) for labels in label_sets)
    if 2 * recurring < len(joined):  # as in "tench, Tinca tinca"
        return False, False
    # Names of two levels, such as tomato|blight, all have the same number of parts.
    is_varied = len(set(map(len, label_sets))) > 2 or len(texts) > 2 * len(occurrences) > 200
    is_certain = is_varied or 2 * sum(labels <= singles for labels in label_sets) > len(joined)
    return any(labels & singles for labels in label_sets), is_certain


def _are_space_separated(texts: list[str]) -> bool:
    """Return whether spaces seem to stand between labels, as in "haze water"."""
    phrases = {tuple(text.split()) for text in texts}
    words = {word for phrase in phrases for word in phrase}
    compounds = [p for p in phrases if len(p) > 1 and all((word,) in phrases for word in p)]
    # In names such as "tomato early blight", a word that leads one never follows in another.
    moves = {phrase[0] for phrase in phrases} & {word for p in phrases for word in p[1:]}
    is_varied = len(phrases) > 2 * len(words) and len(set(map(len, phrases))) > 2
    return len(compounds) >= 3 or (bool(moves) and is_varied)


def count_labels(
    value_counts: Mapping[str, int], list_format: LabelSchema, column: str, file: str | None
) -> tuple[dict[str, int], Collection[int]]:
    """Return the rows that hold each label of `column`, and the lengths of its lists."""
    if not (list_format.has_brackets or list_format.separator):
        return dict(value_counts), {1}
    counts, lengths, repeating = Counter[str](), set(), 0
    for text, count in value_counts.items():
        if (labels := list_format.split_cell(text)) is not None:
            lengths.add(len(labels))
            distinct = set(labels)
            repeating += len(distinct) < len(labels)
            for label in distinct:
                counts[label] += count
    if repeating > 1 and 2 * repeating > len(value_counts):
        raise FourfoldError(
            f"the lists in column {quote_text(column)} repeat their labels, so they are "
            "sequences or batches rather than the labels of one case.",
            t"Save one row for each item. {Option('cluster')} can name the sentence that rows "
            t"share.",
            file,
        )
    normalized = Counter[str]()
    for label, count in counts.items():
        normalized[cells.normalize_value(label)] += count
    return dict(sorted(normalized.items())), lengths
