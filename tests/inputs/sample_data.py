"""Made-up classes and scores that the input tests share."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

ROW_COUNT = 60
_rng = np.random.default_rng(3)
Y = _rng.integers(2, size=ROW_COUNT)
P = expit(_rng.normal(size=ROW_COUNT) + 2 * Y - 1).round(4)
PREDICTED_CLASS = (P >= 0.5).astype(int)
NAMES = np.array(["ant", "bee", "cat"])
K = _rng.integers(3, size=ROW_COUNT)
LOGITS = _rng.normal(size=(ROW_COUNT, 3)) + np.eye(3)[K]
PROBS = softmax(LOGITS, axis=1)
ARGMAX = PROBS.argmax(axis=1)
NOISE = _rng.random(ROW_COUNT).round(4)


def format_csv(*mappings, **columns):
    merged = {name: values for mapping in (*mappings, columns) for name, values in mapping.items()}
    return pd.DataFrame(merged).to_csv(index=False)


def name_class_columns(pattern, names=NAMES, values=PROBS):
    return {pattern.format(name): values[:, index] for index, name in enumerate(names)}


def to_strings(values):
    return [str(value) for value in values]
