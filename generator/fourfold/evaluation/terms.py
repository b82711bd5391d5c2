"""Display names for cases and classes, and the lookup of classes that options name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fourfold.errors import FourfoldError, Option, suggest_closest
from fourfold.evaluation.options import ReviewOptions
from fourfold.formatting import format_count, format_list
from fourfold.inputs.class_names import find_label

_SINGULAR_SUFFIXES = frozendict({  # the first matching plural suffix applies
    "movies": "movie", "cookies": "cookie", "species": "species", "series": "series",
    "diagnoses": "diagnosis", "analyses": "analysis", "people": "person", "children": "child",
    "men": "man", "ies": "y", "sses": "ss", "xes": "x", "ches": "ch", "shes": "sh", "s": "",
})  # fmt: skip


@dataclass(frozen=True)
class Terms:
    """The words that a report uses for its cases and classes."""

    case: str
    cases: str
    names: tuple[str, ...]  # display names, in label order
    phrases: Mapping[int, str]  # by class index, such as "who were readmitted"

    def format_case_count(self, count: int) -> str:
        """Return `count` with the noun for cases, such as "12 patients"."""
        return format_count(count, self.case, self.cases)

    @property
    def per_thousand(self) -> str:
        """The unit of weighted counts, such as "per 1,000 patients"."""
        return f"per 1,000 {self.cases}"

    def quote_class(self, index: int) -> str:
        """Return the display name of class `index` in quotation marks."""
        return f"“{self.names[index]}”"

    def quote_classes(self, indexes: Sequence[int], max_items: int = 5) -> str:
        """Return the quoted names of the classes `indexes` as a list of at most `max_items`."""
        return format_list([self.quote_class(index) for index in indexes], max_items=max_items)


def build_terms(labels: Sequence[str], options: ReviewOptions) -> Terms:
    """Return the `Terms` for `labels` under the naming keys of `options`."""
    overrides = key_by_class_index(options.names, labels, Option("names"))
    names = tuple(overrides.get(index, label) for index, label in enumerate(labels))
    if duplicates := [name for name in overrides.values() if names.count(name) > 1]:
        raise FourfoldError(
            t"{Option('names')}: two classes would both be shown as '{duplicates[0]}'.",
            "Give each its own name. To merge classes, do so in the data.",
        )
    derive_plural = options.case and "cases" not in options.model_fields_set
    return Terms(
        case=options.case or _singularize_noun(options.cases),
        cases=f"{options.case}s" if derive_plural else options.cases,
        names=names,
        phrases=key_by_class_index(options.phrases, labels, Option("phrases")),
    )


def _singularize_noun(plural: str) -> str:
    """Return the singular of a regular or common irregular English noun."""
    suffix = next(filter(plural.endswith, _SINGULAR_SUFFIXES), "")
    return plural.removesuffix(suffix) + _SINGULAR_SUFFIXES.get(suffix, "")


def get_class_index(name: str, labels: Sequence[str], option: Option) -> int:
    """Return the index of `name` in `labels`, or raise an error that cites `option`."""
    index = find_label(name, labels)
    if index is None:
        choices = f"The classes are {format_list([repr(label) for label in labels])}."
        raise FourfoldError(
            t"{option}: there is no class '{name}'.", suggest_closest(name, labels) or choices
        )
    return index


def key_by_class_index[Value](
    values: Mapping[str, Value], labels: Sequence[str], option: Option
) -> dict[int, Value]:
    """Return `values`, the value of `option`, with class names replaced by indexes in `labels`."""
    return {get_class_index(name, labels, option): value for name, value in values.items()}
