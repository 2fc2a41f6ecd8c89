"""The default model on the test sets, in full and in fast mode, beside `dslim/bert-base-NER`.

python benchmarks/default_model.py DATA [PART]...
"""

import sys
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from common import TEST_SETS, documents, measures
from figures import report
from four_types import in_four_types
from stock_weights import Stock

import modeling_ener
from ener.corpora import Record
from ener.corpora.augmentation import Corrupter
from ener.eval import judge, measure, predict
from ener.eval.measures import shift_detection

UNSEEN_DOMAINS = ("crossner-ai", "wnut17")


def measured(name: str, ner: Any, records: list[Record], familiar: Any = None) -> Any:
    quality = ner.quality_meter()
    outcomes = judge(records, predict(ner, records, quality=quality))
    figures = measure(outcomes) | shift_detection(familiar or outcomes, outcomes)
    figures |= {key: getattr(quality, key) for key in ("expected_precision", "mean_uncertainty", "unlike_calibration")}
    report("default_model", name, figures)
    return outcomes


def on_test_sets(data: Path, mode: str, ner: Any) -> None:
    familiar = None
    for name in TEST_SETS:
        outcomes = measured(f"{name} {mode}", ner, in_four_types(data / name, "test"), familiar)
        familiar = familiar or outcomes


def full(data: Path) -> None:
    on_test_sets(data, "full", modeling_ener.load())


def fast(data: Path) -> None:
    on_test_sets(data, "fast", modeling_ener.load(fast=True))


def other_text(data: Path) -> None:
    ner, stock, lower = modeling_ener.load(), Stock(), Corrupter([], {"lower": 1})
    sets = {name: in_four_types(data / name, "test") for name in ("twitter", *UNSEEN_DOMAINS)}
    sets["lower case"] = [lower(record, Random(0)) for record in in_four_types(data / "conll2003", "test")]
    for name, records in sets.items():
        measured(f"{name} full", ner, records)
        found = [stock.entities(*pair, 1.0) for pair in zip(records, stock.logits(records), strict=True)]
        report("default_model", f"{name} stock", measures(records, found))
    measured("bc5cdr full", ner, in_four_types(data / "bc5cdr", "test")[:500])


def whole_documents(data: Path) -> None:
    ner, sentences = modeling_ener.load(), [replace(r, tokens=None) for r in in_four_types(data / "conll2003", "test")]
    measured("documents full", ner, documents(sentences))
    measured("one-line documents full", ner, documents(sentences, " "))


PARTS = {part.__name__: part for part in (full, fast, other_text, whole_documents)}

if __name__ == "__main__":
    for part_name in sys.argv[2:] or PARTS:
        PARTS[part_name](Path(sys.argv[1]))
