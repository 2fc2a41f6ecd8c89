import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
import regex
from scipy.stats import binom

from ener.corpora.records import Record
from ener.eval import Evaluation, evaluate, predict
from modeling_ener.spans import Span

NAMES = {"Oslo": ("LOC", 0.9, 0.1), "Mira": ("PER", 0.8, 0.4), "Varn": ("MISC", 0.6, 0.3), "Lima": ("LOC", 0.7, 0.5)}


class FakePipeline:
    """Finds each of `NAMES` wherever it stands."""

    model = SimpleNamespace(config=SimpleNamespace(entity_types=["LOC", "MISC", "PER"]))

    def __init__(self):
        self.calls = []

    def __call__(self, inputs, **options):
        self.calls.append(options)
        for item in inputs:
            matches = regex.finditer("|".join(NAMES), item.get("text") or " ".join(item["tokens"]))
            keys = ("start", "end", "entity_group", "score", "uncertainty")
            yield [dict(zip(keys, match.span() + NAMES[match[0]], strict=True)) for match in matches]


def record(text, **labels):
    spans = (Span(text.index(word), text.index(word) + len(word), label) for word, label in labels.items())
    return Record(text, tuple(spans))


RIGHT, WRONG = record("Oslo", Oslo="LOC"), record("Oslo", Oslo="PER")
NEWS = [record("Mira left Oslo", Mira="PER", Oslo="LOC"), record("Lima met Voss", Lima="PER", Voss="PER")]
TWEETS = [record("Varn in Oslo", Varn="OTHER", Oslo="LOC"), record("Mira", Mira="LOC"), record("Lima", Lima="LOC")]


@pytest.fixture
def ner():
    return FakePipeline()


def evaluation_of(records, **options):
    return Evaluation(records, predict(FakePipeline(), records), **options)


def test_predict_takes_text_or_tokens_and_keeps_progress_off_stdout(ner, capsys):
    found = predict(ner, [Record("Mira"), Record("to Oslo", tokens=("to", "Oslo"))], progress=True, batch_size=2)
    assert [[entity["start"] for entity in entities] for entities in found] == [[0], [3]]
    assert ner.calls == [{"batch_size": 2}]
    printed = capsys.readouterr()
    assert not printed.out
    assert "2/2" in printed.err


def test_figures_overall_and_by_type(ner):
    result = evaluate(ner, NEWS, resamples=20).to_dict()
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    assert [result[key] for key in ("precision", "recall", "f1")] == pytest.approx([2 / 3, 2 / 4, 4 / 7])
    assert result["types"] == {
        "LOC": {"precision": 1 / 2, "recall": 1, "f1": 2 / 3, "support": 1, "predicted": 2},
        "PER": {"precision": 1, "recall": 1 / 3, "f1": 1 / 2, "support": 3, "predicted": 1},
    }
    assert result["recall_at_precision"] == {"0.9": 0.5, "0.95": 0.5, "0.99": 0.5}
    assert "inner_recall" not in result


def test_recall_on_inner_entities():
    bank = Record("Bank of Oslo, Varn", (Span(0, 18, "ORG"), Span(8, 12, "LOC"), Span(14, 18, "LOC")))
    result = evaluation_of([bank]).to_dict()
    assert (result["recall"], result["inner_recall"], result["inner_support"]) == (1 / 3, 1 / 2, 2)


def test_con_and_unc_auc(ner):
    result = evaluate(ner, NEWS, {"tweets": TWEETS}, resamples=0, batch_size=4).to_dict()
    tweets = result["shifted"]["tweets"]
    assert tweets["f1"] == 1 / 2
    assert tweets["con_auc"] == 3 / 4  # right tweets score 0.9 and 0.7, wrong ones 0.8 and 0.6
    assert tweets["unc_auc"] == 2.5 / 4  # wrong tweets have uncertainty 0.4 and 0.3, right news 0.4 and 0.1
    assert "unc_auc" not in result
    assert ner.calls == [{"batch_size": 4}] * 2


