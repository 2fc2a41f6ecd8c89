import json

import pytest
import tiny
import torch
from datasets import ClassLabel, Dataset, Features, List, Value
from huggingface_hub import ModelCard
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file
from transformers import DataCollatorForTokenClassification, TrainerCallback, TrainingArguments, set_seed

import modeling_ener
from ener.corpora import Record
from ener.eval import evaluate
from ener.trainers import EvidentialTrainer, train
from ener.trainers.adapters import with_lora
from ener.trainers.dropout import FastDropout
from modeling_ener import ARCHITECTURES
from modeling_ener.spans import Span

QUICK = {"max_steps": 8, "per_device_train_batch_size": 8, "learning_rate": 1e-2, "save_steps": 2, "logging_steps": 4}
DEV = tiny.corpus(10, 1)


@pytest.fixture
def trainer_for(backbone_for, tmp_path):
    def make(architecture="tagger", folder="run", data=None, arguments=None, settings=None, **options):
        backbone = backbone_for(architecture)
        set_seed(0)
        data = data or tiny.corpus(20)
        types = sorted({entity.label for record in data for entity in record.entities})
        model = ARCHITECTURES[architecture].from_backbone(backbone, types, **settings or {})
        arguments = {"output_dir": tmp_path / folder, **QUICK, **(arguments or {})}
        return EvidentialTrainer(model, arguments, train_dataset=data, **{"eval_dataset": DEV} | options)

    return make


class Killed(TrainerCallback):
    def __init__(self, step):
        self.step = step

    def on_step_begin(self, args, state, control, **kwargs):
        if state.global_step == self.step:
            raise KeyboardInterrupt


def assert_same_weights(one, other):
    torch.testing.assert_close(one.model.state_dict(), other.model.state_dict(), rtol=0, atol=0)


def test_it_logs_each_term_keeps_the_best_checkpoint_and_calibrates(trainer_for):
    trainer = trainer_for()
    trainer.train()
    log = trainer.state.log_history
    for entry in (entry for entry in log if "loss" in entry):
        terms = [entry[f"loss_{name}"] for name in ("classification", "kl", "uncertainty") if f"loss_{name}" in entry]
        assert len(terms) == 3
        assert sum(terms) == pytest.approx(entry["loss"], rel=1e-3)
    assert any("eval_ece" in entry for entry in log)
    assert trainer.state.best_metric == max(entry.get("eval_f1", 0) for entry in log)
    best = load_file(f"{trainer.state.best_model_checkpoint}/model.safetensors")
    assert best["classifier.weight"].equal(trainer.model.classifier.weight)
    assert "10 texts" in trainer.model.config.calibration["fitted_on"]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("killed_at", [5, 7])  # the last checkpoint lies within an epoch, or at its end
def test_a_resumed_run_ends_with_the_same_weights(trainer_for, architecture, killed_at):
    options = {"arguments": {"load_best_model_at_end": False}, "augment": 0.5}
    straight = trainer_for(architecture, "straight", **options)
    straight.train()
    with pytest.raises(KeyboardInterrupt):
        trainer_for(architecture, callbacks=[Killed(killed_at)], **options).train()
    resumed = trainer_for(architecture, callbacks=[Killed(0)], **options)
    resumed.train(resume_from_checkpoint=True)
    assert_same_weights(straight, resumed)
    assert resumed.model.config.calibration == straight.model.config.calibration


