"""From the spellings in the truth and prediction columns to one ordered set of classes."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from fourfold.errors import FourfoldError, Option, suggest_closest
from fourfold.inputs import cells
from fourfold.inputs.limits import MAX_CLASSES
from fourfold.inputs.named_columns import NONE
from fourfold.inputs.options import InputOptions
from fourfold.inputs.questions import Choice, InputQuestion, offer_names
from fourfold.inputs.quoting import quote_list, quote_text
from fourfold.inputs.schema import OTHER_TEXT, LabelSchema
from fourfold.inputs.stray_answers import find_stray_answers

# Negative, then positive.
_CONVENTIONAL_PAIRS = (
    ("0", "1"), ("-1", "1"), ("no", "yes"), ("negative", "positive"), ("neg", "pos"),
    ("1:no", "2:yes"), ("2:no", "1:yes"),
)  # fmt: skip
# What Weka, Stata and PyTorch write for no value. Among numbers, each is a question.
_NULL_MARKS = frozenset({"?", ".", "-", "-100"})
_PLACEHOLDER_LABEL = re.compile(r"LABEL_([0-9]+)")  # from a Hugging Face model with no class names


@dataclass(frozen=True)
class LabelColumn:
    """The number of rows with each normalised spelling in one column of classes."""

    name: str
    counts: Mapping[str, int]
    file: str | None
    is_truth: bool
    # For predictions: returns the truth that best matches each spelling, one to one.
    match_truth: Callable[[], Mapping[str, str]] = dict


def resolve_labels(
    columns: Sequence[LabelColumn],
    options: InputOptions,
    list_format: LabelSchema = LabelSchema(()),  # noqa: B008
    has_class_scores: bool = False,
    pools_strays: bool = True,
) -> tuple[LabelSchema, list[dict[str, str]]]:
    """Return the classes of `columns`, and each column's translations from key to key."""
    declared = list(map(cells.normalize_value, options.labels))
    if "" in declared or len(set(declared)) < len(declared):
        raise FourfoldError(
            t"{Option('labels')} has an empty or repeated class.", "List each class once."
        )
    differs_in_case = len(set(map(cells.get_class_key, declared))) < len(declared)
    schema = replace(
        list_format,
        names=tuple(declared),
        missing=_resolve_missing(columns, options, declared),
        keep_case=options.letter_case == "keep" or differs_in_case,
        is_declared=bool(declared),
    )
    collector = _ClassCollector(schema, options, has_class_scores, pools_strays)
    translations: list[dict[str, str]] = [{} for _ in columns]
    for index in sorted(range(len(columns)), key=lambda index: not columns[index].is_truth):
        translations[index] = collector.add_column(columns[index])
    return add_classes(replace(schema, names=tuple(collector.spellings.values())), ()), translations


def add_classes(schema: LabelSchema, labels: Iterable[str]) -> LabelSchema:
    """Return `schema` with `labels` too, in order, and with both halves of a conventional pair."""
    spellings: dict[str, str] = {}
    for label in (*schema.names, *labels):
        spellings.setdefault(schema.get_key(label), cells.normalize_value(label))
    check_class_count(len(spellings), None, None)
    if schema.is_declared:
        return replace(schema, names=tuple(spellings.values()))
    if pair := _find_pair(list(spellings)):
        return replace(
            schema, names=tuple(spellings.get(k) or _spell_like(k, spellings) for k in pair)
        )
    return replace(schema, names=tuple(sorted(spellings.values(), key=cells.get_natural_sort_key)))


def find_positive(schema: LabelSchema, options: InputOptions) -> str | None:
    """Return the positive class if `options` or a conventional pair of labels settles it."""
    names = {schema.get_key(name): name for name in schema.names}
    if options.positive is None:
        pair = _find_pair(list(names)) if len(names) == 2 else None
        return names[pair[1]] if pair else None
    if schema.get_key(options.positive) not in names:
        raise FourfoldError(
            t"{Option('positive')} {quote_text(options.positive)} is not a class. "
            t"The classes are {quote_list(schema.names)}.",
            suggest_closest(options.positive, schema.names)
            or t"Name one of them, or list a class that never occurs in {Option('labels')}.",
        )
    if len(names) > 2:
        raise FourfoldError(
            t"{Option('positive')} is for two classes, and there are {len(names):,}: "
            t"{quote_list(schema.names)}.",
            t"Leave it out to report each class. If a value means 'no answer', name it with "
            t"{Option('missing')}.",
        )
    return names[schema.get_key(options.positive)]


def ask_for_positive(cause: str, names: Sequence[str], file: str | None = None) -> InputQuestion:
    """Return the question of which of `names`, likeliest first, is the positive class."""
    return InputQuestion(cause, (Choice({"positive": name}) for name in names), file)


def ask_about_letter_case(column: str, first: str, second: str, file: str | None) -> InputQuestion:
    return InputQuestion(
        f"column {quote_text(column)} has both {quote_text(first)} and {quote_text(second)}.",
        [
            Choice({"letter_case": "ignore"}, "they are the same"),
            Choice({"letter_case": "keep"}, "they differ"),
        ],
        file,
    )


