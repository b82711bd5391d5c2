"""Parses the report.json of an earlier run, to compare the current run with it."""

import hashlib
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from fourfold.dataset import SourceFile
from fourfold.errors import FourfoldError, Option
from fourfold.evaluation.report import BaselineSummary, Evaluation, Report
from fourfold.inputs.class_names import find_label
from fourfold.metrics.intervals import Estimate

SCHEMA_VERSION = 1
COST_OPTIONS = ("cost_fn", "cost_fp", "cost_matrix")
_PREVALENCE_FREE_METRICS = (
    "recall", "specificity", "fpr", "fnr", "balanced_accuracy", "macro_recall", "lr_plus",
    "lr_minus", "diagnostic_odds_ratio", "roc_auc", "gini", "ks",
)  # fmt: skip


class _StoredModel(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class _StoredEstimate(_StoredModel):
    value: float | None
    low: float | None = None
    high: float | None = None
    se: float | None = None


class _StoredEvaluation(_StoredModel):
    model: str = ""
    split: str | None = None
    group: dict[str, str] = Field(default_factory=dict)
    n: int = 0
    clusters: int | None = None
    threshold: float | None = None
    effective_n: float | None = None
    metrics: dict[str, _StoredEstimate]
    classes: dict[str, dict[str, Any]] = Field(default_factory=dict)

    def count_class_cases(self, label: str | None) -> int | None:
        """Return the unweighted number of cases of the class `label`; None if it is absent."""
        entry = self.classes.get(label or "", {})
        count = entry.get("n", entry.get("support"))  # 0.1.0 had no weights, and no `n`
        return count if isinstance(count, int) else None

    def get_value(self, metric: str, label: str | None) -> float | None:
        """Return the value of `metric`, overall or for the class `label`; None if absent."""
        if label is None:
            return self.metrics[metric].value if metric in self.metrics else None
        index = find_label(label, list(self.classes))
        entry = None if index is None else list(self.classes.values())[index].get(metric)
        value = entry.get("value") if isinstance(entry, dict) else None
        return value if isinstance(value, int | float) else None


class _StoredOperatingPoint(_StoredModel):
    source: str = ""


class _StoredClassifier(_StoredModel):
    operating_point: _StoredOperatingPoint = Field(default_factory=_StoredOperatingPoint)


class _StoredSettings(_StoredModel):
    """The recorded options that decide whether two runs can be compared."""

    model_name: str | None = None
    model_version: str | None = None
    interval: float = Field(default=0.95, gt=0, lt=1)
    counts: tuple[str, ...] = ()
    target: str | None = None
    prevalence: float | None = None
    cost_fn: Any = None
    cost_fp: Any = None
    cost_matrix: Any = None


class _StoredProvenance(_StoredModel):
    date: Any = None
    inputs: list[SourceFile] = Field(default_factory=list)
    settings: _StoredSettings | None = None


class StoredReport(_StoredModel):
    """The fields of report.json that a later run reads."""

    version: int = Field(alias="schema")
    task: str
    labels: list[str] = Field(default_factory=list)
    positive: str | None = None
    evaluations: list[_StoredEvaluation] = Field(min_length=1)
    models: list[_StoredClassifier] = Field(default_factory=list)
    provenance: _StoredProvenance = Field(default_factory=_StoredProvenance)


def parse_stored_report(content: bytes, file_name: str) -> StoredReport:
    """Validate `content` as a report.json of a supported schema version."""
    try:
        stored = StoredReport.model_validate_json(content)
    except ValidationError:
        raise FourfoldError(
            "this is not a report.json from Fourfold.",
            "Give the report.json of an earlier run.",
            file_name,
        ) from None
    if stored.version > SCHEMA_VERSION:
        raise FourfoldError(
            f"this report has schema {stored.version}, from a later Fourfold.",
            "Upgrade Fourfold to read it.",
            file_name,
        )
    return stored


@dataclass(frozen=True)
class BaselineReport:
    """An earlier report, which the `baseline` or the `history` option names."""

    source: SourceFile
    stored: StoredReport

    @classmethod
    def parse(cls, content: bytes, path: str) -> BaselineReport:
        """Return the report in `content`, the bytes of the report.json at `path`."""
        source = SourceFile(PurePath(path).name, hashlib.sha256(content).hexdigest())
        return cls(source, parse_stored_report(content, path))

    @property
    def date(self) -> str | None:
        date = self.stored.provenance.date
        return None if date is None else str(date)[:10]

    @property
    def settings(self) -> _StoredSettings:
        return self.stored.provenance.settings or _StoredSettings()

    @property
    def headline(self) -> _StoredEvaluation:
        return self.stored.evaluations[0]

    def summarize(self, report: Report) -> BaselineSummary:
        """Return the headline metrics that are comparable with `report`, and setup differences."""
        self._check_same_task(report)
        split, judged = self.headline.split, report.splits.judged
        return BaselineSummary(
            source=self.source,
            date=self.date,
            n=self.headline.n,
            metrics={
                key: Estimate(estimate.value, estimate.low, estimate.high)
                for key, estimate in self.headline.metrics.items()
                if self.get_incomparability_reason(report, key) is None
            },
            has_other_labels=self._has_other_labels(report),
            other_split=split
            if split and judged and split.casefold() != judged.casefold()
            else None,
        )

    def has_same_task(self, report: Report) -> bool:
        """Return whether the task and the positive class match those of `report`."""
        stored = self.stored
        positive = None if stored.positive is None else find_label(stored.positive, report.labels)
        # Bare counts name no classes, so their positive class matches any other.
        is_same_positive = positive == report.positive or (
            None not in (stored.positive, report.positive)
            and "positive" in (stored.positive, report.labels[report.positive or 0])
        )
        return stored.task == report.task and is_same_positive

    def _check_same_task(self, report: Report) -> None:
        stored = self.stored
        if not self.has_same_task(report):
            detail = f" with positive class '{stored.positive}'" if stored.positive else ""
            raise FourfoldError(
                f"the baseline is of a {stored.task} task{detail}, so its metrics are not"
                " comparable.",
                t"Give a baseline of the same task, and the same {Option('positive')}.",
                self.source.name,
            )

    def _has_other_labels(self, report: Report) -> bool:
        """Return whether the label sets differ. With a positive class, only that one matters."""
        labels = self.stored.labels
        if not labels or report.positive is not None:
            return False
        return len(labels) != len(report.labels) or any(
            find_label(label, report.labels) is None for label in labels
        )

    def get_incomparability_reason(
        self, report: Report, metric: str, subject: str = "the baseline"
    ) -> str | None:
        """Return why `metric` is on different scales in `subject` and in `report`, or None."""
        settings = self.stored.provenance.settings
        if metric.startswith("cost") and settings:
            costs = report.options.model_dump(mode="json", include=set(COST_OPTIONS))
            if any(getattr(settings, key) != cost for key, cost in costs.items()):
                return f"{subject} did not put the same prices on errors"
        if metric == "cost" and (report.headline.is_weighted or self.headline.effective_n):
            return "a weighted total depends on the scale of the weights; use cost_per_case"
        if settings and metric not in _PREVALENCE_FREE_METRICS:
            # Fourfold 0.1.0 recorded a prevalence and left its evaluations unweighted.
            prevalence = settings.prevalence if self.headline.effective_n else None
            if prevalence != report.options.prevalence:
                return f"{subject} was not weighted to the same prevalence"
        if metric == "cost" and self.headline.n != report.headline.n:
            return "the baseline’s total is over another number of cases; use cost_per_case"
        return None

    def get_value(
        self, evaluation: Evaluation, metric: str, label: str | None, *, match_model: bool
    ) -> float | None:
        """Return the baseline's `metric` for the group of `evaluation` and the class `label`.

        It is that of the headline model, or with `match_model` that of the model with the same
        name if the baseline has one. The result is None if the baseline lacks the value.
        """
        evaluations = self.stored.evaluations
        has_model = match_model and any(stored.model == evaluation.model for stored in evaluations)
        model = evaluation.model if has_model else self.headline.model
        key = model, self.headline.split, evaluation.group
        for stored in evaluations:
            if (stored.model, stored.split, stored.group) == key:
                return stored.get_value(metric, label)
        return None
