"""The dictionary model on MultiCoNER English: the paper's ablation, swapped dictionaries and the ensemble.

python benchmarks/dictionary.py DATA MODELS [RUN]...

The corpus has no public test split here, so dev is the test, and checkpoints are chosen on a slice of train.
"""

import json
import sys
from pathlib import Path
from random import Random
from typing import Any

from common import measures, report, trained

import modeling_ener
from ener.corpora import Record, read_corpus, read_names
from ener.eval import predict
from modeling_ener import Dictionary
from modeling_ener.dictionary import fold
from modeling_ener.fusion import longest
from modeling_ener.words import split_words

RUNS: dict[str, dict[str, Any]] = {
    "plain": {"architecture": "tagger", "dictionary": None},
    "full": {},
    "dictionary only": {"settings": {"mention_weight": 0, "confusable_pairs": []}},
    "with mention head": {"settings": {"confusable_pairs": []}},
    "second segment": {"settings": {"fusion": "segment"}},
    "ensemble": {"folds": 3},
}


def lookup(dictionary: Dictionary, record: Record) -> list[dict]:
    """No model: each longest match is an entity, of its first type."""
    words = split_words(record.text)
    matches = longest(dictionary.matches([fold(record.text[start:end]) for start, end in words]))
    firsts = {match[:2]: match.label for match in reversed(matches)}
    return [
        {"start": words[a][0], "end": words[b - 1][1], "entity_group": label, "score": 1.0}
        for (a, b), label in firsts.items()
    ]


def swap(ner: Any, dev: list[Record]) -> None:
    """Other dictionaries at run time. The dev set's own names are an upper bound on what any list can give."""
    names = sorted({(record.text[start:end], label) for record in dev for start, end, label in record.entities})
    public, types, random = ner.model.dictionary, ner.model.config.entity_types, Random(0)
    mistyped = [
        (name, random.choice([other for other in types if other != label]) if random.random() < 0.1 else label)
        for name, label in names
    ]
    mentions = [(record.text[start:end], label) for record in dev for start, end, label in record.entities]
    covered = sum(label in {entry[0] for entry in public.lookup(name)} for name, label in mentions)
    report("dictionary", "public lists", {"entries": len(public), "coverage": covered / len(mentions)})
    report("dictionary", "lookup, public lists", measures(dev, [lookup(public, record) for record in dev]))
    report("dictionary", "full, no dictionary", measures(dev, predict(ner, dev, replace_dictionary=True)))
    for name, added in {"dev names": Dictionary(names), "dev names, a tenth mistyped": Dictionary(mistyped)}.items():
        report("dictionary", f"full, {name}", measures(dev, predict(ner, dev, dictionary=added)))
        report("dictionary", f"lookup, {name}", measures(dev, [lookup(added, record) for record in dev]))


def main(data: Path, models: Path, names: list[str]) -> None:
    corpus = data / "multiconer-en"
    dev = read_corpus(corpus / "dev.conll")
    public = read_names(sorted((data / "gazetteers").glob("*.tsv*")))
    recipe = {"architecture": "dictionary", "dictionary": public, "num_train_epochs": 2}
    for name in names or RUNS:
        folder = models / f"multiconer {name}".replace(" ", "-")
        ner = modeling_ener.load(trained(corpus / "train.conll", folder, **recipe | RUNS[name]))
        held_out = json.loads((folder / "evaluation.json").read_text())["f1"]
        report("dictionary", name, measures(dev, predict(ner, dev)) | {"held_out_f1": held_out})
        if name == "full":
            swap(ner, dev)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
