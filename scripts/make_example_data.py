"""Train the models behind the bundled tumour and digits reviews, and make up the fraud data.

    python scripts/make_example_data.py

The tumour and digits data come with scikit-learn, from the UCI Machine Learning Repository
(CC BY 4.0): Breast Cancer Wisconsin (Diagnostic), by Wolberg, Mangasarian, Street and Street; and
Optical Recognition of Handwritten Digits, by Alpaydin and Kaynak.
"""

import os
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fourfold import evaluate
from fourfold.resources import CONTENT

DATA_DIRECTORY = CONTENT / "reviews" / "data"
FRAUD_YEAR = 2025


def create_logistic_regression():
    """Return an unfitted logistic regression on standardized features."""
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


def predict_tumours():
    """Return each sample's split, diagnosis and two models' probabilities of malignancy."""
    data = load_breast_cancer()
    features = data.data[:, :10]  # the mean of each measurement over a sample's nuclei
    malignant = data.target == list(data.target_names).index("malignant")
    rows = np.arange(len(malignant))
    train, rest = train_test_split(rows, train_size=0.4, stratify=malignant, random_state=0)
    validation, test = train_test_split(
        rest, train_size=0.5, stratify=malignant[rest], random_state=0
    )
    table = pd.DataFrame({"split": "train", "diagnosis": data.target_names[data.target]})
    table.loc[validation, "split"], table.loc[test, "split"] = "validation", "test"
    models = {
        "logistic": create_logistic_regression(),
        "forest": RandomForestClassifier(random_state=0),
    }
    for name, model in models.items():
        table[name] = model.fit(features[train], malignant[train]).predict_proba(features)[:, 1]
    return table


def predict_digits():
    """Return each test image's label and predicted class probabilities."""
    features, digit = load_digits(return_X_y=True)
    # In file order, so that the test images are mostly by other writers than the training ones.
    train, test = train_test_split(np.arange(len(digit)), train_size=0.5, shuffle=False)
    model = create_logistic_regression().fit(features[train], digit[train])
    table = pd.DataFrame(model.predict_proba(features[test])).add_prefix("prob_")
    table.insert(0, "label", digit[test])
    return table


def simulate_fraud(year=FRAUD_YEAR):
    """Return a year of made-up card payments: every fraud, and 1 in 50 of the others.

    From August 2025, most frauds look like ordinary payments. Online ones for travel always do.
    """
    rng, count, negative_weight = np.random.default_rng(FRAUD_YEAR - year), 120_000, 50
    dates = np.datetime64(f"{year}-01-01") + rng.integers(365, size=count).astype("timedelta64[D]")
    channel = rng.choice(["shop", "online", "phone"], count, p=[0.45, 0.4, 0.15])
    merchant = rng.choice(["groceries", "electronics", "travel"], count, p=[0.4, 0.3, 0.3])
    is_fraud = rng.random(count) < 0.008
    separation = np.where(dates < np.datetime64("2025-08-01"), 3.0, 2.2)
    separation[(channel == "online") & (merchant == "travel")] = 1.2
    signal = rng.normal(size=count) + separation * is_fraud
    table = pd.DataFrame(
        {
            "date": dates,
            "channel": channel,
            "merchant": merchant,
            "amount": rng.lognormal(3.8 + 1.2 * is_fraud, 0.8).round(2),
            "outcome": np.where(is_fraud, "fraud", "genuine"),
            "score": (1 / (1 + np.exp(-2.5 * (signal - 1.25)) * 124)).round(6),
            "sample_weight": np.where(is_fraud, 1, negative_weight),
        }
    )
    return table[rng.random(count) * table["sample_weight"] < 1].sort_values("date", kind="stable")


def write_fraud_history():
    """Write a report of each of the four years before FRAUD_YEAR, dated the January after it."""
    for year in range(FRAUD_YEAR - 4, FRAUD_YEAR):
        date = datetime(year + 1, 1, 15, tzinfo=UTC)
        os.environ["SOURCE_DATE_EPOCH"] = str(int(date.timestamp()))
        report = evaluate(
            simulate_fraud(year),
            title=f"Card fraud in {year} (made-up data)",
            truth="outcome",
            score="score",
            positive="fraud",
            sample_weight="sample_weight",
            threshold=0.3 if year == FRAUD_YEAR - 4 else 0.1,
            cost_fn="amount",
            cost_fp=8,
        )
        report.save(DATA_DIRECTORY / f"fraud-{year}.json")


def main():
    """Write tumour.csv, digits.csv, fraud.csv and the earlier fraud reports to DATA_DIRECTORY."""
    tables = {"tumour": predict_tumours(), "digits": predict_digits(), "fraud": simulate_fraud()}
    for name, table in tables.items():
        table.to_csv(
            DATA_DIRECTORY / f"{name}.csv", index=False, float_format="%.6g", lineterminator="\n"
        )
    write_fraud_history()


if __name__ == "__main__":
    main()
