"""The finding type: a code with typed parameters, from which the prose is generated on demand."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal

from fourfold.errors import Interface, Message, render_message
from fourfold.evaluation.terms import Terms
from fourfold.formatting import format_list, format_rate
from fourfold.metrics.intervals import Estimate
lazy from fourfold.evaluation.report import Model, Report

# These grade a model, and set the verdict. `diagnostics.Severity` grades a project's sources, and
# sets the exit status.
type FindingSeverity = Literal["serious", "caution", "note"]
type Detections = Iterator[tuple[FindingSeverity, Condition]]

SEVERITY_ORDER: tuple[FindingSeverity, ...] = ("serious", "caution", "note")
FEW_CASES = 30


@dataclass(frozen=True)
class Vocabulary:
    """The report's words for its cases and classes."""

    terms: Terms
    class_indexes: Mapping[str, int]  # by label
    class_noun: str  # "class" or "label"
    class_plural: str
    is_weighted: bool = False

    def format_case_count(self, count: int) -> str:
        """Return `count` with the report's noun for a case, such as '20 patients'."""
        return self.terms.format_case_count(count)

    def format_sample_count(self, count: int) -> str:
        """Apply `format_case_count` to an unweighted `count`, and mark it in a weighted report."""
        return self.format_case_count(count) + (" in the sample" if self.is_weighted else "")

    def quote_label(self, label: str) -> str:
        """Return the display name of `label`, in quotation marks."""
        return self.terms.quote_class(self.class_indexes[label])

    def quote_labels(self, labels: Sequence[str], max_items: int = 5) -> str:
        """Return the quoted display names of `labels` as a list of at most `max_items` items."""
        return self.terms.quote_classes([self.class_indexes[label] for label in labels], max_items)


@dataclass(frozen=True)
class Prose:
    """What was found and what to do about it, in plain words that name no option."""

    message: str
    action: str
    action_with_options: Message | None = None  # replaces `action` where options can be given


class Condition(ABC):
    """One kind of finding. A subclass is a frozen dataclass whose fields are its parameters.

    Parameters are JSON values or dataclasses of them. They hold labels, metric keys and numbers,
    never prose.
    """

    code: ClassVar[str]
    # "each_model" is checked once per model, and the others once, with the headline model.
    # A "data" finding names no model.
    scope: ClassVar[Literal["data", "headline_model", "each_model"]] = "each_model"

    @classmethod
    @abstractmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        """Yield the severity and the parameters of each occurrence of this condition."""

    def review(self, report: Report, model: Model) -> Condition | None:
        """Return this occurrence without what would mislead in `report`, or None to withdraw it.

        Verification of a release from before this step uses the result of `detect` alone.
        """
        return self

    @abstractmethod
    def describe(self, vocabulary: Vocabulary) -> Prose:
        """Return the prose for these parameters."""


@dataclass(frozen=True, repr=False)
class Finding:
    """A detected `condition`, with what is needed to put it into words."""

    condition: Condition
    severity: FindingSeverity
    model: str | None
    vocabulary: Vocabulary
    names_model: bool  # the message starts with `model`, to tell it from the other models
    duplicates: tuple[Finding, ...] = ()  # of other models, differing at most in their numbers

    @property
    def code(self) -> str:
        return self.condition.code

    @property
    def parameters(self) -> dict[str, Any]:
        """The fields of `condition`, as JSON values."""
        parameters: dict[str, Any] = json.loads(json.dumps(self.condition, default=asdict))
        return parameters

    @property
    def message(self) -> str:
        message = self.condition.describe(self.vocabulary).message
        if not self.names_model:
            return message
        others = [str(finding.model) for finding in self.duplicates]
        if all(f.condition.describe(self.vocabulary).message == message for f in self.duplicates):
            return f"{format_list([str(self.model), *others], max_items=5)}: {message}"
        listed = format_list(others, max_items=4)
        return f"{self.model}: {message} The same goes for {listed}, with other figures."

    @property
    def action(self) -> str:
        """The recommended action, with any option spelled for the command line."""
        return self.format_action("cli")

    def format_action(self, interface: Interface | None) -> str:
        """Return the recommended action, with options spelled for `interface`, or without any."""
        prose = self.condition.describe(self.vocabulary)
        if interface is None or prose.action_with_options is None:
            return prose.action
        return render_message(prose.action_with_options, interface)

    def to_dict(self) -> dict[str, Any]:
        """Return this finding's entry in report.json."""
        keys = "code", "severity", "message", "action", "model", "parameters"
        others = {finding.model: finding.parameters for finding in self.duplicates}
        return {key: getattr(self, key) for key in keys} | {"other_models": others}

    def __repr__(self) -> str:
        return f"Finding({', '.join(f'{key}={value!r}' for key, value in self.to_dict().items())})"


@dataclass(frozen=True)
class RateEstimate:
    """A parameter that is a defined rate, with its confidence interval if it has one."""

    value: float
    low: float | None
    high: float | None

    @classmethod
    def from_estimate(cls, estimate: Estimate) -> RateEstimate:
        """Convert an `estimate` whose value is defined."""
        assert estimate.value is not None
        return cls(estimate.value, estimate.low, estimate.high)

    def __str__(self) -> str:
        if self.low is None or self.high is None:
            return format_rate(self.value)
        return f"{format_rate(self.value)} ({format_rate(self.low)} to {format_rate(self.high)})"
