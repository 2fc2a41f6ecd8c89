"""Wrapping stock checkpoints, and opening saved folders."""

import json
import shutil
from pathlib import Path

import pytest
import tiny
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForTokenClassification, AutoTokenizer

import modeling_ener
from modeling_ener import EvidentialForTokenClassification, EvidentialNerPipeline

IOB = ("O", "B-LOC", "I-LOC")
SAVED = sorted(Path(__file__).parent.glob("format_*/*/"))


def edit_json(path, change):
    content = json.loads(path.read_text(encoding="utf-8"))
    change(content)
    path.write_text(json.dumps(content), encoding="utf-8")


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained("tagger"), tmp_path / "model")


@pytest.mark.parametrize("model_type", ["bert", "roberta", "distilbert", "modernbert", "xlm-roberta"])
def test_a_stock_checkpoint_keeps_its_logits_through_wrapping_and_saving(backbone, model_type, tmp_path):
    source = shutil.copytree(backbone(model_type, labels=IOB), tmp_path / "stock")
    ids = AutoTokenizer.from_pretrained(source)(["Ann left Oslo", "so"], padding=True, return_tensors="pt")
    expected = AutoModelForTokenClassification.from_pretrained(source)(**ids).logits
    real, wrapped = ids["attention_mask"].bool(), modeling_ener.load(source)
    wrapped.save_pretrained(tmp_path / "ours")
    shutil.rmtree(source)
    for ner in (wrapped, modeling_ener.load(tmp_path / "ours")):
        torch.testing.assert_close(ner.model(**ids).logits[real], expected[real])
    assert str(tmp_path) not in (tmp_path / "ours" / "config.json").read_text()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_stock_checkpoint_in_half_precision(backbone, dtype):
    ner = modeling_ener.load(backbone(labels=IOB), dtype=dtype)
    assert {weight.dtype for weight in ner.model.parameters()} == {dtype}
    assert json.dumps(ner("Ann left Oslo", near_misses=True), allow_nan=False) != "[]"


@pytest.mark.parametrize(("favourite", "scheme"), [("I-LOC", "IOB1"), ("B-LOC", "IOB2"), ("O", "IOB1")])
def test_iob1_is_told_from_iob2_by_what_the_model_does(backbone, favourite, scheme, tmp_path):
    stock = AutoModelForTokenClassification.from_pretrained(shutil.copytree(backbone(labels=IOB), tmp_path / "stock"))
    stock.classifier.bias.data[IOB.index(favourite)] = 20
    stock.save_pretrained(tmp_path / "stock")
    assert modeling_ener.load(tmp_path / "stock").model.config.scheme == scheme


def test_a_stated_scheme_is_saved(backbone, tmp_path):
    for scheme in ("IOB1", "IOB2"):
        modeling_ener.load(backbone(labels=IOB), scheme=scheme).save_pretrained(tmp_path / scheme)
        assert modeling_ener.load(tmp_path / scheme).model.config.scheme == scheme


def test_an_untrained_encoder_is_not_taken_for_a_model(backbone):
    with pytest.raises(ValueError, match="ener train"):
        modeling_ener.load(backbone())


def test_missing_weights_are_an_error(folder):
    weights = load_file(folder / "model.safetensors")
    save_file({k: v for k, v in weights.items() if k != "classifier.bias"}, folder / "model.safetensors")
    with pytest.raises(ValueError, match=r"classifier\.bias"):
        modeling_ener.load(folder)


def test_pickled_weights_are_not_opened(backbone, tmp_path):
    source = shutil.copytree(backbone(labels=IOB), tmp_path / "stock")
    torch.save(load_file(source / "model.safetensors"), source / "pytorch_model.bin")
    (source / "model.safetensors").unlink()
    with pytest.raises(OSError, match="safetensors"):
        modeling_ener.load(source)


def test_load_runs_no_code_from_the_folder(folder):
    for module in folder.glob("*.py"):
        module.write_text("raise SystemExit('this code was run')")
    assert modeling_ener.load(folder)("Ann left Oslo .")


@pytest.mark.parametrize("model_type", ["ener-tagger", "ener-invented-later"])
def test_a_newer_format_is_refused(folder, model_type):
    edit_json(folder / "config.json", lambda config: config.update(format_version=3, model_type=model_type))
    with pytest.raises(ValueError, match=r"format 3.*upgrade ener"):
        modeling_ener.load(folder)


def test_a_tokenizer_that_lost_its_special_tokens_fails_loudly(folder):
    edit_json(folder / "tokenizer.json", lambda tokenizer: tokenizer.update(post_processor=None))
    with pytest.raises(ValueError, match="other ids"):
        modeling_ener.load(folder)


@pytest.mark.parametrize("saved", SAVED, ids=lambda folder: f"{folder.parent.name} {folder.name}")
def test_a_folder_saved_in_a_released_format_gives_its_recorded_entities(saved):
    recorded = json.loads((saved.parent / "entities.json").read_text(encoding="utf-8"))
    tiny.assert_same(modeling_ener.load(saved)(recorded["text"]), recorded[saved.name])


@pytest.mark.parametrize("labels", [IOB, ("S-LOC", "O", "B-LOC", "E-LOC", "I-LOC")])
def test_a_new_type_leaves_the_old_ones_weights(backbone, labels):
    stock = AutoModelForTokenClassification.from_pretrained(backbone(labels=labels))
    model = EvidentialForTokenClassification.from_backbone(backbone(labels=labels), ["DRUG"])
    assert model.config.entity_types == ["LOC", "DRUG"]
    for tag in IOB:
        assert model.classifier.weight[model.config.label2id[tag]].equal(stock.classifier.weight[labels.index(tag)])


@pytest.mark.parametrize("architecture", modeling_ener.ARCHITECTURES)
def test_one_of_ours_can_take_a_new_type(trained, architecture):
    model = modeling_ener.ARCHITECTURES[architecture].from_backbone(trained(architecture), ["DRUG", "PER"])
    assert model.config.entity_types == ["LOC", "ORG", "PER", "DRUG"]
    assert tiny.spans(EvidentialNerPipeline(model)("Ann left Oslo .")) == [(0, 3, "PER"), (9, 13, "LOC")]


def test_further_training_keeps_how_the_model_reads(trained):
    assert modeling_ener.EvidentialSpanClassifier.from_backbone(trained("like the default"), []).config.line_breaks


@pytest.mark.real_model
def test_the_stock_model_whose_calibration_ships():
    ner = modeling_ener.load("dslim/bert-base-NER")
    found = ner("Marie Curie left Warsaw. J. Lind-Aker of Acme Inc. stayed.")
    expected = [("Marie Curie", "PER"), ("Warsaw", "LOC"), ("J. Lind-Aker", "PER"), ("Acme Inc.", "ORG")]
    assert [(entity["word"], entity["entity_group"]) for entity in found] == expected
    (strange,) = ner("They talked about Vrolkzen.")
    assert strange["score"] < 0.9 < found[1]["score"]
    assert strange["uncertainty"] > 2 * found[1]["uncertainty"] > 0.02