@pytest.mark.parametrize("written", [None, '{"global_st'])
def test_a_kill_during_saving_falls_back_to_the_checkpoint_before(trainer_for, tmp_path, written):
    straight = trainer_for(folder="straight")
    straight.train()
    with pytest.raises(KeyboardInterrupt):
        trainer_for(callbacks=[Killed(5)]).train()
    partial = tmp_path / "run" / "checkpoint-6"
    partial.mkdir()
    (partial / "model.safetensors").write_bytes(b"cut short")
    if written:
        (partial / "trainer_state.json").write_text(written)
    resumed = trainer_for(callbacks=[Killed(0)])
    resumed.train(resume_from_checkpoint=True)
    assert_same_weights(straight, resumed)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_accumulation_gives_the_update_of_one_large_batch(backbone_for, tmp_path, architecture):
    def weights(name, **arguments):
        recipe = {"max_steps": 3, "optim": "sgd", "learning_rate": 0.1, "max_grad_norm": 0, "bf16": False}
        options = {"backbone": backbone_for(architecture, dropout=False), "settings": {"head_dropout": 0.0}}
        train(tiny.corpus(21), tmp_path / name, dev=DEV, architecture=architecture, **options, **recipe, **arguments)
        return load_file(tmp_path / name / "model.safetensors")

    large = weights("large", per_device_train_batch_size=8)
    small = weights("small", per_device_train_batch_size=2, gradient_accumulation_steps=4)
    torch.testing.assert_close(small, large)


def test_a_model_or_a_run_is_not_overwritten_unasked(trainer_for, tmp_path):
    first = trainer_for()
    first.train()
    with pytest.raises(FileExistsError, match="checkpoints"):
        trainer_for().train()
    first.save_model()
    saved = (tmp_path / "run" / "model.safetensors").read_bytes()
    for attempt in (trainer_for().train, trainer_for().save_model):
        with pytest.raises(FileExistsError, match=r"config\.json"):
            attempt()
    assert (tmp_path / "run" / "model.safetensors").read_bytes() == saved
    trainer_for(overwrite=True).save_model()
    assert (tmp_path / "run" / "model.safetensors").read_bytes() != saved


def test_a_stock_script_switches_in_a_few_lines_and_labels_match_by_name(trained, tmp_path):
    def dataset(names):
        features = Features(tokens=List(Value("string")), ner_tags=List(ClassLabel(names=names)))
        rows = {"tokens": [["Ann", "left", "Oslo", "."]] * 4, "ner_tags": [["B-PER", "O", "B-LOC", "O"]] * 4}
        return Dataset.from_dict(rows, features)

    ner = modeling_ener.load(trained("tagger"))
    arguments = TrainingArguments(tmp_path, max_steps=2, use_cpu=True, save_strategy="no")
    data = dataset(["O", "B-PER", "B-LOC"])
    trainer = EvidentialTrainer(model=ner.model, args=arguments, train_dataset=data, eval_dataset=data)
    trainer.train()
    assert trainer.evaluate()["eval_f1"] == 1
    assert evaluate(ner, dataset(["B-LOC", "B-PER", "O"])).to_dict()["f1"] == 1
    with pytest.raises(ValueError, match="data_collator"):
        EvidentialTrainer(ner.model, arguments, data_collator=DataCollatorForTokenClassification(ner.tokenizer))
    with pytest.raises(ValueError, match="no type 'DRUG'"):
        EvidentialTrainer(ner.model, arguments, train_dataset=[Record("x", (Span(0, 1, "DRUG"),))], eval_dataset=data)


def test_a_dev_set_with_other_types_is_refused_before_training(trainer_for):
    with pytest.raises(ValueError, match="PERSON"):
        trainer_for(eval_dataset=[Record("Ann", (Span(0, 3, "PERSON"),))])


def test_another_runs_checkpoints_are_not_resumed(trainer_for):
    trainer_for().train()
    with pytest.raises(ValueError, match="other data"):
        trainer_for(data=tiny.corpus(40, 9)).train(resume_from_checkpoint=True)


def test_overwriting_spares_the_users_own_files(backbone, tmp_path):
    (tmp_path / "fold-1").mkdir()
    train(
        tiny.write_jsonl(tmp_path / "fold-1" / "a.jsonl", tiny.corpus(20)), tmp_path, backbone=backbone(), max_steps=1
    )
    assert (tmp_path / "fold-1" / "a.jsonl").exists()
    (tmp_path / "fold-1" / "pipeline.py").write_text("mine")
    with pytest.raises(FileExistsError, match=r"another folder$"):
        train(tiny.corpus(20), tmp_path / "fold-1", backbone=backbone(), overwrite=True)


