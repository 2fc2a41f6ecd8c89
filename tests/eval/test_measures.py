from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics import f1_score, precision_score, recall_score
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve, roc_auc_score

from ener.corpora.records import Record
from ener.eval import judge, measure, recall_at_precision
from modeling_ener.spans import Span
from modeling_ener.tags import parse_tags, tags_to_spans

seeded = settings(derandomize=True, deadline=None)


def entity(start, end, label, score=0.5, **more):
    return {"start": start, "end": end, "entity_group": label, "score": score, **more}


def outcomes_of(scores, correct, missed=0):
    """One record for each prediction. The uncertainty is the score's complement."""
    gold = Record("a", (Span(0, 1, "X"),))
    records = [gold if right else Record("a") for right in correct] + [gold] * missed
    return judge(records, [[entity(0, 1, "X", score, uncertainty=1 - score)] for score in scores] + [[]] * missed)


@pytest.fixture(params=[1, 12], ids=["tied", "distinct"])
def sample(request):
    random = np.random.default_rng(0)
    scores = random.random(500).round(request.param) * 0.98 + 0.003  # off the edges of the bins
    return scores, random.random(500) < scores**0.5


def test_span_type_and_record_must_all_match():
    records = [Record("Oslo Lima", (Span(0, 4, "LOC"), Span(5, 9, "LOC"))), Record("Oslo")]
    predictions = [[entity(0, 4, "LOC"), entity(5, 9, "ORG"), entity(5, 8, "LOC")], [entity(0, 4, "LOC")]]
    outcomes = judge(records, predictions)
    assert outcomes.correct.tolist() == [True, False, False, False]
    assert outcomes.record.tolist() == [0, 0, 0, 1]
    assert outcomes.label.tolist() == ["LOC", "ORG", "LOC", "LOC"]
    assert outcomes.gold_found.tolist() == [True, False]


def test_a_gold_entity_goes_to_the_best_of_repeated_predictions():
    repeats = [entity(0, 4, "LOC", score) for score in (0.2, 0.9, 0.5)]
    assert judge([Record("Oslo", (Span(0, 4, "LOC"),))], [repeats]).correct.tolist() == [False, True, False]


def test_only_an_entity_inside_a_longer_one_is_inner():
    spans = [(2, 5, "A"), (0, 5, "A"), (0, 5, "B"), (0, 2, "A"), (4, 8, "A"), (9, 10, "A")]
    outcomes = judge([Record("x" * 10, tuple(Span(*span) for span in spans))], [[]])
    assert outcomes.gold_inner.tolist() == [True, False, False, True, False, False]


def test_each_record_needs_its_predictions():
    with pytest.raises(ValueError, match="2 records but 1"):
        judge([Record("a"), Record("b")], [[]])


@pytest.mark.parametrize("roles", ["BI", "BIES"])
@seeded
@given(st.data())
def test_precision_recall_and_f1_equal_seqevals(roles, data):
    names = ["O", *(f"{role}-{label}" for role in roles for label in ("LOC", "PER"))]
    tag = st.sampled_from(names)
    pair = st.tuples(tag, tag) | tag.map(lambda name: (name, name))
    sentences = data.draw(st.lists(st.lists(pair, min_size=1, max_size=12), min_size=1, max_size=6))
    gold, predicted = ([[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1))

    tags = parse_tags(names)
    records = [Record("", tuple(tags_to_spans(map(tags.get, row)))) for row in gold]
    ours = measure(judge(records, [[entity(*span) for span in tags_to_spans(map(tags.get, row))] for row in predicted]))

    for name, theirs in {"precision": precision_score, "recall": recall_score, "f1": f1_score}.items():
        assert ours[name] == pytest.approx(theirs(gold, predicted, zero_division=0))


def test_a_worked_example():
    outcomes = outcomes_of([1.0, 0.9, 0.65, 0.6, 0.0], [True, False, True, True, False], missed=1)
    assert measure(outcomes) == pytest.approx(
        {
            "precision": 3 / 5,
            "recall": 3 / 4,
            "f1": 2 / 3,
            "ece": (2 * (0.95 - 0.5) + 2 * (1 - 0.625) + 0) / 5,
            "auroc": 4 / 6,
            "aurc": (0 + 1 / 2 + 1 / 3 + 1 / 4 + 2 / 5) / 5,
            "uncertainty_auroc": 4 / 6,
        }
    )
    # Precision dips to a half and then recovers, so the first threshold that fails is not the last word.
    assert [recall_at_precision(outcomes, least) for least in (0.75, 0.76)] == [3 / 4, 1 / 4]


def test_ece_agrees_with_scikit_learns_bins(sample):
    scores, correct = sample
    precision, mean_score = calibration_curve(correct, scores, n_bins=10)
    sizes, _ = np.histogram(scores, bins=10, range=(0, 1))
    expected = np.average(abs(precision - mean_score), weights=sizes[sizes > 0])
    assert measure(outcomes_of(scores, correct))["ece"] == pytest.approx(expected)


def test_auroc_agrees_with_scikit_learn(sample):
    scores, correct = sample
    assert measure(outcomes_of(scores, correct))["auroc"] == pytest.approx(roc_auc_score(correct, scores))


@pytest.mark.parametrize("least", [0.8, 0.9, 0.95])
def test_recall_at_precision_agrees_with_scikit_learn(sample, least):
    scores, correct = sample
    precision, recall, _ = precision_recall_curve(correct, scores)
    assert recall_at_precision(outcomes_of(scores, correct), least) == pytest.approx(recall[precision >= least].max())


@seeded
@given(st.lists(st.tuples(st.sampled_from([0.2, 0.7, 1.0]), st.booleans()), min_size=1, max_size=5))
def test_aurc_is_the_mean_over_every_order_of_tied_scores(pairs):
    def area(order):
        wrong = [not right for _, right in sorted(order, key=lambda pair: -pair[0])]
        return sum(sum(wrong[:top]) / top for top in range(1, len(wrong) + 1)) / len(wrong)

    expected = np.mean([area(order) for order in permutations(pairs)])
    assert measure(outcomes_of(*zip(*pairs, strict=True)))["aurc"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("outcomes", "defined"),
    [
        (outcomes_of([], []), {"precision": 0, "recall": 0, "f1": 0}),
        (outcomes_of([], [], missed=2), {"precision": 0, "recall": 0, "f1": 0}),
        (outcomes_of([0.75, 1], [True, True]), {"precision": 1, "recall": 1, "f1": 1, "ece": 0.125, "aurc": 0}),
        (outcomes_of([0.75, 1], [False, False]), {"precision": 0, "recall": 0, "f1": 0, "ece": 0.875, "aurc": 1}),
    ],
    ids=["nothing", "no predictions", "all right", "all wrong"],
)
def test_undefined_measures_are_none_and_the_rest_plain_floats(outcomes, defined):
    measures = {name: value for name, value in measure(outcomes).items() if value is not None}
    assert measures == defined
    assert {type(value) for value in measures.values()} == {float}
