"""Adapting any model's scores to the user's own labelled text, and proving guarantees on it."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

from ener.corpora import Record, read_corpus
from ener.eval import Evaluation
from ener.eval.labels import in_model_types, types_in
from ener.eval.predictions import find_candidates
from ener.eval.summary import aligned, decimal
from modeling_ener import load
from modeling_ener.checkpoint import HUB_OPTIONS
from modeling_ener.choice import GUARANTEES
from modeling_ener.origins import name_of
from modeling_ener.recognizer import Entity
from modeling_ener.spans import Candidate

from .calibrating import entities_of, fit_calibration
from .cards import card_files
from .folders import check_free, save_model
from .guarantees import THRESHOLDS, independent_groups, prove
from .holdout import group_indices, has_documents

logger = logging.getLogger(__name__)

CONFIDENCE = 0.9
_FOLDS = 5
_MIN_ENTITIES = 20


@dataclass(frozen=True)
class Recalibration:
    """What calibrating changed. In `after`, each text is scored by a calibration that was fitted without it."""

    before: Evaluation
    after: Evaluation
    guarantees: dict[str, Any]
    sample_size: int
    sample_unit: str  # "texts" or "documents"

    def to_dict(self) -> dict[str, Any]:
        best = {name: max(map(float, self.guarantees[name]), default=None) for name in GUARANTEES}
        proof = {"confidence": self.guarantees["confidence"], "sample": f"{self.sample_size:,} {self.sample_unit}"}
        return {"before": self.before.to_dict(), "after": self.after.to_dict(), "best_guarantees": best, **proof}

    def to_text(self) -> str:
        figures, sides = self.to_dict(), (self.before.trials[0], self.after.trials[0])
        scores = [
            ["On texts that were not fitted", "Before", "After"],
            ["ECE (lower is better)", *(decimal(side.figures["ece"]) for side in sides)],
            ["Mean score", *(decimal(side.outcomes.score.mean()) for side in sides)],
            ["Precision", *(decimal(side.figures["precision"]) for side in sides)],
        ]
        best = [[f"--{name}", str(level or "none")] for name, level in figures["best_guarantees"].items()]
        heading = "The most that {sample} can guarantee, at confidence {confidence}:"
        return f"{aligned(scores)}\n\n{heading.format(**figures)}\n{aligned(best)}"


def calibrate(
    model: str | os.PathLike[str] | None,
    data: Any,
    output: str | os.PathLike[str],
    *,
    rename: Mapping[str, str] | None = None,
    confidence: float = CONFIDENCE,
    ignore_documents: bool = False,
    overwrite: bool = False,
    progress: bool = False,
    **load_options: Any,
) -> Recalibration:
    """Save a copy of a model whose scores are true for text like `data`, and which offers guarantees.

    Args:
        model: Anything that `load` takes. `None` is the default model.
        data: Anything that `read_corpus` takes: a random sample of your text, which the model was not trained on.
        output: The folder for the calibrated model.
        rename: The model's name for each of the data's types that differs. The name "O" drops a type.
        confidence: The chance, over the choice of the sample, that a guarantee holds.
        ignore_documents: Count the sentences of a document as independent, if they were drawn one by one.
    """
    if not 0.5 <= confidence < 1:
        raise ValueError(f"confidence must be at least 0.5 and less than 1, not {confidence}")
    if unsaved := load_options.keys() - {*HUB_OPTIONS, "scheme", "device", "fast"}:
        raise ValueError(f"calibrate cannot use `{min(unsaved)}`: the saved model would not have it")
    check_free(Path(output), overwrite)
    records, name = read_corpus(data, split="validation"), name_of(data, "the calibration data")
    ner = load(model, **load_options)
    types = ner.model.config.entity_types
    records = in_model_types(records, name, types, rename or {})
    if ignore_documents:
        records = [replace(record, document=None) for record in records]
    if unlabelled := sorted(set(types) - types_in(records)):
        logger.warning("%s has no %s, so each one that the model finds counts as wrong", name, ", ".join(unlabelled))

    found = find_candidates(ner, records, THRESHOLDS[0], progress)
    groups = group_indices(records)
    if len(groups) < _FOLDS or sum(c.chosen for own in found for c in own) < _MIN_ENTITIES:
        raise ValueError(
            f"{name} is too small to calibrate on: it needs {_FOLDS} different texts, in which the model finds "
            f"{_MIN_ENTITIES} entities, and a few hundred sentences are better"
        )
    before = Evaluation(records, entities_of(ner, records, found), entity_types=types, name=name)
    after = Evaluation(records, _cross_validated(ner, records, found, groups), entity_types=types, name=name)
    guarantees = prove(independent_groups(records, found), confidence) | {"fast": ner.model.fast_precision}
    calibration = fit_calibration(records, found, f"{name} ({len(records):,} texts)")
    ner.model.config.calibration = asdict(replace(calibration, guarantees=guarantees))
    ner.model.card_files = card_files(ner.model, after)
    save_model(ner.model, output, overwrite)
    return Recalibration(before, after, guarantees, len(groups), "documents" if has_documents(records) else "texts")


def _cross_validated(
    ner: Any, records: Sequence[Record], found: Sequence[Sequence[Candidate]], groups: Sequence[Sequence[int]]
) -> list[list[Entity]]:
    shuffled, entities = Random(0).sample(groups, len(groups)), dict[int, list[Entity]]()
    for fold in range(_FOLDS):
        held = {index for group in shuffled[fold::_FOLDS] for index in group}
        rest = [index for index in range(len(records)) if index not in held]
        fitted = fit_calibration([records[i] for i in rest], [found[i] for i in rest], "the other folds")
        ner.model.config.calibration = asdict(fitted)
        entities |= zip(held, entities_of(ner, [records[i] for i in held], [found[i] for i in held]), strict=True)
    return [entities[index] for index in range(len(records))]
