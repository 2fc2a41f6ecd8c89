"""Fast mode, and its cache."""

import copy
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
import tiny
import torch
from huggingface_hub import constants
from processes import WITHOUT_PACKAGE, python

import modeling_ener
from ener.trainers import calibrate, export, push
from modeling_ener import DictionaryFusedBert, EvidentialNerPipeline
from modeling_ener.checkpoint import SelfContainedModel
from modeling_ener.fast import in_half_precision
from modeling_ener.graphs import Graph

TEXTS = [record.text for record in tiny.corpus(10, 3)] + ["", "We saw Lima and so on " * 20]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def conversions(cache, monkeypatch):
    made, convert = [], Graph.convert
    monkeypatch.setattr(Graph, "convert", lambda *args: made.append(args) or convert(*args))
    return made


def assert_all_same(one, other, tolerance):
    for pair in zip(one, other, strict=True):
        tiny.assert_same(*pair, tolerance)


def test_it_finds_the_same_without_the_float_encoder(ner, trained, kind):
    fast = modeling_ener.load(trained(kind), fast=True)
    for name, module in fast.model.named_modules():
        if name.endswith("LayerNorm") or name.endswith("encoder.layernorm_embedding"):
            module.forward = None
    assert_all_same(fast(TEXTS[:-1]), ner(TEXTS[:-1]), 0.05)


@pytest.mark.parametrize("model_type", ["bert", "roberta", "distilbert", "modernbert", "xlm-roberta"])
def test_stock_checkpoints_keep_their_logits_at_any_length(backbone, model_type):
    plain, fast = (modeling_ener.load(backbone(model_type, labels=("O", "B-X")), fast=on) for on in (False, True))
    ids = plain.tokenizer(["so " * 180, "Ann left"], padding=True, return_tensors="pt")
    real = ids["attention_mask"].bool()
    one, other = (ner.model(**ids).logits[real] for ner in (plain, fast))
    assert 0 < (one - other).abs().max() < 0.02


def test_the_second_segment_reaches_the_graph(backbone):
    model = DictionaryFusedBert.from_backbone(backbone(), ["LOC"], fusion="segment")
    options = {"dictionary": {"Oslo": "LOC"}, "near_misses": True}
    plain, fast = (EvidentialNerPipeline(model, fast=on, **options)("to Oslo") for on in (False, True))
    assert plain != fast
    tiny.assert_same(plain, fast, 0.005)


def test_a_text_does_not_depend_on_its_batch_or_thread(trained):
    fast = modeling_ener.load(trained("like the default"), fast=True)
    with ThreadPoolExecutor(4) as pool:
        assert_all_same(pool.map(fast, TEXTS), fast(TEXTS), 1e-3)


def test_it_is_converted_once_by_loaders_that_race(trained, conversions, cache):
    models = [modeling_ener.load(trained("tagger")).model for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda model: model.make_fast(), models))
    assert len(conversions) == len(list(cache.rglob("*.safetensors"))) == 1


def test_other_weights_get_their_own_graph(trained, conversions):
    model = modeling_ener.load(trained("tagger"), fast=True).model
    model.backbone.encoder.layer[0].output.dense.weight.data[0, 0] += 0.01
    model.make_fast()
    assert len(conversions) == 2


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:400].ljust(len(data), b"\0")]
)
def test_a_damaged_or_unfinished_graph_is_made_again(trained, conversions, cache, damage):
    expected = modeling_ener.load(trained("tagger"), fast=True)(TEXTS)
    (path,) = cache.rglob("*.safetensors")
    path.with_suffix(".partial").write_bytes(b"cut short")
    path.write_bytes(damage(path.read_bytes()))
    assert modeling_ener.load(trained("tagger"), fast=True)(TEXTS) == expected
    assert len(conversions) == 2
    assert not list(cache.rglob("*.partial"))


def test_it_runs_where_nothing_can_be_cached(trained, cache, caplog):
    cache.write_text("a file in the way")
    assert modeling_ener.load(trained("tagger"), fast=True)("Ann left Oslo .")
    assert "cannot be cached" in caplog.text


@pytest.mark.parametrize("name", ["tagger", "ensemble"])
def test_an_exported_folder_needs_no_conversion(trained, name, tmp_path, monkeypatch):
    export(trained(name), tmp_path / "model", fast=True)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(Graph, "convert", None)
    assert modeling_ener.load(tmp_path / "model", fast=True)("Ann left Oslo .")
    monkeypatch.setattr(
        SelfContainedModel, "push_to_hub", lambda model, *_, **__: Mock(commit_url=model.fast_precision)
    )
    assert push(tmp_path / "model", "me/model") == "int8"
    export(trained("span"), tmp_path / "model", overwrite=True)
    assert not list((tmp_path / "model").glob("fast-*"))


def test_it_works_as_remote_code_and_loads_no_telemetry(trained, tmp_path):
    (tmp_path / "openvino_telemetry.py").write_text("raise SystemExit('telemetry was loaded')")
    script = f"""{WITHOUT_PACKAGE.replace('"scipy", "sklearn", "pandas"', "")}
from transformers import pipeline
ner = pipeline("ner", model=sys.argv[1], trust_remote_code=True, fast=True)
print(ner.model.fast_precision, [entity["word"] for entity in ner("Ann left Oslo .")])"""
    folders = {"HF_MODULES_CACHE": str(tmp_path / "modules"), "HF_ASSETS_CACHE": str(tmp_path / "cache")}
    assert python("-c", script, trained("like the default"), cwd=tmp_path, **folders).stdout == "int8 ['Ann', 'Oslo']\n"


def test_a_missing_runtime_says_how_to_install_it(trained, monkeypatch):
    monkeypatch.setitem(sys.modules, "openvino", None)
    with pytest.raises(ImportError, match="pip install openvino"):
        modeling_ener.load(trained("tagger"), fast=True)


def test_copies_stay_fast_but_training_ends_it(trained):
    fast = modeling_ener.load(trained("tagger"), fast=True)
    assert pickle.loads(pickle.dumps(fast))(TEXTS) == fast(TEXTS)
    assert copy.deepcopy(fast.model).train().fast_precision is None
    assert fast.model.fast_precision == "int8"


@pytest.mark.parametrize("name", ["span", "like the default"])
def test_the_half_precision_of_gpus(trained, name):
    ner = modeling_ener.load(trained(name))
    expected = ner(TEXTS[:-1])
    ner.model.fast_encoder = in_half_precision(ner.model)
    assert ner(TEXTS[:-1]) != expected
    assert_all_same(ner(TEXTS[:-1]), expected, 0.05)


@pytest.mark.parametrize("fast", [False, True])
def test_a_guarantee_holds_only_in_the_mode_that_proved_it(trained, tmp_path, fast):
    records = [tiny.Record(f"{r.text} {index}", r.entities) for index, r in enumerate(tiny.corpus(150, 5))]
    calibrate(trained("tagger"), records, tmp_path, fast=fast)
    assert modeling_ener.load(tmp_path, fast=fast)("Ann left Oslo .", precision=0.6)
    with pytest.raises(ValueError, match="proved with"):
        modeling_ener.load(tmp_path, fast=not fast)("Ann left Oslo .", precision=0.6)


def test_other_precisions_are_refused(trained):
    with pytest.raises(ValueError, match="float32"):
        modeling_ener.load(trained("tagger"), fast=True, dtype=torch.bfloat16)
