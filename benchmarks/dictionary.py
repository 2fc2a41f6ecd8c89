"""The dictionary paper's Tables 1 to 3 on MultiCoNER English, with swapped dictionaries and the ensemble.

python benchmarks/dictionary.py DATA MODELS [--preset small|paper] [--only PART...]

The corpus has no public test split here, so dev is the test, and checkpoints are chosen on a slice of train.
"""

import json
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any

from common import measures, trained
from figures import report
from presets import Experiment, from_command_line

import modeling_ener
from ener.corpora import Record, read_names
from ener.eval import predict
from modeling_ener import Dictionary
from modeling_ener.dictionary import fold
from modeling_ener.fusion import longest
from modeling_ener.words import split_words

CORPUS = "multiconer-en"
RUNS: dict[str, dict[str, Any]] = {
    "plain": {"architecture": "tagger", "dictionary": None},
    "full": {},
    "dictionary only": {"settings": {"mention_weight": 0, "confusable_pairs": []}},
    "with mention head": {"settings": {"confusable_pairs": []}},
    "second segment": {"settings": {"fusion": "segment"}},
    "ensemble": {},
}
LONGER = " twice as long"
RUNS |= {name + LONGER: RUNS[name] for name in ("plain", "full")}
UP = ("she watched up with her children last night .", "she walked up the hill with her children .")


def lookup(dictionary: Dictionary, record: Record) -> list[dict]:
    """No model: each longest match is an entity, of its first type."""
    words = split_words(record.text)
    matches = longest(dictionary.matches([fold(record.text[start:end]) for start, end in words]))
    firsts = {match[:2]: match.label for match in reversed(matches)}
    return [
        {"start": words[a][0], "end": words[b - 1][1], "entity_group": label, "score": 1.0}
        for (a, b), label in firsts.items()
    ]


@cache
def public_lists(data: Path) -> dict[str, Dictionary]:
    paths = sorted((data / "gazetteers").glob("*.tsv*"))
    return {path.name.partition(".")[0]: read_names(path, own=False) for path in paths}


def pipeline(experiment: Experiment, name: str, seed: int = 0) -> Any:
    preset, folder = experiment.preset, experiment.models / f"multiconer {name} {seed}".replace(" ", "-")
    options = {
        "seed": seed,
        "architecture": "dictionary",
        "dictionary": sum(public_lists(experiment.data).values(), Dictionary()),
        "folds": preset.folds if name == "ensemble" else None,
        **preset.recipes["dictionary"],
    }
    options["num_train_epochs"] *= 2 if name.endswith(LONGER) else 1
    return modeling_ener.load(trained(experiment.read(CORPUS, "train"), folder, **options | RUNS[name]))


def variant(name: str, experiment: Experiment) -> None:
    """A row of Table 2."""
    for seed in experiment.preset.seeds:
        ner, dev = pipeline(experiment, name, seed), experiment.read(CORPUS, "dev")
        figures = measures(dev, predict(ner, dev))
        figures["held_out_f1"] = json.loads(ner.model.card_files["evaluation.json"])["f1"]
        if name == "full" + LONGER:
            figures["empty_f1"] = measures(dev, predict(ner, dev, replace_dictionary=True))["f1"]
        report(experiment.results("dictionary"), f"{name}, seed {seed}", figures)


def swap(experiment: Experiment) -> None:
    """Table 3, without retraining. The dev set's own names are an upper bound on what any list can give."""
    for seed in experiment.preset.seeds:
        for name, figures in with_other_lists(experiment, pipeline(experiment, "full", seed)):
            report(experiment.results("dictionary"), f"{name}, seed {seed}", figures)


def with_other_lists(experiment: Experiment, ner: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    dev = experiment.read(CORPUS, "dev")
    mentions = [(record.text[start:end], label) for record in dev for start, end, label in record.entities]
    names, types, random = sorted(set(mentions)), ner.model.config.entity_types, Random(0)
    mistyped = [
        (name, random.choice([other for other in types if other != label]) if random.random() < 0.1 else label)
        for name, label in names
    ]
    scraped = {"no dictionary": Dictionary(), **public_lists(experiment.data), "public lists": ner.model.dictionary}
    added = {"dev names": Dictionary(names), "dev names, a tenth mistyped": Dictionary(mistyped)}
    for name, dictionary in (scraped | added).items():
        covered = sum(label in {entry[0] for entry in dictionary.lookup(text)} for text, label in mentions)
        found = predict(ner, dev, dictionary=dictionary, replace_dictionary=name in scraped)
        figures = {"entries": len(dictionary), "coverage": covered / len(mentions), "f1": measures(dev, found)["f1"]}
        figures["lookup_f1"] = measures(dev, [lookup(dictionary, record) for record in dev])["f1"]
        yield f"swap, {name}", figures
    found = ner(UP, dictionary={"Up": "CW"}, near_misses=True)
    scores = [
        max((e["score"] for e in own if (e["word"], e["entity_group"]) == ("up", "CW")), default=0) for own in found
    ]
    yield "the film Up", dict(zip(UP, scores, strict=True))


def encoders(experiment: Experiment) -> None:
    """Table 1: plain taggers."""
    preset, dev = experiment.preset, experiment.read(CORPUS, "dev")
    train = experiment.read(CORPUS, "train", preset.sizes.get(("encoders", "train")))
    for encoder in preset.encoders:
        folder = experiment.models / f"multiconer-{Path(encoder).name}"
        ner = modeling_ener.load(trained(train, folder, **preset.recipes["encoders"] | {"backbone": encoder}))
        report(experiment.results("dictionary"), f"encoder, {Path(encoder).name}", measures(dev, predict(ner, dev)))


PARTS = {name: partial(variant, name) for name in RUNS} | {"swap": swap, "encoders": encoders}

if __name__ == "__main__":
    chosen, part_names = from_command_line(__doc__, PARTS)
    for part_name in part_names:
        PARTS[part_name](chosen)
