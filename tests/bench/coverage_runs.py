"""Interval coverage and false alarms for ordered classes, repeats and cross-validation folds.

    make bench-coverage

The two models of each setting are equally good. Those of the folds are really trained. Other true
values come from one very large sample.
"""

import argparse
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import NormalDist

import numpy as np

from fourfold.dataset import CaseTable, ModelOutput
from fourfold.metrics.definitions import ORDINAL_METRICS
from tests import simulated

# The design, its cases, and: rows per cluster; repeats and seed spread; folds and repeats.
GRID = [
    *(("ordinal", n, 1) for n in (50, 200, 1000)),
    ("ordinal", 1000, 5),
    *(("repeats", 300, *parameters) for parameters in ((3, 0.05), (5, 0.3), (3, 0.5))),
    *(("folds", 200, *parameters) for parameters in ((5, 1), (10, 1), (5, 3))),
]
REPEAT_METRICS = ("accuracy", "recall", "precision", "f1", "roc_auc", "brier")
FINDINGS = ("rival-better", "order-disagrees", "near-chance", "miscalibrated")


def generate_ratings(rng, n, cluster_size):
    """Return five-point ratings by two equally good judges, whose errors clusters share."""
    cluster, edges = np.arange(n) // cluster_size, (-1.3, -0.5, 0.4, 1.2)
    quality, models = rng.normal(size=n), []
    for name in ("m0", "m1"):
        noise = 0.45 * (rng.normal(size=n)[cluster] + rng.normal(size=n))
        models.append(ModelOutput(name, np.digitize(quality + noise, edges)))
    truth = np.digitize(quality, edges)
    return CaseTable(truth, tuple(models), cluster=cluster if cluster_size > 1 else None)


def generate_repeats(rng, n, seed_effects):
    """Return two equal models' calibrated scores, with a repeat for each column of `seed_effects`.

    A seed's effect changes the separation of the classes, and 30% of the noise is its own.
    """
    truth, models = (rng.random(n) < 0.3).astype(np.int8), []
    shared = rng.normal(size=n)
    for index, effects in enumerate(seed_effects):
        separation = 1.6 + effects[:, None]
        noise = 0.6**0.5 * shared + 0.1**0.5 * rng.normal(size=n)
        noise = noise + 0.3**0.5 * rng.normal(size=(len(effects), n))
        logit = separation * (noise + separation * (truth - 0.5)) + np.log(0.3 / 0.7)
        score = 1 / (1 + np.exp(-logit.ravel()))
        models.append(ModelOutput(f"m{index}", score=score, score_kind="probability"))
    repeats = np.arange(seed_effects.shape[1]).repeat(n)
    column = simulated.build_categorical_column("seed", repeats)
    return CaseTable(np.tile(truth, seed_effects.shape[1]), tuple(models), repeat=column)


def generate_cross_validation(rng, n, fold_count, repeat_count):
    """Return out-of-fold scores of two nearest-mean classifiers on equally useful features."""
    truth = (np.arange(n) % 2).astype(np.int8)
    features = rng.normal(size=(2, n, 10)) + 0.4 * (truth[:, None] - 0.5)
    folds = np.array([rng.permutation(n) % fold_count for _ in range(repeat_count)])
    scores = np.empty((2, repeat_count, n))
    for repeat, fold in np.ndindex(repeat_count, fold_count):
        is_held_out = folds[repeat] == fold
        low, high = (features[:, ~is_held_out & (truth == c)].mean(axis=1) for c in (0, 1))
        centered = features[:, is_held_out] - (low + high)[:, None] / 2
        scores[:, repeat, is_held_out] = np.einsum("mif,mf->mi", centered, high - low)
    return CaseTable(
        np.tile(truth, repeat_count),
        tuple(ModelOutput(f"m{i}", score=scores[i].ravel(), score_kind="logit") for i in (0, 1)),
        repeat=simulated.build_categorical_column("repeat", np.arange(repeat_count).repeat(n)),
        fold=simulated.build_categorical_column("fold", folds.ravel()),
    )


def simulate_report(setting, rng, is_population=False):
    """Return the report of a sample from `setting`, or of a very large one."""
    design, n, *parameters = setting
    if design == "folds":
        return simulated.evaluate_table("binary", 2, generate_cross_validation(rng, n, *parameters))
    if design == "ordinal":
        table = generate_ratings(rng, *((500_000, 1) if is_population else (n, *parameters)))
        return simulated.evaluate_table("multiclass", 5, table, ordinal=True)
    repeat_count, spread = parameters
    effects = rng.normal(0, spread, (2, repeat_count))
    if is_population:
        quantiles = [NormalDist(0, spread).inv_cdf((index + 0.5) / 15) for index in range(15)]
        n, effects = 100_000, np.array([quantiles]) * spread / np.std(quantiles)
    return simulated.evaluate_table("binary", 2, generate_repeats(rng, n, effects))


def measure_setting(seeded_setting, runs):
    """Return the coverage of each (interval kind, metric), and the rate of each finding."""
    seed, setting = seeded_setting
    rng, design = np.random.default_rng(seed), setting[0]
    keys = {"ordinal": ORDINAL_METRICS, "repeats": REPEAT_METRICS, "folds": ()}[design]
    truths = simulate_report(setting, rng, is_population=True).headline.metrics
    hits, alarms = defaultdict(list), Counter()
    for run in range(runs):
        report = simulate_report(setting, rng)
        alarms.update({finding.code for finding in report.findings if finding.model != "m1"})
        if design == "ordinal":  # this finding arises only without the option
            table = generate_ratings(np.random.default_rng([seed, run]), *setting[1:])
            findings = simulated.evaluate_table("multiclass", 5, table).findings
            alarms["order-disagrees"] += any(f.code == "order-disagrees" for f in findings)
        for key in keys:
            hits[design, key].append(not report.headline.metrics[key].excludes(truths[key].value))
        for test in report.comparisons:  # the two models are equal, so the truth is 0
            hits[f"{design}, difference", test.metric].append(not test.difference.excludes(0))
    coverage = {key: np.mean(values) for key, values in hits.items()}
    return coverage, {code: alarms[code] / runs for code in FINDINGS}


def main():
    """Run the simulations and print their tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--only", default="", help="ordinal, repeats or folds")
    options = parser.parse_args()
    settings = [item for item in enumerate(GRID) if options.only in ("", item[1][0])]
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(measure_setting, runs=options.runs), settings))
    by_kind = defaultdict(list)
    print(f"| Setting | Mean coverage | {' | '.join(FINDINGS)} |\n|---|--:|" + "--:|" * 4)
    for (_, setting), (coverage, alarms) in zip(settings, results, strict=True):
        rates = " | ".join(f"{rate:.1%}" for rate in alarms.values())
        print(f"| {setting} | {np.mean(list(coverage.values())):.1%} | {rates} |")
        for (kind, _), share in coverage.items():
            by_kind[kind].append(share)
    print("\n| Interval | Mean coverage | Lowest |\n|---|--:|--:|")
    for kind, shares in by_kind.items():
        print(f"| {kind} | {np.mean(shares):.1%} | {min(shares):.1%} |")


if __name__ == "__main__":
    main()
