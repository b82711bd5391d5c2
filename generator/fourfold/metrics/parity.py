"""Parity ratios: a group's rate over the highest rate of any group."""

import math
from collections.abc import Sequence
from statistics import NormalDist

from fourfold.metrics.intervals import Estimate
from fourfold.metrics.sampling import Sampling

_MAX_LOG_RATIO = 700  # math.exp overflows above this


def estimate_parity_ratios(
    rates: Sequence[Estimate], sampling: Sampling
) -> tuple[list[Estimate], Estimate]:
    """Return each of `rates` over the highest, and the lowest of those ratios.

    `rates` are defined, at least two, and not all 0. The highest rate is selected from the data,
    which biases a ratio downwards, so upper bounds are widened for the number of comparisons.
    """
    order = sorted(range(len(rates)), key=lambda index: rates[index].value or 0)
    count, highest = len(rates), rates[order[-1]]
    ratios = [_divide_rates(rate, highest, count - 1, sampling) for rate in rates]
    # The highest group is below parity if the runner-up's true rate is the higher.
    if rates[order[-2]].value:
        ratios[order[-1]] = _divide_rates(highest, rates[order[-2]], count - 1, sampling)
    return ratios, _divide_rates(rates[order[0]], highest, math.comb(count, 2), sampling)


def _divide_rates(a: Estimate, b: Estimate, comparison_count: int, sampling: Sampling) -> Estimate:
    """Return `a` / `b`, capped at 1, with the square-and-add interval on the log scale."""
    assert a.value is not None and b.value
    ratio = a.value / b.value
    if a.low is None or a.high is None or b.low is None or b.high is None:
        return Estimate(min(ratio, 1.0), note=a.note or b.note)
    widening = NormalDist().inv_cdf(1 - (1 - sampling.level) / 2 / comparison_count) / sampling.z
    low, high = 0.0, 1.0
    if a.low > 0:
        low = ratio / math.exp(math.hypot(math.log(a.value / a.low), math.log(b.high / b.value)))
    if b.low > 0 and a.value:
        spread = math.hypot(math.log(a.high / a.value), math.log(b.value / b.low))
        high = ratio * math.exp(min(widening * spread, _MAX_LOG_RATIO))
    elif b.low > 0:
        high = widening**2 * a.high / b.low  # at a count of 0, Wilson's bound grows as z²
    return Estimate(min(ratio, 1.0), min(low, 1.0), min(high, 1.0), "mover-ratio")
