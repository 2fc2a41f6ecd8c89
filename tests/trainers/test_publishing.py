"""Saved and pushed models, opened by someone who has only torch and transformers."""

import json

import pytest
import stand_in_hub
import tiny
from processes import ENER, WITHOUT_PACKAGE, python

import modeling_ener
from ener.trainers import export

TEXT = "Mira Voss left Cape Town . The Bank of Varn won"
KINDS = [*modeling_ener.ARCHITECTURES, "ensemble"]
STRANGER = f"""{WITHOUT_PACKAGE}
import json
from transformers import AutoModel, pipeline

stock, text, *models = sys.argv[1:]
before = pipeline("ner", model=stock)(text)
results = []
for model in models:
    ner = pipeline("ner", model=model, trust_remote_code=True, aggregation_strategy="simple")
    assert pipeline("token-classification", model=model, trust_remote_code=True)(text) == ner(text)
    assert type(AutoModel.from_pretrained(model, trust_remote_code=True)).__name__ == type(ner.model).__name__
    ner.save_pretrained(f"again{{len(results)}}")
    assert pipeline("ner", model=f"again{{len(results)}}", trust_remote_code=True)(text) == ner(text)
    results.append(ner(text))
after = pipeline("ner", model=stock)
assert type(after).__name__ == "TokenClassificationPipeline" and after(text) == before
print(json.dumps(results))
"""


@pytest.fixture
def stock(backbone):
    return backbone(labels=("O", "B-LOC", "I-LOC"))


def as_stranger(stock, models, home, **environment):
    done = python("-c", STRANGER, stock, TEXT, *models, cwd=home, HF_HOME=str(home / "empty"), **environment)
    return json.loads(done.stdout)


def test_exported_folders_run_offline_without_the_package(trained, stock, tmp_path):
    sources = [stock, *map(trained, KINDS)]
    for index, source in enumerate(sources):
        export(source, tmp_path / f"model{index}")
    results = as_stranger(stock, [f"model{index}" for index in range(len(sources))], tmp_path, HF_HUB_OFFLINE="1")
    for source, entities in zip(sources, results, strict=True):
        assert entities
        tiny.assert_same(entities, modeling_ener.load(source)(TEXT))


def test_pushed_models_load_by_id_and_are_private_unless_asked(trained, stock, tmp_path):
    (trained("tagger") / "notes.txt").write_text("not for the Hub")
    script = """
import sys, modeling_ener
from ener.trainers import EvidentialTrainer
for kind, folder in zip(sys.argv[1::2], sys.argv[2::2]):
    ner = modeling_ener.load(folder)
    trainer = lambda: EvidentialTrainer(ner.model, {"output_dir": "out", "hub_model_id": "me/span"})
    trainer().push_to_hub() if kind == "span" else ner.push_to_hub(f"me/{kind}")
"""
    with stand_in_hub.running() as hub:
        python(*ENER, "push", trained("tagger"), "me/tagger", "--public", **hub.environment)
        python(
            "-c",
            script,
            *(item for kind in KINDS[1:] for item in (kind, trained(kind))),
            cwd=tmp_path,
            **hub.environment,
        )
        results = as_stranger(stock, [f"me/{kind}" for kind in KINDS], tmp_path, **hub.environment)
    assert hub.private == {f"me/{kind}": kind != "tagger" for kind in KINDS}
    assert "notes.txt" not in hub.files["me/tagger"]
    for kind, entities in zip(KINDS, results, strict=True):
        tiny.assert_same(entities, modeling_ener.load(trained(kind))(TEXT))
        assert hub.files[f"me/{kind}"]["README.md"] == (trained(kind) / "README.md").read_bytes()
        assert "reliability.svg" in hub.files[f"me/{kind}"]


def test_export_replaces_none_of_the_users_files(stock, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(FileExistsError, match=r"README\.md"):
        export(stock, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
