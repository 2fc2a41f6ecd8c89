"""The adapter that ships in the package."""

import shutil
from importlib.resources import files

import pytest
import tiny
from default_adapter import pack
from safetensors.torch import load_file, save_file

import modeling_ener
from ener.trainers import export, train
from modeling_ener import EvidentialNerPipeline
from modeling_ener.default_model import ADAPTER_FILE, load_default


@pytest.fixture
def packed(backbone, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(backbone("roberta"), "encoder")
    options = {"architecture": "dictionary", "learning_rate": 6e-3, "max_steps": 30}
    train(tiny.corpus(), "model", backbone="encoder", lora_rank=4, save_strategy="no", **options)
    pack(tmp_path / "model", "encoder", None, 4, tmp_path)
    return tmp_path


def test_an_adapter_gives_back_the_trained_model(packed):
    trained, merged = modeling_ener.load("model"), EvidentialNerPipeline(load_default(packed))
    found = trained("Ann left Oslo .", near_misses=True)
    assert found
    tiny.assert_same(merged("Ann left Oslo .", near_misses=True), found, 2e-3)


def test_another_encoder_is_refused(packed):
    weights = load_file("encoder/model.safetensors")
    weights["encoder.layer.0.output.dense.bias"][3] += 1e-6
    save_file(weights, "encoder/model.safetensors", {"format": "pt"})
    with pytest.raises(ValueError, match="not the encoder that the default model was trained on"):
        load_default(packed)


def test_the_adapter_is_small():
    assert len((files("modeling_ener") / ADAPTER_FILE).read_bytes()) < 20 * 10**6


@pytest.fixture(scope="module", params=[False, True], ids=["full", "fast"])
def default(request):
    return modeling_ener.load(fast=request.param)


def named(entities):
    return [(entity["word"], entity["entity_group"]) for entity in entities]


@pytest.mark.real_model
@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_it_reads_any_letter_case(default, case):
    expected = [(case("Marie Curie"), "PER"), (case("Warsaw"), "LOC")]
    assert named(default(case("Marie Curie left Warsaw on Monday."))) == expected


@pytest.mark.real_model
def test_the_names_of_a_list_stay_apart(default):
    names = ["Anna Lopez", "John Smith", "Peter Jones"]
    assert named(default("\n".join(["Present:", *names]))) == [(name, "PER") for name in names]


@pytest.mark.real_model
def test_it_doubts_a_strange_name_until_it_is_listed(default):
    (known,), (strange,) = default(["They flew to Warsaw.", "They talked about Vrolkzen."])
    assert strange["score"] < 0.9 < known["score"]
    assert strange["uncertainty"] > 2 * known["uncertainty"]
    for label in ("PER", "ORG", "LOC", "MISC"):
        assert named(default("They talked about Vrolkzen.", dictionary={"Vrolkzen": label})) == [("Vrolkzen", label)]


@pytest.mark.real_model
def test_context_decides_whether_a_listed_name_is_meant(default):
    film, hill = default(["We watched Up with the children.", "We walked up the hill."], dictionary={"Up": "MISC"})
    assert (named(film), hill) == ([("Up", "MISC")], [])


@pytest.mark.real_model
def test_exported_it_is_an_ordinary_model_with_its_card(tmp_path):
    export(None, tmp_path)
    assert modeling_ener.load(tmp_path)("Marie Curie left Warsaw.") == modeling_ener.load()("Marie Curie left Warsaw.")
    assert "dslim/bert-base-NER" in (tmp_path / "README.md").read_text(encoding="utf-8")
