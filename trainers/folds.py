"""The cross-validation ensemble: one model for each fold, each voting with its F1 for each type."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Any

from transformers import AutoModel

from ener.corpora import Record
from modeling_ener import EvidentialEnsemble
from modeling_ener.checkpoint import EVALUATION_FILE

from . import folders
from .holdout import groups

# From training data, dev data and a folder, to a model saved in that folder.
Fit = Callable[[Sequence[Record], Sequence[Record], Path], object]


def split_folds(records: Sequence[Record], count: int, seed: int) -> list[list[Record]]:
    """Disjoint parts, each with some entities."""
    shuffled = groups(records)
    Random(seed).shuffle(shuffled)
    shuffled.sort(key=lambda group: not any(record.entities for record in group))
    folds = [[record for group in shuffled[first::count] for record in group] for first in range(count)]
    if count < 2 or not any(record.entities for record in folds[-1]):
        raise ValueError(f"cannot make {count} folds: there must be at least 2, and a text with entities for each")
    return folds


def train_ensemble(folds: Sequence[Sequence[Record]], output: Path, fit: Fit) -> EvidentialEnsemble:
    """Train a member for each fold that has none in `output` yet, and join them."""
    members: list[Any] = []
    for index, held_out in enumerate(folds):
        folder = output / f"{folders.FOLD_PREFIX}{index + 1}"
        if not folders.holds_model(folder):
            rest = [record for fold in folds if fold is not held_out for record in fold]
            fit(rest, held_out, folder)
        members.append(AutoModel.from_pretrained(folder))
    scores = (json.loads(member.card_files[EVALUATION_FILE])["types"] for member in members)
    ensemble = EvidentialEnsemble.of(members, [{label: row["f1"] for label, row in own.items()} for own in scores])
    run = members[0].config.training_run
    records = [record for fold in folds for record in fold]
    ensemble.config.training_run = run | {
        "texts": len(records),
        "entities": sum(len(record.entities) for record in records),
        "unrepresentable": {},
        "settings": {"folds": len(folds), **run["settings"]},
    }
    return ensemble
