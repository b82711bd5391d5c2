"""Coverage of the intervals for groups and calibration, and false alarms by site and period.

    python -m tests.bench.coverage_groups

The model is calibrated and equally good in every site and month.
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np

from fourfold.metrics.intervals import estimate_proportion
from fourfold.metrics.parity import estimate_parity_ratios
from fourfold.metrics.sampling import Sampling
from tests import simulated

# Rows, prevalence, cluster size, the weight of a negative, sites and months.
SETTINGS = [
    (300, 0.3, 1, 1, 3, 4),
    (3000, 0.3, 1, 1, 10, 12),
    (3000, 0.02, 1, 1, 3, 6),
    (1500, 0.3, 5, 1, 3, 6),
    (20_000, 0.02, 1, 20, 3, 6),
]
METRICS = ("gini", "selection_rate", "diagnostic_odds_ratio", "observed_expected_ratio")
PARITY_RATES = [(0.3, 0.3), (0.2, 0.3), (0.3,) * 6, (0.1, 0.2, 0.3, 0.3)]


def simulate_report(setting, rng):
    """Return the report of one sample of `setting`, a row of SETTINGS."""
    row_count, prevalence, cluster_size, weight, site_count, month_count = setting
    table = simulated.generate_binary_table(rng, row_count, prevalence, 0.85, cluster_size)
    if weight > 1:
        table = replace(table, weights=np.where(table.truth, 1.0, weight))
        table = table.select_rows(rng.random(row_count) * table.weights < 1)
    # A cluster stays in one site, and its rows fall in any month.
    sites = rng.integers(site_count, size=row_count)[np.arange(table.row_count) // cluster_size]
    breakdowns = (
        simulated.build_categorical_column("site", sites),
        simulated.build_period_column(rng.integers(month_count, size=table.row_count)),
    )
    table = replace(table, breakdowns=breakdowns)
    return simulated.evaluate_table("binary", 2, table, threshold=prevalence)


def measure_setting(setting, runs):
    """Return the coverage of each interval and the rate of each finding in `setting`."""
    rng, prevalence = np.random.default_rng(setting[0]), setting[1]
    population = simulated.generate_binary_table(rng, 2_000_000, prevalence, 0.85)
    truths = simulated.evaluate_table(
        "binary", 2, population, threshold=prevalence
    ).headline.metrics
    outcomes = defaultdict(list)
    for _ in range(runs):
        report = simulate_report(setting, rng)
        for key in METRICS:
            if (estimate := report.headline.metrics[key]).low is not None:
                outcomes[key].append(not estimate.excludes(truths[key].value))
        curve = report.models[0].calibration_curve
        outcomes["reliability band"] += [
            low <= stated <= high
            for low, stated, high in zip(curve.low, curve.stated, curve.high, strict=True)
        ]
        outcomes["reliability bins"] += [b.low <= b.stated <= b.high for b in curve.bins]
        outcomes["gaps in scores"] += [not gap.difference.excludes(0) for gap in report.score_gaps]
        outcomes["trend"] += [
            not test.change.excludes(0) for test in report.timeline.tests if test.kind == "trend"
        ]
        for code in ("subgroup-gap", "performance-drift"):
            outcomes[f"`{code}` raised"].append(any(f.code == code for f in report.findings))
    return {name: np.mean(hits) for name, hits in outcomes.items()}


def measure_parity_coverage(rates, size, runs):
    """Return the coverage of the lowest parity ratio of groups of `size` with true `rates`."""
    rng, hit_count = np.random.default_rng(size), 0
    for _ in range(runs):
        estimates = [estimate_proportion(int(hits), size) for hits in rng.binomial(size, rates)]
        _, lowest = estimate_parity_ratios(estimates, Sampling())
        hit_count += not lowest.excludes(min(rates) / max(rates))
    return hit_count / runs


def main():
    """Run the simulations and print their table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    shares = defaultdict(list)
    for setting in SETTINGS:
        results = measure_setting(setting, runs)
        print(setting, {name: f"{share:.1%}" for name, share in results.items()}, flush=True)
        for name, share in results.items():
            shares[name].append(share)
    shares["parity ratio"] = [
        measure_parity_coverage(rates, size, 5 * runs)
        for rates in PARITY_RATES
        for size in (50, 500)
    ]
    print("\n| Interval or finding | Mean | Lowest | Highest |\n|---|--:|--:|--:|")
    for name, values in shares.items():
        print(f"| {name} | {np.mean(values):.1%} | {min(values):.1%} | {max(values):.1%} |")


if __name__ == "__main__":
    main()