def list_spellings(columns: Iterable[Iterable[str]]) -> list[str]:
    """Return one spelling of each class in `columns`, in natural order."""
    spellings: dict[str, str] = {}
    for value in filter(None, (value for column in columns for value in column)):
        spellings.setdefault(cells.get_class_key(value), value)
    return sorted(spellings.values(), key=cells.get_natural_sort_key)


def _resolve_missing(
    columns: Sequence[LabelColumn], options: InputOptions, declared: list[str]
) -> tuple[str, ...]:
    """Return the case-folded spellings that mean no value, asking about ambiguous ones."""
    missing = {"", *(cells.normalize_value(text).casefold() for text in options.missing)}
    classes = {label.casefold() for label in declared}
    all_values = {value.casefold() for column in columns for value in column.counts}
    for column in columns:
        values = {value.casefold(): value for value in column.counts}
        nulls = sorted(values.keys() & cells.NULL_SPELLINGS - missing - classes)
        others = values.keys() - missing - cells.NULL_SPELLINGS
        others = others or all_values - missing - cells.NULL_SPELLINGS
        marks = others & values.keys() & _NULL_MARKS - classes
        if all(text in cells.BOOLEANS or cells.is_number(text) for text in others - marks):
            missing.update(nulls)
            is_signed = any(text.startswith("-") for text in others - marks)
            ambiguous = sorted(marks) if others - marks and not is_signed else []
        else:
            ambiguous = [text for text in nulls if text != "none"]
        if ambiguous:
            value = values[ambiguous[0]]
            spellings = list_spellings(column.counts for column in columns)
            labels = [label for label in spellings if label.casefold() not in missing]
            raise InputQuestion(
                f"{quote_text(value)} in column {quote_text(column.name)} could be a class or a "
                "missing value.",
                offer_names("missing", (*options.missing, value), "it is missing")
                + ([] if declared else offer_names("labels", labels, "it is a class")),
                column.file,
                t"{Option('labels')} lists all the classes." if len(labels) > 30 else "",
            )
    return tuple(sorted(missing))


