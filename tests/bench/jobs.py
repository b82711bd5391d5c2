"""One timed job in a process of its own: python jobs.py JOB FILE.

Each job imports what it needs, since importing is part of its time. The peers' jobs run on Python
3.14, which has no lazy imports.
"""

import sys


def run_evidently_preset(path):
    """Save Evidently's classification report for the CSV at `path`."""
    import pandas as pd
    from evidently import BinaryClassification, DataDefinition, Dataset, Report
    from evidently.presets import ClassificationPreset

    task = BinaryClassification(target="label", prediction_probas="score")
    data = Dataset.from_pandas(pd.read_csv(path), DataDefinition(classification=[task]))
    Report([ClassificationPreset()]).run(data).save_html("evidently.html")


def run_sklearn_binary(path):
    """Print scikit-learn's binary metrics and save four plots for the CSV at `path`."""
    import matplotlib
    import pandas as pd
    from sklearn import calibration, metrics

    matplotlib.use("svg")
    table = pd.read_csv(path)
    truth, score = table["label"], table["score"]
    predicted = (score >= 0.5).astype(int)
    print(
        metrics.classification_report(truth, predicted), metrics.matthews_corrcoef(truth, predicted)
    )
    print(metrics.brier_score_loss(truth, score), metrics.log_loss(truth, score))
    metrics.ConfusionMatrixDisplay.from_predictions(truth, predicted).figure_.savefig("matrix.svg")
    for display in (
        metrics.RocCurveDisplay,
        metrics.PrecisionRecallDisplay,
        calibration.CalibrationDisplay,
    ):
        display.from_predictions(truth, score).figure_.savefig(f"{display.__name__}.svg")


def run_sklearn_classes(path):
    """Print scikit-learn's per-class metrics and AUC for the score matrix at `path`."""
    import numpy as np
    from sklearn import metrics

    scores, truth = np.load(path), np.load(path.replace(".npy", "-truth.npy"))
    print(metrics.classification_report(truth, scores.argmax(axis=1)))
    print(metrics.roc_auc_score(truth, scores, multi_class="ovr"))


def run_sklearn_string_labels(path):
    """Print scikit-learn's per-class metrics for the Parquet file at `path`."""
    import pandas as pd
    from sklearn import metrics

    table = pd.read_parquet(path)
    pair = table["label"], table["prediction"]
    print(metrics.classification_report(*pair), metrics.confusion_matrix(*pair))


def run_fairlearn_groups(path):
    """Time one model and 2 resamples without start-up; print that scaled to 3 and 100."""
    import time

    import pandas as pd
    from fairlearn.metrics import MetricFrame, false_positive_rate
    from sklearn.metrics import accuracy_score, precision_score, recall_score

    table = pd.read_csv(path)
    metric_functions = {
        "accuracy": accuracy_score,
        "precision": precision_score,
        "recall": recall_score,
        "fpr": false_positive_rate,
    }
    start = time.perf_counter()
    MetricFrame(
        metrics=metric_functions, y_true=table["label"], y_pred=(table["a"] >= 0.5).astype(int),
        sensitive_features=table["site"], n_boot=2, ci_quantiles=[0.025, 0.975],
    )  # fmt: skip
    print("seconds:", (time.perf_counter() - start) / 3 * 101 * 3)


def run_sliceline_search(path):
    """Print sliceline's slices of up to two conditions, and the seconds of its search alone."""
    import time

    import pandas as pd
    from sliceline.slicefinder import Slicefinder

    table = pd.read_csv(path)
    errors = (table.pop("label") != table.pop("prediction")).astype(float)
    finder = Slicefinder(alpha=0.95, k=5, max_l=2, min_sup=10, verbose=False)
    start = time.perf_counter()
    finder.fit(table, errors)
    print("seconds:", time.perf_counter() - start)
    print(finder.top_slices_)


def run_fourfold_search(path):
    """Print Fourfold's slices, and the seconds that it takes to encode, evaluate and search."""
    import time

    import pandas as pd

    import fourfold

    table = pd.read_csv(path)
    fourfold.evaluate(table.head(100), slice_on="all")  # imports, which neither job counts
    start = time.perf_counter()
    report = fourfold.evaluate(table, slice_on="all")
    print("seconds:", time.perf_counter() - start)
    print(report.findings)


def run_fourfold_arrays(path):
    """Save Fourfold's HTML report for the CSV at `path`, read with pandas."""
    import pandas as pd

    import fourfold

    table = pd.read_csv(path)
    fourfold.evaluate(table["label"], scores=table["score"]).save("api.html")


def run_fourfold_string_labels(path):
    """Print Fourfold's summary for the Parquet file at `path`, read with pandas."""
    import pandas as pd

    import fourfold

    table = pd.read_parquet(path)
    print(fourfold.evaluate(table["label"], table["prediction"]))


if __name__ == "__main__":
    globals()[f"run_{sys.argv[1]}"](sys.argv[2])