def test_without_a_dev_set_some_texts_are_held_out(trainer_for):
    trainer = trainer_for(data=tiny.corpus(100), eval_dataset=None)
    assert len(trainer.train_records) + len(trainer.eval_dataset) == 100
    assert any(record.entities for record in trainer.eval_dataset)
    assert not {record.text for record in trainer.train_records} & {record.text for record in trainer.eval_dataset}


def test_a_long_document_is_learnt_to_its_end(trainer_for):
    text = "so " * 500 + "Oslo"
    trainer = trainer_for(data=[Record(text, (Span(1500, 1504, "LOC"),))], settings={"window": 32}, augment=0)
    examples = trainer.train_dataset.epoch(0)
    assert {word.start for example in examples for word in example.window.words} == set(range(0, 1501, 3))
    assert [example.as_record().entities[0].label for example in examples if example.entities] == ["LOC"]


@pytest.mark.parametrize(
    ("architecture", "settings", "expected"),
    [
        ("tagger", {}, {"lie inside or across another": 1}),
        ("span", {}, {}),
        ("span", {"max_width": 2}, {"have more words than max_width": 1}),
        ("pointer", {}, {}),
        ("pointer", {"nested": False}, {"lie inside or across another": 1}),
    ],
)
def test_it_says_what_the_model_cannot_represent(trainer_for, architecture, settings, expected):
    record = Record("Bank of Varn, Oslonians", (Span(0, 12, "ORG"), Span(8, 12, "LOC"), Span(14, 18, "LOC")))
    trainer = trainer_for(architecture, data=[record], settings=settings)
    assert trainer.unrepresentable == expected | {"start or end inside a word, and are learnt as whole words": 1}


def test_the_span_model_takes_its_width_and_nesting_from_the_data(trainer_for):
    flat = [record for record in tiny.corpus(40) if "Bank" not in record.text]
    configs = [trainer_for("span", data=data).model.config for data in (flat, tiny.corpus(40))]
    assert [(config.max_width, config.nested) for config in configs] == [(2, False), (4, True)]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_lora_run_saves_an_ordinary_model(backbone_for, tmp_path, architecture):
    source, recipe = backbone_for(architecture), QUICK | {"max_steps": 100, "save_steps": 50}
    result = train(tiny.corpus(), tmp_path, dev=DEV, architecture=architecture, backbone=source, lora_rank=4, **recipe)
    assert evaluate(modeling_ener.load(tmp_path), DEV).to_dict()["f1"] == result.to_dict()["f1"] > 0.3
    before, after = load_file(source / "model.safetensors"), load_file(tmp_path / "model.safetensors")
    changed = {name for name in before if not before[name].equal(after.get(f"backbone.{name}", before[name]))}
    assert changed
    assert not any("embed" in name for name in changed)


def test_a_users_own_adapter_works_unless_it_freezes_the_head(backbone, tmp_path):
    def trainer(**options):
        model = ARCHITECTURES["tagger"].from_backbone(backbone(), ["LOC", "ORG", "PER"])
        adapted = get_peft_model(model, LoraConfig(target_modules=["query", "value"], **options))
        return EvidentialTrainer(adapted, {"output_dir": tmp_path, **QUICK}, train_dataset=tiny.corpus(40))

    with pytest.raises(ValueError, match="modules_to_save"):
        trainer().train()
    working = trainer(task_type="TOKEN_CLS")
    working.train()
    working.save_model()
    ids = working.processing_class("Ann left", return_tensors="pt")
    torch.testing.assert_close(modeling_ener.load(tmp_path).model(**ids).logits, working.model.eval()(**ids).logits)


def test_mixed_precision_with_activation_checkpointing_learns(trainer_for):
    trainer = trainer_for(arguments={"bf16": True, "activation_checkpointing": True, "max_steps": 40, "save_steps": 40})
    trainer.train()
    assert trainer.evaluate()["eval_f1"] > 0.7


