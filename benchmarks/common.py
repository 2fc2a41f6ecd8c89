"""What the benchmarks share."""

import time
from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

import transformers

from ener.corpora import Record
from ener.eval import judge, measure
from ener.trainers import train
from modeling_ener.spans import Span

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
STOCK = "dslim/bert-base-NER"
SHIFTED = ("conll2003-typos", "conll2003-oov", "wikigold")
TEST_SETS = ("conll2003", *SHIFTED)

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def trained(data: Any, folder: Path, **options: Any) -> Path:
    """The folder of a model, which is trained, or trained to its end, if need be."""
    if not (folder / "config.json").exists():
        train(data, folder, resume=True, disable_tqdm=True, **{"backbone": MINILM} | options)
    return folder


def measures(records: list[Record], predictions: Any) -> dict[str, Any]:
    outcomes = judge(records, predictions)
    inner = outcomes.gold_found[outcomes.gold_inner]
    return measure(outcomes) | ({"inner_recall": inner.mean()} if len(inner) else {})


def seconds(action: Callable[..., object], *args: Any, **options: Any) -> float:
    began = time.perf_counter()
    action(*args, **options)
    return time.perf_counter() - began


def joined(sentences: Iterable[Record], separator: str) -> Record:
    text, entities = "", []
    for record in sentences:
        entities += [Span(start + len(text), end + len(text), label) for start, end, label in record.entities]
        text += record.text + separator
    return Record(text, tuple(entities))


def documents(sentences: Iterable[Record], separator: str = "\n") -> list[Record]:
    """Each document's sentences as one text."""
    return [joined(group, separator) for _, group in groupby(sentences, key=lambda record: record.document)]
