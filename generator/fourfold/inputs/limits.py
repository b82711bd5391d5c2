"""Sizes past which input is refused. docs/inputs.md lists them."""

MAX_CLASSES = 5_000
MAX_GROUPS = 1_000
MAX_RUNS = 1_000  # repeats × folds
MAX_COLUMNS = 20_000
MAX_DISTINCT_VALUES = 5_000_000  # in one text column; each list of labels counts as one value
MAX_CASES = 10**15  # integers up to this are exact as floats
MAX_FETCHED_ROWS = 5_000_000  # grouped rows that a lazy frame may return
MAX_COST = 1e15
MAX_WEIGHT = 1e100  # so that the sum of any number of rows is finite