def test_the_card_tells_of_the_real_run_and_names_stay_text(backbone, tmp_path):
    label = "<b>|*x*"
    records = [Record(f"secret{index} Oslo", (Span(8, 12, label),)) for index in range(10)]
    data = tiny.write_jsonl(tmp_path / "mine.jsonl", records)
    figures = train(data, tmp_path / "model", backbone=backbone(), **QUICK).to_dict()
    card = ModelCard.load(tmp_path / "model" / "README.md")
    assert card.data.pipeline_tag == "token-classification"
    assert {result.metric_type: result.metric_value for result in card.data.eval_results}["f1"] == figures["f1"]
    assert "mine.jsonl: 9 texts with 9 entities" in card.text
    assert r"\<b\>\|\*x\*" in card.text
    assert json.loads((tmp_path / "model" / "evaluation.json").read_text()) == figures
    for path in (tmp_path / "model").iterdir():
        assert str(tmp_path.parent).encode() not in path.read_bytes()
        assert b"secret" not in path.read_bytes()


def test_folds_resume_one_by_one(backbone, tmp_path, monkeypatch):
    def run(folder, **options):
        train(tiny.corpus(40), tmp_path / folder, dev=DEV, backbone=backbone(), folds=3, **QUICK, **options)
        return load_file(tmp_path / folder / "model.safetensors")

    straight, started, real_train = run("straight"), [], EvidentialTrainer.train

    def dies_once(trainer, **options):
        started.append(trainer.args.output_dir[-1])
        if started == ["1", "2"]:
            trainer.add_callback(Killed(3))
        return real_train(trainer, **options)

    monkeypatch.setattr(EvidentialTrainer, "train", dies_once)
    with pytest.raises(KeyboardInterrupt):
        run("broken")
    torch.testing.assert_close(run("broken", resume=True), straight, rtol=0, atol=0)
    assert started == ["1", "2", "2", "3"]
    assert not list((tmp_path / "broken").glob("checkpoint-*"))


def test_fast_dropout_drops_the_stated_share_and_follows_the_seed():
    def dropped():
        torch.manual_seed(0)
        with FastDropout():
            return torch.nn.Dropout(0.2)(torch.ones(333, 301))

    assert dropped().equal(dropped())
    assert dropped().unique().tolist() == [0, 1.25]
    assert dropped().mean().item() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("mask", [None, torch.arange(5) < 3, torch.tensor([0, 0, -1, -torch.inf, -1e38])])
def test_fast_attention_is_pytorchs_but_for_its_dropout(mask):
    parts = torch.randn(3, 2, 2, 5, 4, generator=torch.Generator().manual_seed(0))
    attend, options = torch.nn.functional.scaled_dot_product_attention, {"scale": 0.3}
    options["attn_mask"] = None if mask is None else mask.expand(5, 5)
    with FastDropout():
        barely, half = (attend(*parts, dropout_p=share, **options) for share in (1e-9, 0.5))
    torch.testing.assert_close(barely, attend(*parts, **options))
    assert not torch.allclose(half, barely, atol=0.1)


def test_lora_in_mixed_precision_has_pefts_outputs_and_gradients(backbone):
    model = with_lora(modeling_ener.EvidentialForTokenClassification.from_backbone(backbone(), ["X"]), 4)
    layer = model.get_base_model().backbone.encoder.layer[0].intermediate.dense
    torch.nn.init.normal_(layer.lora_B["default"].weight)
    inputs, results = torch.randn(2, 3, 32, requires_grad=True), []
    for training in (True, False):
        with torch.autocast("cpu", torch.bfloat16):
            outputs = layer.train(training)(inputs)
        learnt = [inputs, layer.lora_A["default"].weight, layer.lora_B["default"].weight]
        results.append((outputs, *torch.autograd.grad(outputs.sum(), learnt)))
    torch.testing.assert_close(*results, atol=0.1, rtol=0.03)
