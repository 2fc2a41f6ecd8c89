"""The papers' presets, for a few steps on tiny models, and the pages."""

import json
from dataclasses import replace

import dictionary
import e_ner
import figures
import pages
import pytest
import selection
import tiny
from figures import verdict
from presets import PAPER, Experiment

from ener.corpora import write_conll

CORPORA = ("conll2003", *e_ner.SHIFTED, "twitter", "ontonotes", dictionary.CORPUS)


@pytest.fixture(scope="module")
def experiment(backbone_for, tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiment")
    for corpus in CORPORA:
        (folder / corpus).mkdir()
        for split, size in {"train": 30, "dev": 5, "test": 5}.items():
            found = [
                [{"start": a, "end": b, "entity_group": t.replace("ORG", "CW")} for a, b, t in r.entities[:1]]
                for r in tiny.corpus(size)
            ]
            with (folder / corpus / f"{split}.conll").open("w") as out:
                write_conll(zip(tiny.corpus(size), found, strict=True), out)
    (folder / "gazetteers").mkdir()
    (folder / "gazetteers" / "places.tsv").write_text("Oslo\tLOC\nLima\tLOC\n")
    brief = {"max_steps": 2, "num_train_epochs": 1}
    recipes = {name: {**recipe, **brief, "backbone": backbone_for(name)} for name, recipe in PAPER.recipes.items()}
    preset = replace(PAPER, recipes=recipes, encoders=(backbone_for("tagger"),), seeds=(0,), folds=2)
    return Experiment(folder, folder / "models", preset)


@pytest.mark.parametrize(
    ("script", "rows"),
    [
        (e_ner, ["ontonotes pointer edl, seed 0", "conll2003 tagger softmax, MC dropout, seed 0"]),
        (selection, ["ontonotes mc-dropout, seed 0"]),
        (dictionary, ["ensemble, seed 0", "swap, places, seed 0"]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_every_part_runs_and_keeps_its_figures_apart(experiment, script, rows, tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "RESULTS", tmp_path)
    monkeypatch.setattr(e_ner, "RESULTS", tmp_path)
    monkeypatch.setattr(selection, "SIZES", dict.fromkeys(selection.SIZES, (8, 10)))
    for part in script.PARTS.values():
        part(experiment)
    assert set(rows) <= json.loads((tmp_path / f"{script.__name__}_paper.json").read_text()).keys()
    assert all("_paper" in path.name for path in tmp_path.iterdir())


@pytest.mark.parametrize("template", pages.PAGES)
def test_the_pages_show_the_kept_results(template):
    assert pages.PAGES[template].read_text(encoding="utf-8") == pages.rendered(template)


def test_a_claim_holds_only_beyond_chance():
    assert verdict([3.0, 3.1], [1.0, 1.1], 5) == "**held**"
    assert verdict([3, 1], [1, 2], 0) == verdict([1.01], [1], 0.02) == "no clear difference"
    assert verdict([1], [1.1], 0.02) == "reversed"