class _ClassCollector:
    """Collects the classes of the truth columns, and then those of the predictions."""

    def __init__(
        self, schema: LabelSchema, options: InputOptions, has_class_scores: bool, pools_strays: bool
    ) -> None:
        self._schema, self._options = schema, options
        self._has_class_scores, self._pools_strays = has_class_scores, pools_strays
        self.spellings = {schema.get_key(name): name for name in schema.names}
        self._actual: dict[str, str] = {}

    def add_column(self, column: LabelColumn) -> dict[str, str]:
        """Add the classes of `column`, and return its translations."""
        found = self._index_spellings(column)
        # "Yes." is "Yes" as a language model or a person ends it.
        stems = {
            key: key[:-1] for key in sorted(found.keys() - self.spellings) if key.endswith(".")
        }
        translations = {
            k: stem for k, stem in stems.items() if stem in found or stem in self.spellings
        }
        translations |= self._translate_keys(
            column, {k: v for k, v in found.items() if k not in translations}
        )
        unknown = {
            k: v for k, v in found.items() if k not in translations and k not in self.spellings
        }
        if (
            self._pools_strays
            and not column.is_truth
            and (len(unknown) < len(found) or len(found) == 1)
        ):
            strays = find_stray_answers(
                list(unknown.values()), column.counts, list(self.spellings.values()),
                self._options.min_group_size, self._has_class_scores,
            )  # fmt: skip
            unknown = {key: value for key, value in unknown.items() if value not in strays}
            self.spellings |= {OTHER_TEXT: OTHER_TEXT} if strays else {}
        check_class_count(len(unknown), column.name, column.file)
        if unknown and self._schema.is_declared:
            value = next(iter(unknown.values()))
            raise FourfoldError(
                t"column {quote_text(column.name)} holds {quote_text(value)}, which "
                t"{Option('labels')} does not list.",
                t"List it there, or add {Option('missing', value)} if it means no value.",
                column.file,
            )
        self.spellings |= unknown
        for key in set(translations.values()) - self.spellings.keys():
            self.spellings[key] = _spell_like(key, self.spellings)
        if column.is_truth:
            self._actual = dict(self.spellings)
        return translations

    def _index_spellings(self, column: LabelColumn) -> dict[str, str]:
        """Return the first spelling of each class key in `column`, asking about letter case."""
        found: dict[str, str] = {}
        for value in sorted(value for value in column.counts if not self._schema.is_missing(value)):
            key = self._schema.get_key(value)
            if found.setdefault(key, value) != value and key not in ("0", "1"):
                is_declared = self._schema.is_declared and key in self.spellings
                if not (self._options.letter_case or is_declared):
                    raise ask_about_letter_case(column.name, found[key], value, column.file)
        return found

    def _translate_keys(self, column: LabelColumn, found: dict[str, str]) -> dict[str, str]:
        """Return the classes behind `found` if it numbers them, or respells yes and no."""
        keys, known = list(found), list(self.spellings)
        if not known or set(keys) <= set(known):
            return {}
        positions = {
            key: position for key in keys if (position := _parse_position(key)) is not None
        }
        is_numbered = len(positions) == len(keys)
        if self._schema.is_declared:
            fits = is_numbered and max(positions.values()) < len(known)
            is_foreign = set(keys).isdisjoint(known) or _is_shifted(keys, known)
            return {key: known[p] for key, p in positions.items()} if fits and is_foreign else {}
        if column.is_truth:
            return {}
        if is_numbered and all(key.isdecimal() for key in known) and not keys[0].isdecimal():
            return {key: str(position) for key, position in positions.items()}
        known_pair, column_pair = _find_pair(known), _find_pair(keys)
        if known_pair and column_pair and set(known_pair).isdisjoint(column_pair):
            return {key: known_pair[column_pair.index(key)] for key in keys}
        self._check_vocabulary(column, found, positions if is_numbered else {})
        return {}

    def _check_vocabulary(
        self, column: LabelColumn, found: dict[str, str], positions: dict[str, int]
    ) -> None:
        """Ask where the predictions seem to spell the classes differently from the truth."""
        keys, actual = list(found), list(self._actual)
        kinds = set(map(cells.is_number, (*keys, *actual)))
        is_disjoint = set(keys).isdisjoint(actual) and (
            len(kinds) > 1 or len(keys) > 1 < len(actual)
        )
        has_other_sign = {frozenset(keys), frozenset(actual)} == set(
            map(frozenset, _CONVENTIONAL_PAIRS[:2])
        )
        is_score = len(actual) == 2 and len(keys) > 10 and kinds == {True}
        if not actual or not (
            is_disjoint or has_other_sign or is_score or _is_shifted(keys, actual)
        ):
            return
        choices = [Choice({"score": (column.name,)}, "it is a score")] if is_score else []
        if positions and max(positions.values()) < len(actual):
            matches = column.match_truth()
            order = {position: matches.get(found[key]) for key, position in positions.items()}
            unmatched = (
                name
                for name in list_spellings([self._actual.values()])
                if name not in order.values()
            )
            labels = [order.get(position) or next(unmatched) for position in range(len(actual))]
            choices += (
                offer_names("labels", labels, "the predictions number these from 0")
                if matches
                else []
            )
        if not (is_disjoint or is_score):
            every = list_spellings([self._actual.values(), found.values()])
            choices += offer_names("labels", every, "they are right as they are")
        if not self._options.prediction:
            choices.append(Choice({"prediction": (NONE,)}, "leave out these predictions"))
        has_lists = any(cells.parse_list(key) is not None for key in keys)
        raise InputQuestion(
            f"column {quote_text(column.name)} holds "
            f"{quote_list(list_spellings([found.values()]), max_items=5)}, but the truth holds "
            f"{quote_list(list_spellings([self._actual.values()]), max_items=5)}.",
            choices,
            column.file,
            "Save one predicted class in each cell, and any scores in columns of their own."
            if has_lists
            else t"Or spell the classes alike in both columns. {Option('labels')} lists the "
            t"classes in the order in which predictions number them."
            if positions
            else "Spell the classes alike in both columns.",
        )


def _find_pair(keys: Sequence[str]) -> tuple[str, str] | None:
    """Return the negative and positive key if `keys` are one or both of a conventional pair."""
    folded = {key.casefold(): key for key in keys}
    for negative, positive in _CONVENTIONAL_PAIRS:
        if keys and len(folded) == len(keys) and folded.keys() <= {negative, positive}:
            return folded.get(negative, negative), folded.get(positive, positive)
    return None


def _spell_like(key: str, spellings: Mapping[str, str]) -> str:
    """Return the unseen class `key` of a conventional pair, spelled like the seen one."""
    seen = next(iter(spellings.values()))
    if seen.casefold() in ("true", "false"):
        key = {"0": "false", "1": "true"}.get(key, key)
    return key.upper() if seen.isupper() else key.title() if seen.istitle() else key


def _parse_position(key: str) -> int | None:
    """Return the zero-based class number in `key`, such as 2 or LABEL_2, or None."""
    placeholder = _PLACEHOLDER_LABEL.fullmatch(key.upper())
    position = cells.parse_integer(placeholder[1] if placeholder else key)
    return position if position is not None and position >= 0 else None


def _is_shifted(keys: Sequence[str], known: Sequence[str]) -> bool:
    """Return whether one of the two numbers the classes from 0, and the other from 1."""
    from_zero, from_one = ({str(first + i) for i in range(len(known))} for first in (0, 1))
    return len(known) > 1 and (set(keys), set(known)) in (
        (from_zero, from_one),
        (from_one, from_zero),
    )


def check_class_count(count: int, column: str | None, file: str | None) -> None:
    """Raise if `count` labels, in `column` or in all columns together, are too many."""
    if count > MAX_CLASSES:
        subject = f"column {quote_text(column)} has" if column else "there are"
        raise FourfoldError(
            f"{subject} {count:,} different labels, and the limit is {MAX_CLASSES:,} classes.",
            t"If these are ids or measurements, name the right columns with {Option('truth')} and "
            t"{Option('prediction')}.",
            file,
        )
