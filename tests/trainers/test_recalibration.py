from dataclasses import replace
from random import Random

import pytest
import tiny

import modeling_ener
from ener.eval import evaluate
from ener.trainers import calibrate, export


def numbered(records):
    return [replace(record, text=f"{record.text} {number}") for number, record in enumerate(records)]


@pytest.fixture(scope="module")
def half_wrong():
    """Each sentence with its labels and without, so the model is right half of the time whatever its score."""
    twice = [record for record in tiny.corpus(100, 3) for _ in range(2)]
    return [replace(r, entities=r.entities * (i % 2)) for i, r in enumerate(numbered(twice))]


@pytest.fixture(scope="module")
def calibrated(trained, half_wrong, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrated")
    return calibrate(trained("tagger"), half_wrong, folder), modeling_ener.load(folder)


def test_scores_become_true_and_the_entities_stay(calibrated, trained, half_wrong):
    result, ner = calibrated
    figures = result.to_dict()
    assert figures["before"]["ece"] > 0.3 > 0.1 > figures["after"]["ece"]
    assert figures["before"]["f1"] == figures["after"]["f1"]
    fitted = evaluate(ner, half_wrong, resamples=0).to_dict()["ece"]
    assert figures["after"]["ece"] != pytest.approx(fitted)  # it was measured on texts that were left out
    assert fitted < 0.1


def test_a_target_out_of_reach_names_the_best(calibrated):
    result, ner = calibrated
    best = result.to_dict()["best_guarantees"]["precision"]
    assert 0.3 < best < 0.55
    with pytest.raises(ValueError, match=f"cannot support precision 0.95 at confidence 0.9; .* {best}$"):
        ner("Ann", precision=0.95)


@pytest.mark.parametrize("other", [{"min_score": 0.5}, {"precision": 0.3}, {"window": 20}, {"ignore_labels": ["PER"]}])
def test_what_would_void_a_guarantee_is_refused(calibrated, other):
    with pytest.raises(ValueError, match="together with"):
        calibrated[1]("Ann", recall=0.5, **other)


def test_guarantees_need_the_users_own_calibration(ner):
    with pytest.raises(ValueError, match="ener calibrate"):
        ner("Ann", recall=0.5)


def test_every_kind_of_model_keeps_its_guarantees(trained, kind, tmp_path):
    records = numbered(tiny.corpus(300, 3))
    Random(0).shuffle(records)  # a guarantee is for text like the sample, and the numbers grow
    calibrate(trained(kind), records[:200], tmp_path)
    ner = modeling_ener.load(tmp_path)
    for measure, target in {"precision": 0.7, "recall": 0.7}.items():
        assert evaluate(ner, records[200:], resamples=0, **{measure: target}).to_dict()[measure] >= target


def test_too_little_data_is_refused(trained, tmp_path):
    with pytest.raises(ValueError, match="too small"):
        calibrate(trained("tagger"), tiny.corpus(1) * 50, tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_changed_dictionary_ends_the_guarantees(trained, tmp_path, caplog):
    calibrate(trained("dictionary"), numbered(tiny.corpus(200, 3)), tmp_path)
    ner = modeling_ener.load(tmp_path)
    voting = modeling_ener.EvidentialEnsemble.of([modeling_ener.load(trained("dictionary")).model], [{}])
    voting.config.calibration = ner.model.config.calibration
    for model in (ner.model, voting):
        model.recognizer().options(precision=0.7)
        model.dictionary += modeling_ener.read_dictionary({"Lima": "PER"})
        with pytest.raises(ValueError, match="ener calibrate"):
            model.recognizer().options(precision=0.7)
    assert "its dictionary changed" in caplog.text
    ner.save_pretrained(tmp_path / "saved")
    export(tmp_path / "saved", tmp_path / "changed")
    assert "with a guarantee" in (tmp_path / "README.md").read_text("utf-8")
    assert "with a guarantee" not in (tmp_path / "changed" / "README.md").read_text("utf-8")
