import evaluate
import numpy as np
import pytest

from ener.eval import METRIC_PATH

OSLO = {"entity_group": "LOC", "word": "Oslo", "start": 0, "end": 4, "score": 0.75, "uncertainty": 0.1}
LIMA = {"entity_group": "PER", "word": "Lima", "start": 5, "end": 9, "score": 0.25, "uncertainty": 0.6}
PREDICTIONS = [[], [OSLO, LIMA], []]
REFERENCES = [[], [{"start": 0, "end": 4, "label": "LOC"}], [OSLO, LIMA]]
EXPECTED = {"precision": 1 / 2, "recall": 1 / 3, "f1": 0.4, "ece": 0.25, "auroc": 1, "aurc": 0.25}


@pytest.fixture
def metric(tmp_path, monkeypatch):
    monkeypatch.setattr(evaluate.config, "HF_EVALUATE_OFFLINE", True)
    return evaluate.load(METRIC_PATH, cache_dir=str(tmp_path))


def test_it_takes_the_pipelines_entities(metric):
    assert metric.compute(predictions=PREDICTIONS, references=REFERENCES) == EXPECTED | {"uncertainty_auroc": 1}


def test_it_takes_a_stock_pipelines_entities_one_text_at_a_time(metric):
    for entities, reference in zip(PREDICTIONS, REFERENCES, strict=True):
        stock = [{key: entity[key] for key in entity.keys() - {"uncertainty"}} for entity in entities]
        metric.add(prediction=[one | {"score": np.float32(one["score"])} for one in stock], reference=reference)
    assert metric.compute() == EXPECTED | {"uncertainty_auroc": None}
