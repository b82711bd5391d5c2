"""Parses rules such as 'recall.low[site=*]>=0.7', for the `require` and `target` options."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fourfold.errors import FourfoldError, Option
from fourfold.formatting import format_list
from fourfold.metrics.definitions import METRICS, Metric, find_metric
from fourfold.metrics.suggestions import suggest_statistic

_NUMBER_PATTERN = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?\s*%?"
_RULE_PATTERN = re.compile(
    rf"""(?:(?P<model>[^\[]+):)?
    (?P<metric>[^\[:.<>=]+)
    (?:\.(?P<bound>low|high)\s*)?
    (?:\[(?P<scopes>.+)\])?
    (?:\.(?P<trailing_bound>low|high))?\s*
    (?P<comparison>[<>]=?)\s*
    (?:(?P<limit>[-+]?{_NUMBER_PATTERN})|(?P<reference>.+))""",
    re.VERBOSE | re.IGNORECASE,
)
_MARGIN_PATTERN = re.compile(rf"(?:\s*[-+]\s*{_NUMBER_PATTERN})?", re.IGNORECASE)
_MAX_RULE_LENGTH = 500
_BASELINE = "baseline"


@dataclass(frozen=True)
class Rule:
    """A parsed bound on one metric."""

    text: str
    model: str | None
    metric: Metric
    bound: str  # the field of the `Estimate` that is compared: value, low or high
    scopes: tuple[str, ...]  # each a class or COLUMN=VALUE, where * matches every class or value
    comparison: str
    limit: float  # in a relative rule, the margin added to the other value
    from_baseline: bool
    reference_model: str | None = None  # the model of this run that the rule is relative to


def parse_gate_rules(
    texts: Sequence[str], model_names: Sequence[str], *, has_baseline: bool
) -> list[Rule]:
    """Return the rules of the `require` option. A baseline report hides a model of that name."""
    names = [name for name in model_names if not has_baseline or name.casefold() != _BASELINE]
    return [parse_rule(text, "require", names) for text in texts]


def _split_reference(text: str, model_names: Sequence[str]) -> list[tuple[str | None, str]]:
    """Return each reading of `text` as (model name, margin). The name None is the baseline."""
    readings: list[tuple[str | None, str]] = [
        (name, text.removeprefix(name)) for name in model_names if text.startswith(name)
    ]
    readings = [reading for reading in readings if _MARGIN_PATTERN.fullmatch(reading[1])]
    margin = text[len(_BASELINE) :]
    if not readings and text.lower().startswith(_BASELINE) and _MARGIN_PATTERN.fullmatch(margin):
        return [(None, margin)]
    return readings


def parse_rule(
    text: str, option_key: Literal["require", "target"], model_names: Sequence[str] | None = ()
) -> Rule:
    """Return the `Rule` in `text`, or raise an error that cites the option `option_key`.

    Its limit is a number, or "baseline" or one of `model_names` with an optional margin. If
    `model_names` is None they are not known yet, and any other text is taken for one.
    """
    normalized = text.strip().replace("≥", ">=").replace("≤", "<=")
    match = _RULE_PATTERN.fullmatch(normalized) if len(normalized) <= _MAX_RULE_LENGTH else None
    reference = match["reference"] if match else None
    readings = _split_reference(reference, model_names or ()) if reference else []
    if reference and model_names is None:
        readings = readings or [(reference, "")]
    if match is None or (reference and not readings):
        example = Option(option_key, "recall>=0.8")
        fix = t"Write it as {example}, with >=, >, <= or < and a decimal point."
        if reference and model_names and len(model_names) > 1:
            fix += t" The limit can also name a model: {format_list(model_names)}."
        if not reference and find_metric(re.split(r"[.\[]", normalized.rpartition(":")[2])[0]):
            fix += t" Keep the quotes: without them the shell takes > for a redirect and writes"
            fix += t" a file."
        raise FourfoldError(t"{Option(option_key)}: '{text:.80}' is not a rule.", fix)
    option, metric = Option(option_key, text), find_metric(match["metric"])
    if metric is None:
        name = match["metric"].strip()
        raise FourfoldError(
            t"{option}: there is no metric '{name}'.",
            suggest_statistic(name, METRICS) or f"The metrics are: {', '.join(METRICS)}.",
        )
    if len(readings) > 1:
        short, long = sorted((name or "" for name, _ in readings), key=len)[:2]
        raise FourfoldError(
            t"{option}: the limit can be the model '{long}', or '{short}' with a margin.",
            f"Write {long}+0 for the first, or put a space after {short} for the second.",
        )
    reference_model, margin = readings[0] if readings else (None, "")
    number = "".join((match["limit"] or margin or "0").split())
    limit = float(number.rstrip("%")) / (100 if number.endswith("%") else 1)
    low, high = metric.bounds
    if not (abs(limit) <= high - low if reference else low <= limit <= high):
        raise FourfoldError(
            t"{option}: {metric.name} runs from {low:g} to {high:g}, so the limit is out of range.",
            "Write a proportion as 0.8 or 80%.",
        )
    scopes = match["scopes"].split("][") if match["scopes"] else ()
    return Rule(
        text=text,
        model=match["model"] and match["model"].strip(),
        metric=metric,
        bound=(match["bound"] or match["trailing_bound"] or "value").lower(),
        scopes=tuple(scope.strip() for scope in scopes),
        comparison=match["comparison"],
        limit=limit,
        from_baseline=bool(reference) and reference_model is None,
        reference_model=reference_model,
    )
