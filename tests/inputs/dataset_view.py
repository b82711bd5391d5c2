"""Dataset as plain lists, to compare with what a test wrote."""

from collections import Counter

import numpy as np


class DatasetView:
    def __init__(self, dataset):
        self.dataset = dataset
        self.cases = dataset.tables[0]
        self.model = self.cases.models[0]

    def __getattr__(self, name):
        return getattr(self.dataset, name)

    def _decode_classes(self, codes):
        if codes is None:
            return None
        if codes.ndim == 2:
            return [{self.labels[i] for i in np.flatnonzero(row)} for row in codes.toarray()]
        return [None if code < 0 else self.labels[code] for code in codes]

    @property
    def truth(self):
        return self._decode_classes(self.cases.truth)

    @property
    def predicted(self):
        names = self._decode_classes(self.model.predicted)
        answered = self.model.get_answered_mask()
        return names and [name if answered[row] else None for row, name in enumerate(names)]

    @property
    def score(self):
        return _list_floats(self.model.score)

    @property
    def positive(self):
        return None if self.dataset.positive is None else self.labels[self.dataset.positive]

    @property
    def names(self):
        """The models of each table."""
        return [[model.name for model in cases.models] for cases in self.tables]

    @property
    def splits(self):
        return [self.cases.split.levels[code][0] for code in self.cases.split.codes]

    @property
    def rows(self):
        return self.rows_read, self.rows_without_truth, self.rows_without_output

    @property
    def readings_text(self):
        return "\n".join(f"{reading.role}: {reading.description}" for reading in self.readings)

    @property
    def case_counts(self):
        """How many cases there are of each kind, whatever the order or merging of rows."""
        cases, columns = self.cases, [self.truth]
        for model in cases.models:
            columns += [self._decode_classes(model.predicted), _list_floats(model.score)]
            columns.append(_list_floats(model.confidence))
            columns += [] if model.class_scores is None else map(_list_floats, model.class_scores.T)
        for column in filter(None, (cases.split, *cases.breakdowns)):
            columns.append([column.levels[code] for code in column.codes])
        columns.append(None if cases.cluster is None else cases.cluster.tolist())
        weights = [1] * len(self.truth) if cases.counts is None else cases.counts.tolist()
        totals = Counter()
        rows = zip(*(column for column in columns if column is not None), strict=True)
        for row, weight in zip(rows, weights, strict=True):
            totals[tuple(frozenset(v) if isinstance(v, set) else v for v in row)] += weight
        return dict(totals)

    @property
    def summary(self):
        return self.task, self.labels, self.positive, self.rows, self.case_counts


def _list_floats(values):
    return None if values is None else [None if np.isnan(v) else float(str(v)) for v in values]
