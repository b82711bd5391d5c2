"""Each threshold in a rule, from both sides."""

import numpy as np
import pandas as pd
import pytest

from fourfold.errors import FourfoldError
from fourfold.inputs.questions import InputQuestion
from tests.inputs.sample_data import format_csv

QUESTION, ERROR = "question", "error"


@pytest.fixture
def observe(read_input):
    """Return `get_value` of the dataset, or QUESTION or ERROR."""

    def observe(get_value, content, **options):
        try:
            return get_value(read_input(content, **options))
        except InputQuestion:
            return QUESTION
        except FourfoldError:
            return ERROR

    return observe


def count_cases(result):
    return result.rows_read


def has_score(result):
    return result.score is not None


def get_names(result):
    return result.names


def cycle_labels(row_count, class_count=2):
    return np.arange(row_count) % class_count


CELLS = {"label": [1, 1, 0, 0], "pred": [1, 0, 1, 0]}


@pytest.mark.parametrize(("column_count", "expected"), [(6, 100), (7, QUESTION)])
def test_width_of_a_table_of_counts(observe, column_count, expected):
    constants = {f"c{index}": "x" for index in range(column_count - 3)}
    assert observe(count_cases, format_csv(CELLS, constants, n=25)) == expected


@pytest.mark.parametrize(("column_count", "expected"), [(12, QUESTION), (13, 4)])
def test_width_at_which_a_vague_count_is_a_feature(observe, column_count, expected):
    constants = {f"c{index}": "x" for index in range(column_count - 3)}
    assert observe(count_cases, format_csv(CELLS, constants, size=25)) == expected


@pytest.mark.parametrize(("sites", "expected"), [("aabb", 100), ("aabc", QUESTION)])
def test_density_of_a_table_of_counts(observe, sites, expected):
    assert observe(count_cases, format_csv(CELLS, site=list(sites), n=25)) == expected


@pytest.mark.parametrize(("share", "expected"), [(0.402, 100), (0.41, QUESTION)])
def test_precision_of_shares_beside_counts(observe, share, expected):
    table = format_csv(CELLS, n=[40, 30, 20, 10], share=[share, 0.3, 0.2, 0.1])
    assert observe(count_cases, table) == expected


@pytest.mark.parametrize(("row_count", "expected"), [(19, QUESTION), (20, 20)])
def test_rows_that_show_n_to_be_a_row_number(observe, row_count, expected):
    table = format_csv(n=np.arange(row_count) + 1, label=cycle_labels(row_count), pred=1)
    assert observe(count_cases, table) == expected


@pytest.mark.parametrize(("value_count", "expected"), [(30, QUESTION), (31, 61)])
def test_values_at_which_a_model_column_is_a_feature(observe, value_count, expected):
    models = np.repeat(range(value_count), 2)[1:]
    assert (
        observe(count_cases, format_csv(model=models, label=cycle_labels(len(models)), pred=1))
        == expected
    )


@pytest.mark.parametrize(("shared", "expected"), [(96, [["a", "b"]]), (95, QUESTION)])
def test_cases_that_stacked_models_share(observe, shared, expected):
    first = pd.DataFrame({"id": range(100), "label": cycle_labels(100), "pred": 1, "model": "a"})
    table = pd.concat([first, first[:shared].assign(model="b")]).to_csv(index=False)
    assert observe(get_names, table) == expected


@pytest.mark.parametrize(("id_count", "expected"), [(11, 1), (10, 0)])
def test_rows_for_each_id(observe, id_count, expected):
    table = format_csv(store_id=cycle_labels(100, id_count), label=cycle_labels(100), pred=1)
    assert observe(lambda result: len(result.cases.ids), table) == expected


@pytest.mark.parametrize(("shared", "expected"), [(21, QUESTION), (20, 40)])
def test_overlap_that_suggests_a_join(observe, shared, expected):
    names = [f"case {index}" for index in range(40)]
    others = [*names[:shared], *(f"other {index}" for index in range(40 - shared))]
    files = {
        "p.csv": format_csv(who=others[::-1], pred=1),
        "t.csv": format_csv(who=names, label=cycle_labels(40)),
    }
    assert observe(count_cases, files) == expected


@pytest.mark.parametrize(("class_rows", "expected"), [(21, [["xgb_pred"]]), (20, QUESTION)])
def test_share_of_classes_in_a_qualified_prediction(observe, class_rows, expected):
    table = format_csv(
        label=["a", "b"] * 20, xgb_pred=["a"] * class_rows + ["z"] * (40 - class_rows)
    )
    assert observe(get_names, table) == expected


@pytest.mark.parametrize(("right", "expected"), [(94, [["label"]]), (95, QUESTION)])
def test_accuracy_at_which_a_label_is_a_copy_of_the_truth(observe, right, expected):
    truth = cycle_labels(100)
    submitted = np.where(np.arange(100) < right, truth, 1 - truth)
    files = {"p.csv": format_csv(label=submitted, site="x"), "t.csv": format_csv(label=truth)}
    assert observe(get_names, files) == expected