def test_a_type_that_the_model_lacks_is_a_named_miss(ner):
    evaluation = evaluate(ner, TWEETS, resamples=0)
    assert evaluation.to_dict()["unknown_types"] == ["OTHER"]
    assert evaluation.to_dict()["recall"] == 2 / 4
    assert "count as misses unless renamed: OTHER (1)" in evaluation.to_text()


@pytest.mark.parametrize(
    ("rename", "precision", "recall"),
    [
        ({"OTHER": "MISC"}, 3 / 4, 3 / 4),
        ({"MISC": "OTHER"}, 3 / 4, 3 / 4),
        ({"OTHER": "O"}, 2 / 4, 2 / 3),
        ({"OTHER": "O", "MISC": "O"}, 2 / 3, 2 / 3),
    ],
)
def test_renaming_applies_to_the_data_and_the_model(ner, rename, precision, recall):
    result = evaluate(ner, NEWS, {"tweets": TWEETS}, rename=rename, resamples=0).to_dict()["shifted"]["tweets"]
    assert (result["precision"], result["recall"], result["unknown_types"]) == (precision, recall, [])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([record("Oslo", Oslo="city")], {}, "types city; the model's types are LOC, MISC, PER"),
        ([Record("Oslo")], {}, "no labelled entities; the model's types are LOC, MISC, PER"),
        ([RIGHT], {"rename": {"LOC": "O"}}, "no labelled entities once LOC are dropped"),
        (NEWS, {"shifted": {"maps": [record("Oslo", Oslo="city")]}}, "maps has the types city"),
        (TWEETS, {"rename": {"OTHRE": "MISC"}}, "cannot rename OTHRE: .* LOC, MISC, OTHER, PER"),
    ],
)
def test_data_that_cannot_be_scored_is_refused_before_the_model_runs(ner, data, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(ner, data, **options)
    assert not ner.calls


def test_intervals_match_the_binomial_distribution():
    intervals = evaluation_of([RIGHT] * 140 + [WRONG] * 60).to_dict()["intervals"]
    assert intervals["recall"] == pytest.approx([end / 200 for end in binom.interval(0.95, 200, 0.7)], abs=0.006)


def test_documents_are_resampled_whole():
    records = [replace(RIGHT, document=0)] * 50 + [replace(WRONG, document=1)] * 50
    result = evaluation_of(records, resamples=100).to_dict()
    assert (result["resampled"], result["intervals"]["f1"]) == ("documents", [0, 1])


def test_two_documents_that_agree_by_chance_do_not_narrow_the_interval():
    records = [replace(record, document=number) for number in (0, 1) for record in [RIGHT, WRONG] * 25]
    assert evaluation_of(records).to_dict()["intervals"]["recall"] == pytest.approx([0.4, 0.6], abs=0.02)


def test_a_lone_document_is_resampled_by_record_and_a_lone_record_not_at_all():
    result = evaluation_of([replace(RIGHT, document=0), replace(WRONG, document=0)] * 50, resamples=100).to_dict()
    low, high = result["intervals"]["f1"]
    assert result["resampled"] == "records"
    assert 0.3 < low < 0.5 < high < 0.7
    assert evaluation_of([RIGHT]).to_dict()["intervals"] == {}


def test_the_seed_decides_the_intervals():
    first, again, other = (evaluation_of(TWEETS * 9, resamples=20, seed=seed).to_dict() for seed in (1, 1, 2))
    assert first == again != other


def test_the_summary_gives_values_intervals_and_types():
    lines = [" ".join(line.split()) for line in evaluation_of([RIGHT] * 2, name="dev.conll").to_text().splitlines()]
    assert lines[:2] == ["dev.conll", "Records: 2. Entities: 2 gold, 2 predicted."]
    assert {"F1 1.0000 1.0000 to 1.0000", "AUROC of score n/a", "LOC 1.0000 1.0000 1.0000 2 2"} <= set(lines)
