"""The coverage of each kind of 95% interval, and the false alarm rate of each finding.

    make bench-coverage

Each setting's true values come from one very large sample of the same made-up model.
"""

import argparse
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from fourfold.evaluation.baseline import BaselineReport
from fourfold.evaluation.record import serialize_report
from tests import simulated

SIZES = (50, 200, 1000, 5000)
GRID = [
    *(
        ("binary", 2, n, prevalence, auc, 1)
        for n, prevalence, auc in product(SIZES, (0.1, 0.3, 0.5), (0.75, 0.9))
    ),
    *(("binary", 2, n, 0.3, 0.85, 5) for n in SIZES),
    *(("binary", 2, n, 0.1, 0.85, 20) for n in (1000, 5000)),
    *(("multiclass", 10, n, None, separation, 1) for n, separation in product(SIZES, (2, 3))),
    *(("multiclass", 100, n, None, separation, 1) for n, separation in product(SIZES, (3, 4))),
    *(("multilabel", 10, n, None, None, 1) for n in SIZES),
]
STATISTICAL_FINDINGS = (
    *("subgroup-gap", "overfitting", "miscalibrated", "rival-better", "below-baseline"),
    *("backwards-score", "near-chance", "mostly-missed"),
)


def simulate_report(setting, rng, n):
    """Return the report of `n` cases drawn from `setting`, a row of GRID."""
    task, classes, _, prevalence, skill, cluster_size = setting
    if task == "binary":
        cases = simulated.generate_binary_table(rng, n, prevalence, skill, cluster_size, models=2)
        return simulated.evaluate_table(task, 2, cases, threshold=prevalence, cost_fn=5, cost_fp=1)
    if task == "multiclass":
        return simulated.evaluate_table(
            task, classes, simulated.generate_multiclass_table(rng, n, classes, skill)
        )
    return simulated.evaluate_table(
        task, classes, simulated.generate_multilabel_table(rng, n, classes)
    )


def get_estimates(report):
    """Return the headline metrics and model differences of `report`, by name."""
    metrics = {key: estimate for key, estimate in report.headline.metrics.items() if key != "cost"}
    return metrics | {
        f"{comparison.metric} difference": comparison.difference
        for comparison in report.comparisons
    }


def get_interval_kind(key, estimate, task):
    """Return the row of the results table under which `estimate` is counted."""
    method = "delong" if estimate.method == "newcombe" else estimate.method
    if key.endswith("difference"):
        return f"paired {method}"
    return f"{method}, {task}" if method in ("dirichlet", "delong") else method


def measure_coverage(seeded_setting, runs):
    """Return each metric's (interval kind, coverage), and the share of rough-intervals findings."""
    seed, setting = seeded_setting
    rng = np.random.default_rng(seed)
    population_size = 600_000 if setting[1] == 100 else 2_000_000
    truths = {
        key: estimate.value
        for key, estimate in get_estimates(
            simulate_report((*setting[:5], 1), rng, population_size)
        ).items()
    }
    hits_by_metric, kinds, flagged_count = defaultdict(list), {}, 0
    runs *= 3 if setting[0] == "binary" and setting[5] == 1 else 1  # these are quick
    for _ in range(runs):
        report = simulate_report(setting, rng, setting[2])
        flagged_count += any(finding.code == "rough-intervals" for finding in report.findings)
        for key, estimate in get_estimates(report).items():
            if estimate.low is not None:
                hits_by_metric[key].append(estimate.low <= truths[key] <= estimate.high)
                kinds[key] = (
                    "clusters" if setting[5] > 1 else get_interval_kind(key, estimate, setting[0])
                )
    return {
        key: (kinds[key], np.mean(hits)) for key, hits in hits_by_metric.items()
    }, flagged_count / runs


def measure_false_alarms(group_count, n, runs):
    """Return a table row of each finding's rate on data with no real effect."""
    rng, alarm_counts = (
        np.random.default_rng([group_count, n]),
        dict.fromkeys(STATISTICAL_FINDINGS, 0),
    )
    for _ in range(runs):
        cases = replace(
            simulated.generate_equal_models_table(rng, 2 * n),
            split=simulated.build_categorical_column(
                "split", np.arange(2 * n) % 2, ["train", "test"]
            ),
            breakdowns=(
                simulated.build_categorical_column("site", rng.integers(group_count, size=2 * n)),
            ),
        )
        baseline = simulated.evaluate_table(
            "binary", 2, simulated.generate_binary_table(rng, n, 0.3, 0.85)
        )
        report = simulated.evaluate_table(
            "binary", 2, cases, BaselineReport.parse(serialize_report(baseline), "before")
        )
        for code in {finding.code for finding in report.findings if finding.model != "m1"} & set(
            alarm_counts
        ):
            alarm_counts[code] += 1
    return (
        f"| {group_count} | {n:,} | "
        + " | ".join(f"{count / runs:.1%}" for count in alarm_counts.values())
        + " |"
    )


def main():
    """Run the simulations and print their tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--only", default="", help="a task, or 'alarms'")
    options = parser.parse_args()
    settings = [
        (seed, setting) for seed, setting in enumerate(GRID) if options.only in ("", setting[0])
    ]
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(measure_coverage, runs=options.runs), settings))
        cases = list(product((3, 30), (300, 3000))) if options.only in ("", "alarms") else []
        alarms = [pool.submit(measure_false_alarms, *case, options.runs) for case in cases]
    by_kind = defaultdict(list)
    print("Settings where an interval covered under 90%:")
    for (_, setting), (covered, flagged_share) in zip(settings, results, strict=True):
        for kind, share in covered.values():
            by_kind[kind].append(share)
        if undercovered := [
            f"{key} {share:.0%}" for key, (_, share) in covered.items() if share < 0.9
        ]:
            print(
                f"  {setting}: flagged in {flagged_share:.0%} of reports; {', '.join(undercovered)}"
            )
    print("\n| Interval | Mean coverage | Lowest |\n|---|--:|--:|")
    for kind, shares in sorted(by_kind.items()):
        print(f"| {kind} | {np.mean(shares):.1%} | {min(shares):.1%} |")
    print(
        f"\n| Groups | Cases | {' | '.join(STATISTICAL_FINDINGS)} |\n|--:|--:|"
        + "--:|" * len(STATISTICAL_FINDINGS)
    )
    print("\n".join(future.result() for future in alarms))


if __name__ == "__main__":
    main()