def create_scores(inversions):
    """Return 10 + 10 predictions and scores whose AUC is 1 - `inversions` / 100."""
    negatives, positives = np.arange(10) / 50 + 0.1, np.arange(10) / 50 + 0.6
    for index in range(inversions // 10 + 1):
        passed = min(10, inversions - 10 * index)
        if passed:
            positives[index] = negatives[10 - passed] - 0.001 * (index + 1)
    return np.repeat([0, 1], 10), np.concatenate([negatives, positives]).round(4)


@pytest.mark.parametrize(
    ("name", "inversions", "expected"),
    [
        ("score", 9, True),
        ("score", 11, QUESTION),
        ("risk_score", 1, True),
        ("risk_score", 3, False),
    ],
)
def test_auc_of_a_score_against_the_predictions(observe, name, inversions, expected):
    predicted, score = create_scores(inversions)
    table = format_csv({name: score}, label=cycle_labels(20), pred=predicted)
    assert observe(has_score, table) == expected


@pytest.mark.parametrize(("dropped", "expected"), [(0, True), (1, QUESTION)])
def test_rows_that_show_a_correlation(observe, dropped, expected):
    predicted, score = (values[dropped:] for values in create_scores(1))
    table = format_csv(label=cycle_labels(len(score)), pred=predicted, score=score)
    assert observe(has_score, table) == expected


@pytest.mark.parametrize(("side_count", "expected"), [(5, True), (4, QUESTION)])
def test_rows_that_show_a_high_threshold(observe, side_count, expected):
    predicted = np.repeat([0, 1], side_count)
    table = format_csv(label=predicted, pred=predicted, score=0.6 + 0.3 * predicted)
    assert observe(has_score, table) == expected


def format_class_scores(name, moved, row_count=150):
    """Return a table whose predictions differ from the arg max in `moved` rows."""
    best = cycle_labels(row_count, 3)
    scores = {f"p_{label}": 0.2 + 0.4 * (best == index) for index, label in enumerate("abc")}
    predicted = np.array(list("abc"))[np.where(np.arange(row_count) < moved, (best + 1) % 3, best)]
    truth = np.array(list("abc"))[np.arange(row_count) // 2 % 3]
    return format_csv(scores, {name: predicted}, label=truth)


@pytest.mark.parametrize(
    ("name", "moved", "expected"),
    [("pred", 48, False), ("pred", 51, QUESTION), ("response", 3, False), ("response", 4, True)],
)
def test_agreement_of_predictions_with_the_highest_score(observe, name, moved, expected):
    table = format_class_scores(name, moved)
    assert observe(lambda result: result.model.highest_score, table) == expected


@pytest.mark.parametrize(("lowest", "expected"), [(0.33, True), (0.32, QUESTION)])
def test_confidence_among_three_classes(observe, lowest, expected):
    table = format_csv(label=list("abc"), pred=list("abb"), score=[lowest, 0.5, 0.9])
    assert observe(lambda result: result.model.confidence is not None, table) == expected


@pytest.mark.parametrize(("lowest", "expected"), [(0.5, 0.1), (0.49, QUESTION)])
def test_confidence_among_two_classes(observe, lowest, expected):
    table = format_csv(label=[1, 0, 1, 0], pred=[1, 0, 0, 1], score=[lowest, 0.9, 0.6, 0.8])
    assert observe(lambda result: result.score[1], table) == expected


@pytest.mark.parametrize(("highest", "expected"), [(10, False), (11, QUESTION)])
def test_a_rating_or_a_percentage(observe, highest, expected):
    table = format_csv(label=list("abc"), pred=list("abb"), confidence=[highest, 5, 7])
    assert observe(lambda result: result.model.confidence is not None, table) == expected


@pytest.mark.parametrize(("noise", "expected"), [(0.1, [["proba"]]), (0.6, QUESTION)])
def test_correlation_of_a_logit_with_its_probability(observe, noise, expected):
    logits = np.linspace(-3, 3, 40)
    noisy = logits + noise * (-1) ** np.arange(40)
    table = format_csv(label=cycle_labels(40), proba=1 / (1 + np.exp(-logits)), logit=noisy)
    assert observe(get_names, table) == expected


@pytest.mark.parametrize(("highest", "expected"), [(1.00009, "probability"), (1.00011, "raw")])
def test_range_of_a_probability(observe, highest, expected):
    table = format_csv(label=[1, 0], score=[highest, 0.2])
    assert observe(lambda result: result.model.score_kind, table) == expected


@pytest.mark.parametrize(
    ("class_count", "total", "expected"),
    [(20, 0.98, "probability"), (20, 0.97, "raw"), (21, 0.96, "probability"), (21, 0.94, "raw")],
)
def test_sum_of_class_probabilities(observe, class_count, total, expected):
    scores = {f"prob_{index}": total / class_count for index in range(class_count)}
    table = format_csv(scores, label=range(class_count))
    assert observe(lambda result: result.model.score_kind, table) == expected


@pytest.mark.parametrize(("swapped", "expected"), [(8, 108), (10, QUESTION)])
def test_rows_that_show_swapped_score_columns(observe, swapped, expected):
    best = np.concatenate([cycle_labels(swapped), np.full(100, 2)])
    predicted = np.array(list("bac"))[best]
    scores = {f"p{index}": 0.2 + 0.4 * (best == index) for index in range(3)}
    assert observe(count_cases, format_csv(scores, label=predicted, pred=predicted)) == expected


@pytest.mark.parametrize(("distinct", "expected"), [(20, QUESTION), (21, 40)])
def test_values_at_which_a_second_truth_is_an_id(observe, distinct, expected):
    table = format_csv(label=cycle_labels(40), pred=1, reference=cycle_labels(40, distinct))
    assert observe(count_cases, table) == expected


@pytest.mark.parametrize(
    ("truth", "expected"),
    [
        (np.arange(20) * 7, 20),
        (np.arange(21) * 7, ERROR),
        (np.tile(np.arange(21) * 7, 10), 210),
        (np.tile(np.arange(21) * 7, 10)[1:], ERROR),
        (np.tile(np.arange(10) + 0.5, 2), 20),
        (np.tile(np.arange(10) + 0.5, 2)[1:], ERROR),
    ],
)
def test_values_at_which_the_truth_is_a_measurement(observe, truth, expected):
    assert observe(count_cases, format_csv(label=truth, pred=np.roll(truth, 1))) == expected


@pytest.mark.parametrize(
    ("class_count", "row_count", "answers", "is_named"),
    [
        (2, 200, ["refused"] * 5, True),
        (2, 200, ["refused"] * 4, False),
        (2, 19, ["fox"], True),
        (2, 20, ["fox"], False),
        (11, 220, ["fox"], True),
        (10, 220, ["fox"], False),
        (2, 200, ["cannot say which"] * 5, True),
        (2, 200, ["I cannot say which"] * 5, False),
        (2, 200, ["MRN-445566"] * 20, False),
    ],
)
def test_stray_answers_that_are_named(observe, class_count, row_count, answers, is_named):
    truth = [
        f"{'abcdefghijk'[index]}x" for index in cycle_labels(row_count + len(answers), class_count)
    ]
    table = format_csv(label=truth, pred=[*truth[:row_count], *answers])
    assert observe(lambda result: answers[0] in result.labels, table, min_group_size=5) == is_named


@pytest.mark.parametrize(
    ("name", "level_count", "row_count", "is_refused"),
    [
        ("town", 9, 9, False),
        ("town", 10, 19, True),
        ("town", 10, 20, False),
        ("store_id", 10, 199, True),
        ("store_id", 10, 200, False),
        ("patient_id", 2, 200, True),
    ],
)
def test_groups_that_are_ids(observe, name, level_count, row_count, is_refused):
    table = format_csv(
        {name: cycle_labels(row_count, level_count)}, label=cycle_labels(row_count), pred=1
    )
    assert observe(count_cases, table, by=name) == (ERROR if is_refused else row_count)


@pytest.mark.parametrize(("size", "expected"), [(5, ("b",)), (4, ("(small groups)",))])
def test_size_at_which_a_group_is_named(observe, size, expected):
    table = format_csv(site=["a"] * 9 + ["b"] * size, label=cycle_labels(9 + size), pred=1)
    levels = observe(
        lambda result: result.cases.breakdowns[0].levels, table, by="site", min_group_size=5
    )
    assert levels == (("a",), expected)


@pytest.mark.parametrize(("run_count", "expected"), [(9, [["a", "b"]]), (8, [["a"], ["b"]])])
def test_changes_of_class_that_pair_models_by_position(observe, run_count, expected):
    table = format_csv(label=np.repeat(cycle_labels(run_count), 10), pred=1)
    assert observe(get_names, {"a.csv": table, "b.csv": table}) == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["a", "b", "a|b"], "multilabel"),
        (["a", "b", "a|c", "b|c"], QUESTION),
        (["a", "b", "a|c", "b|d"], "multiclass"),
        (["a", "a|c", "a|c|d", "a|c|d|e", "c|d|e"], "multilabel"),
        (["a", "b", "c", "a b", "a c"], "multiclass"),
        (["a", "b", "c", "a b", "a c", "b c"], QUESTION),
    ],
)
def test_evidence_for_a_separator_between_labels(observe, cells, expected):
    assert observe(lambda result: result.task, format_csv(label=cells, pred=cells)) == expected
