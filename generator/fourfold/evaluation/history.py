"""This run after the earlier reports that the `history` option names, and tests for a decline."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist

from fourfold.dataset import SourceFile
from fourfold.evaluation.baseline import COST_OPTIONS, BaselineReport
from fourfold.evaluation.drift import MetricSeries, get_drift_metrics, run_drift_tests
from fourfold.evaluation.model_thresholds import THRESHOLD_FREE_METRICS
from fourfold.evaluation.report import History, HistoryRun, Report
from fourfold.evaluation.strata import compute_stratum_size
from fourfold.metrics.contrasts import Stratum
from fourfold.metrics.intervals import Estimate
from fourfold.metrics.sampling import Sampling

CURRENT_RUN_LABEL = "this run"
_UNDATED_LABEL = "undated"
_MAX_METRICS = 8


def build_history(report: Report, earlier: Sequence[BaselineReport]) -> History | None:
    """Return the runs of `earlier` by date and then `report`, or None if there are none."""
    if not earlier:
        return None
    earlier = sorted(earlier, key=lambda run: run.date or "")
    keys, headline = _select_metrics(report), report.headline
    current = HistoryRun(
        label=CURRENT_RUN_LABEL,
        source=None,
        model_version=report.options.model_version,
        n=headline.n,
        positive_count=None
        if report.positive is None
        else headline.classes[report.positive].case_count,
        clusters=headline.clusters,
        level=report.options.interval,
        metrics={key: headline.metrics[key] for key in keys},
        incomparable={},
    )
    runs = [current]
    seen_data = {_identify_data(report.sources, report.options.counts)}
    # From the latest, since of several runs on the same data only the last is tested.
    for run, label in reversed(list(zip(earlier, _label_runs(earlier), strict=True))):
        summary = _summarize_run(run, label, report, keys)
        data = _identify_data(run.stored.provenance.inputs, run.settings.counts)
        if data and data in seen_data:
            reasons = dict.fromkeys(keys, "a later run has the same data")
            summary = replace(summary, incomparable=reasons | dict(summary.incomparable))
        elif len(summary.incomparable) < len(keys):
            seen_data.add(data)
        runs.insert(0, summary)
    series = {key: _build_series(runs, key) for key in get_drift_metrics(report)}
    # A dip that has passed says nothing about this run.
    tests = run_drift_tests(headline.model, series, Sampling(current.level), has_dips=False)
    return History(tuple(runs), tests)


def _select_metrics(report: Report) -> list[str]:
    """Return the keys of the review's key metrics, or else of usual ones, and the tested ones."""
    usual = "precision" if report.positive is not None else "macro_f1"
    defaults = ("quadratic_kappa" if report.options.ordinal else usual, "cost_per_case")
    tested, chosen = get_drift_metrics(report), report.options.key_metrics
    keys = dict.fromkeys((*tested, *(chosen or defaults)))
    return [key for key in keys if key in report.headline.metrics][:_MAX_METRICS]


def _identify_data(sources: Sequence[SourceFile], counts: Sequence[str]) -> frozenset[str]:
    """Return what identifies a run's input; empty if it came from memory."""
    return frozenset((*(source.sha256 for source in sources), *counts))


def _label_runs(runs: Sequence[BaselineReport]) -> Iterator[str]:
    """Yield each run's date, numbered where several runs share one."""
    dates = [run.date or _UNDATED_LABEL for run in runs]
    totals, counts = Counter(dates), Counter[str]()
    for date in dates:
        counts[date] += 1
        yield f"{date} #{counts[date]}" if totals[date] > 1 else date


def _summarize_run(
    run: BaselineReport, label: str, report: Report, keys: Sequence[str]
) -> HistoryRun:
    """Return the headline of `run`. The numbers of another task are left out."""
    headline, is_same_task = run.headline, run.has_same_task(report)
    reasons = {key: _find_incomparability(run, report, key) for key in keys}
    return HistoryRun(
        label=label,
        source=run.source,
        model_version=run.settings.model_version,
        n=headline.n,
        positive_count=headline.count_class_cases(run.stored.positive),
        clusters=headline.clusters,
        level=run.settings.interval,
        metrics={
            key: Estimate(stored.value, stored.low, stored.high, se=stored.se)
            for key in keys
            if is_same_task and (stored := headline.metrics.get(key)) and stored.value is not None
        },
        incomparable={key: reason for key, reason in reasons.items() if reason},
    )


def _find_incomparability(run: BaselineReport, report: Report, key: str) -> str | None:
    """Return display text for why metric `key` of `run` cannot be set beside that of `report`."""
    if not run.has_same_task(report):
        return "it is of another task or positive class"
    summary, names = run.summarize(report), (run.settings.model_name, report.options.model_name)
    if summary.has_other_labels:
        return "it has other classes"
    if all(names) and names[0] != names[1]:
        return f"it is of another model, {names[0]}"
    if summary.other_split:
        return f"it was judged on the ‘{summary.other_split}’ split"
    if run.date is None or run.date > report.date:
        return "it is not dated before this run"
    if key not in THRESHOLD_FREE_METRICS and not _has_same_threshold_rule(run, report):
        return "its threshold was set differently"
    return run.get_incomparability_reason(report, key, subject="it")


def _has_same_threshold_rule(run: BaselineReport, report: Report) -> bool:
    """Return whether both runs have one threshold, or chose theirs for one target."""
    stored, point = next(iter(run.stored.models), None), report.models[0].point
    if stored is None:
        return True
    if stored.operating_point.source == point.source == "chosen":
        keys = ("target", *(COST_OPTIONS if report.options.target in (None, "cost") else ()))
        return all(
            _normalize_setting(getattr(run.settings, key))
            == _normalize_setting(getattr(report.options, key))
            for key in keys
        )
    return run.headline.threshold == report.headline.threshold


def _normalize_setting(value: object) -> object:
    return "".join(value.casefold().split()) if isinstance(value, str) else value


def _build_series(runs: Sequence[HistoryRun], key: str) -> MetricSeries:
    """Return the comparable estimates of metric `key`; none if the current run has none."""
    strata: Mapping[int, Stratum] = {
        index: stratum for index, run in enumerate(runs) if (stratum := _get_stratum(run, key))
    }
    indexes = list(strata) if len(runs) - 1 in strata else []
    return MetricSeries([runs[i].label for i in indexes], indexes, [strata[i] for i in indexes])


def _get_stratum(run: HistoryRun, key: str) -> Stratum | None:
    """Return metric `key` of `run` with a standard error, or None if it cannot be tested."""
    estimate = run.metrics.get(key)
    if key in run.incomparable or not estimate or estimate.low is None or estimate.high is None:
        return None
    if estimate.se is None:  # the runs may have different confidence levels
        z = NormalDist().inv_cdf((1 + run.level) / 2)
        estimate = replace(estimate, se=(estimate.high - estimate.low) / (2 * z))
    size = compute_stratum_size(key, run.n, run.positive_count)
    return Stratum(estimate, size, run.clusters) if size > 0 else None
