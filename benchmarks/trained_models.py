"""Train models with the default recipe, and measure them on test sets. A run that was stopped goes on.

python benchmarks/trained_models.py DATA MODELS [RUN]...
"""

import sys
from pathlib import Path
from typing import Any

from common import SHIFTED, measures, trained
from figures import report
from four_types import in_four_types

import modeling_ener
from ener.corpora import Record, read_corpus
from ener.eval import predict
from ener.trainers.calibrating import with_corrupted

BART = "facebook/bart-base"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# The data set of each run, and what it changes of the defaults.
RUNS: dict[str, tuple[str, dict[str, Any]]] = {
    "tagger": ("conll2003", {}),
    "tagger-softmax": ("conll2003", {"loss": "softmax"}),
    "tagger-augment-0": ("conll2003", {"augment": 0}),
    "span": ("conll2003", {"architecture": "span"}),
    "pointer": ("conll2003", {"architecture": "pointer", "backbone": BART, "num_train_epochs": 2}),
    "crossner-music": ("crossner-music", {}),
    "resume-zh": ("resume-zh", {"backbone": MULTILINGUAL}),
    "genia-tagger": ("genia-small", {}),
    "genia-span": ("genia-small", {"architecture": "span"}),
    "genia-pointer": ("genia-small", {"architecture": "pointer", "backbone": BART, "num_train_epochs": 3}),
}


def dev_sets(data: Path) -> dict[str, list[Record]]:
    """What the defaults are chosen on."""
    dev = read_corpus(data / "conll2003" / "dev.conll")
    twitter = in_four_types(data / "twitter", "dev")
    return {"dev": dev, "corrupted dev": with_corrupted(dev)[len(dev) :], "twitter dev": twitter}


def model_folder(data: Path, models: Path, name: str) -> Path:
    corpus, changes = RUNS[name]
    return trained(data / corpus, models / name, **changes)


def main(data: Path, models: Path, names: list[str]) -> None:
    for name in names or RUNS:
        corpus, changes = RUNS[name]
        ner = modeling_ener.load(model_folder(data, models, name))
        if name.startswith("tagger"):
            for set_name, records in dev_sets(data).items():
                report("trained_models", f"{name} on {set_name}", measures(records, predict(ner, records)))
        if "augment" not in changes:
            for test in (corpus, *(SHIFTED if corpus == "conll2003" and name != "pointer" else ())):
                records = read_corpus(data / test, split="test")
                report("trained_models", f"{name} on {test}", measures(records, predict(ner, records)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
