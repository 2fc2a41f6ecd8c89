"""The two sizes at which the papers' experiments run."""

import argparse
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from common import MINILM

from ener.corpora import Record, read_corpus

Recipe = Mapping[str, Any]  # arguments of `train`


@dataclass(frozen=True)
class Preset:
    name: str
    recipes: Mapping[str, Recipe]  # for each architecture, for `selection`, and for the compared `encoders`
    encoders: tuple[str, ...]
    seeds: tuple[int, ...]
    corpora: tuple[str, ...]
    folds: int
    pointer_seeds: int | None = None  # how many of the seeds it gets, if not all
    sizes: Mapping[tuple[str, str], int] = field(default_factory=dict)  # where a recipe takes only some of a split


def recipe(backbone: str, epochs: int, batch_size: int, learning_rate: float | None = None, **others: Any) -> Recipe:
    rate = {} if learning_rate is None else {"learning_rate": learning_rate}
    return {"backbone": backbone, "num_train_epochs": epochs, "per_device_train_batch_size": batch_size} | rate | others


_BASE_ENCODERS = ("distilbert/distilbert-base-uncased", "google-bert/bert-base-uncased", "FacebookAI/roberta-base")
_WHOLE_WORD = "google-bert/bert-large-uncased-whole-word-masking"

SMALL = Preset(
    name="small",
    recipes={
        "tagger": recipe(MINILM, 2, 32, 4e-4, save_strategy="no"),
        "span": recipe(MINILM, 2, 32, 4e-4, save_strategy="no"),
        "pointer": recipe("facebook/bart-base", 1, 16, 1e-4, save_strategy="no"),
        "dictionary": recipe(MINILM, 2, 32, save_strategy="no"),
        "selection": recipe(MINILM, 5, 16, 3e-4, save_strategy="no"),
        "encoders": recipe(MINILM, 1, 16, save_strategy="no"),
    },
    encoders=(MINILM, *_BASE_ENCODERS),
    seeds=(0, 1, 2),
    corpora=("conll2003",),
    folds=3,
    pointer_seeds=1,
    sizes={
        **{(name, split): size for name in ("tagger", "span") for split, size in (("train", 5000), ("dev", 1000))},
        **{("pointer", split): size for split, size in (("train", 2000), ("dev", 100), ("test", 300))},
        ("encoders", "train"): 2000,
    },
)
# E-NER does not state its epochs or the pointer's learning rate, so those are ours.
PAPER = Preset(
    name="paper",
    recipes={
        "tagger": recipe(
            "google-bert/bert-large-cased", 10, 16, 2e-5, weight_decay=0.02, settings={"head_dropout": 0.2}
        ),
        "span": recipe("google-bert/bert-large-uncased", 10, 10, 1e-5, settings={"head_dropout": 0.2, "max_width": 5}),
        "pointer": recipe("facebook/bart-large", 30, 16, 1e-5, warmup_steps=0.01),
        "dictionary": recipe(_WHOLE_WORD, 20, 32, 2e-5),
        "selection": recipe("google-bert/bert-large-cased", 10, 16, 2e-5, save_strategy="no"),
        "encoders": recipe(_WHOLE_WORD, 20, 32, 2e-5),
    },
    encoders=(*_BASE_ENCODERS, "google-bert/bert-large-uncased", "FacebookAI/roberta-large", _WHOLE_WORD),
    seeds=(0, 1, 2, 3, 4),
    corpora=("conll2003", "ontonotes"),
    folds=10,
)


@dataclass(frozen=True)
class Experiment:
    data: Path
    models: Path
    preset: Preset

    def read(self, corpus: str, split: str, size: int | None = None) -> list[Record]:
        """A split, or the same random sample of it for every run."""
        records = read_corpus(self.data / corpus / f"{split}.conll")
        return records if size is None or size >= len(records) else Random(0).sample(records, size)

    @property
    def corpora(self) -> list[str]:
        """OntoNotes needs a licence, so it counts only if its folder is there."""
        return [name for name in self.preset.corpora if name != "ontonotes" or (self.data / name).exists()]

    def results(self, name: str) -> str:
        return name if self.preset.name == SMALL.name else f"{name}_{self.preset.name}"


def from_command_line(description: str | None, parts: Collection[str]) -> tuple[Experiment, list[str]]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--preset", choices=("small", "paper"), default="small")
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    args = parser.parse_args()
    return Experiment(args.data, args.models / args.preset, SMALL if args.preset == "small" else PAPER), args.only
