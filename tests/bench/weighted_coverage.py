"""Interval coverage and false alarm rates under sampling weights.

    make bench-coverage

Each design samples the same made-up models as an unweighted population, which gives true values.
"""

import argparse
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from tests import simulated
from tests.bench.coverage import STATISTICAL_FINDINGS, get_estimates

SIZES = (200, 2000)
POPULATION_SIZE = 1_500_000
PREVALENCE, THRESHOLD, CLASS_COUNT = 0.05, 0.15, 12
CLASS_RATES = np.geomspace(1, 0.1, CLASS_COUNT)  # the commoner classes are sampled less often
# The task, and the expected share of the population that is drawn.
DESIGNS = {
    "negatives down-sampled": ("binary", 0.0975),
    "prevalence option": ("binary", 0.0975),
    "log-normal weights": ("binary", 1),
    # In these two, the heavy stratum's few errors are often all unseen.
    "flagged and 5% of the rest": ("binary", 0.14),
    "flagged by another model": ("binary", 0.13),
    "costs by row": ("binary", 0.0975),
    "clusters, log-normal weights": ("binary", 1),
    "multiclass, by class": ("multiclass", 0.32),
    "multiclass, log-normal weights": ("multiclass", 1),
    "multilabel, log-normal weights": ("multilabel", 1),
}


def generate_population(design, rng, n, auc_step=0.04):
    """Return `n` unweighted rows for `design`."""
    task = DESIGNS[design][0]
    if task == "multiclass":
        return simulated.generate_multiclass_table(rng, n, CLASS_COUNT, 2)
    if task == "multilabel":
        return simulated.generate_multilabel_table(rng, n, CLASS_COUNT)
    prevalence = 0.3 if "log-normal" in design else PREVALENCE
    cluster_size = 4 if "clusters" in design and n < POPULATION_SIZE else 1
    table = simulated.generate_binary_table(rng, n, prevalence, 0.9, cluster_size, 2, auc_step)
    return replace(table, cost_fn=rng.lognormal(3, 1, n)) if design == "costs by row" else table


def draw_sample(design, rng, n, auc_step=0.04):
    """Return about `n` weighted rows under `design`."""
    table = generate_population(design, rng, round(n / DESIGNS[design][1]), auc_step)
    if "log-normal" in design:
        return replace(table, weights=rng.lognormal(0, 1, table.row_count))
    if design == "multiclass, by class":
        return simulated.subsample_table(rng, table, CLASS_RATES[table.truth])
    is_certain = table.truth == 1
    if "flagged" in design:
        is_certain = table.models["another" in design].score >= THRESHOLD
    table = simulated.subsample_table(rng, table, np.where(is_certain, 1, 0.05))
    return replace(table, weights=None) if design == "prevalence option" else table


def evaluate_design(design, table):
    """Return the report of `table` with the options of `design`."""
    task = DESIGNS[design][0]
    if task != "binary":
        return simulated.evaluate_table(task, CLASS_COUNT, table)
    return simulated.evaluate_table(
        task,
        2,
        table,
        threshold=THRESHOLD,
        cost_fn="amount" if design == "costs by row" else 5,
        cost_fp=1,
        prevalence=PREVALENCE if design == "prevalence option" else None,
    )


def get_interval_kind(key, estimate):
    """Return the row of the results table under which `estimate` is counted."""
    method = "delong" if estimate.method == "newcombe" else estimate.method
    return f"paired {method}" if key.endswith("difference") else method


def measure_coverage(design, runs):
    """Return, by size, each metric's (interval kind, coverage) and the share flagged rough."""
    rng = np.random.default_rng(list(DESIGNS).index(design))
    population = evaluate_design(design, generate_population(design, rng, POPULATION_SIZE))
    truths, results = get_estimates(population), {}
    for n in SIZES:
        hits, kinds, flagged_count = defaultdict(list), {}, 0
        for _ in range(runs):
            report = evaluate_design(design, draw_sample(design, rng, n))
            flagged_count += any(finding.code == "rough-intervals" for finding in report.findings)
            for key, estimate in get_estimates(report).items():
                if estimate.low is not None:
                    hits[key].append(estimate.low <= truths[key].value <= estimate.high)
                    kinds[key] = get_interval_kind(key, estimate)
        coverage = {key: (kinds[key], np.mean(values)) for key, values in hits.items()}
        results[n] = coverage, flagged_count / runs
    return results


def measure_false_alarms(design, n, runs):
    """Return each finding's rate on two equal, calibrated models with random groups and splits."""
    rng, counts = np.random.default_rng([list(DESIGNS).index(design), n]), Counter()
    for _ in range(runs):
        table = draw_sample(design, rng, 2 * n, auc_step=0)
        units = np.arange(table.row_count) if table.cluster is None else table.cluster
        split, site = (rng.integers(count, size=units[-1] + 1)[units] for count in (2, 3))
        table = replace(
            table,
            split=simulated.build_categorical_column("split", split, ["train", "test"]),
            breakdowns=(simulated.build_categorical_column("site", site),),
        )
        findings = evaluate_design(design, table).findings
        counts.update({finding.code for finding in findings if finding.model != "m1"})
    return {code: counts[code] / runs for code in STATISTICAL_FINDINGS}


def print_coverage(results_by_design):
    """Print the settings that cover under 90%, and the mean coverage by interval and by design."""
    by_kind, by_design = defaultdict(list), defaultdict(list)
    print("Weighted settings where an interval covered under 90%:")
    for design, results in results_by_design.items():
        for n, (coverage, flagged_share) in results.items():
            for kind, share in coverage.values():
                by_kind[kind].append(share)
                by_design[design].append(share)
            if low := [f"{key} {share:.0%}" for key, (_, share) in coverage.items() if share < 0.9]:
                print(f"  {design}, {n}: flagged in {flagged_share:.0%}; {', '.join(low)}")
    for heading, table in (("Interval", dict(sorted(by_kind.items()))), ("Design", by_design)):
        print(f"\n| {heading} | Mean coverage | Lowest |\n|---|--:|--:|")
        for name, shares in table.items():
            print(f"| {name} | {np.mean(shares):.1%} | {min(shares):.1%} |")


def main():
    """Run the simulations and print their tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--only", default="", help="a task, or 'alarms'")
    options = parser.parse_args()
    designs = [design for design, (task, _) in DESIGNS.items() if options.only in ("", task)]
    binary = [design for design, (task, _) in DESIGNS.items() if task == "binary"]
    settings = list(product(binary, SIZES)) if options.only in ("", "alarms") else []
    with ProcessPoolExecutor() as pool:
        results = pool.map(partial(measure_coverage, runs=options.runs), designs)
        alarms = [pool.submit(measure_false_alarms, *setting, options.runs) for setting in settings]
        print_coverage(dict(zip(designs, results, strict=True)))
    print(f"\n| Design | Rows | {' | '.join(STATISTICAL_FINDINGS)} |")
    print("|---|--:|" + "--:|" * len(STATISTICAL_FINDINGS))
    for (design, n), future in zip(settings, alarms, strict=True):
        rates = " | ".join(f"{rate:.1%}" for rate in future.result().values())
        print(f"| {design} | {n:,} | {rates} |")


if __name__ == "__main__":
    main()
