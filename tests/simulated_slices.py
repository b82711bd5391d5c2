"""Generates cases with features, in which a weak slice is present or absent by construction."""

from dataclasses import replace

import numpy as np

from fourfold.dataset import CaseTable, ModelOutput, NumericColumn
from tests.simulated import build_categorical_column, evaluate_table

# In each of these, errors do not depend on any feature within an actual class.
NULL_DESIGNS = (
    "plain", "rare errors", "class balance", "clusters", "few clusters", "weights", "costs",
    "two models", "ten classes",
)  # fmt: skip


def generate_report(rng, n, design, planted_rate=None):
    """Return the report of `n` cases of `design`, searched on ten features.

    With `planted_rate`, that is the first model's error rate where c2 is b and x1 is 75 or more.
    """
    cluster_size = {"clusters": 10, "few clusters": n // 20}.get(design, 1)
    cluster = np.arange(n) // cluster_size
    categories = rng.integers(4, size=(6, n))
    categories[:2] = categories[:2, cluster]  # constant within a cluster
    numbers = rng.integers(100, size=(4, n)).astype(float)
    class_count = 10 if design == "ten classes" else 2
    truth = (rng.random(n) < 0.3).astype(np.int8)
    rates = np.full(n, 0.005 if design == "rare errors" else 0.1)
    if design in ("class balance", "two models"):
        truth = (rng.random(n) < np.where(categories[0] == 0, 0.7, 0.05)).astype(np.int8)
        rates = np.where(truth, 0.4, 0.03)
    elif design == "ten classes":
        truth = (rng.integers(7, size=n) + categories[0]).astype(np.int8)
        rates = 0.02 + 0.04 * truth
    elif cluster_size > 1:
        rates = rng.beta(0.5, 4.5, n)[cluster]
    rival_rates = np.where(truth, 0.2, 0.06)
    if planted_rate:
        rates = np.where((categories[2] == 1) & (numbers[1] >= 75), planted_rate, rates)
    models = [
        ModelOutput(f"m{index}", ((truth + (rng.random(n) < model_rates)) % class_count))
        for index, model_rates in enumerate([rates, rival_rates][: 1 + (design == "two models")])
    ]
    features = [
        *(build_categorical_column(f"c{i}", codes, "abcd") for i, codes in enumerate(categories)),
        *(NumericColumn(f"x{index}", values) for index, values in enumerate(numbers)),
    ]
    table = CaseTable(truth, tuple(models), features=tuple(features))
    options = {"seed": int(rng.integers(1 << 30))}
    if cluster_size > 1:
        table = replace(table, cluster=cluster)
    elif design == "weights":
        table = replace(table, weights=rng.lognormal(0, 1, n) * np.where(categories[0], 1, 10))
    elif design == "costs":
        table = replace(table, cost_fn=np.exp(numbers[0] / 25 + rng.normal(size=n)))
        options |= {"cost_fn": "amount", "cost_fp": 1}
    return evaluate_table(
        "binary" if class_count == 2 else "multiclass", class_count, table, **options
    )


def has_planted_slice(report):
    """Return whether `report` has a slice on the planted columns, or on one of the two."""
    return any(
        {condition.column for condition in result.conditions} <= {"c2", "x1"}
        for result in report.slice_search.slices
    )
