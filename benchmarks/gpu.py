"""Speed and accuracy on a GPU, in each precision.

python benchmarks/gpu.py DATA [PART]...
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import peers
import torch
import training_speed
from common import measures
from figures import report
from speed import SHORT, documents_of, race, texts_of

import modeling_ener
from ener.corpora import read_corpus
from ener.eval import predict

MODES = {"float32": {}, "fast": {"fast": True}, "float16": {"dtype": "float16"}, "bfloat16": {"dtype": "bfloat16"}}
PRECISIONS = {"float32": {"bf16": False}, "float16": {"fp16": True}, "bfloat16": {"bf16": True}}


def pipelines() -> dict[str, Any]:
    return {name: modeling_ener.load(**options) for name, options in MODES.items()}


def accuracy(data: Path) -> None:
    records = read_corpus(data / "conll2003" / "test.conll")
    for name, ner in pipelines().items():
        report("gpu", f"accuracy, {name}", measures(records, predict(ner, records)))


def inference(data: Path) -> None:
    runners = pipelines()
    with tempfile.TemporaryDirectory() as folder:
        runners = peers.stock_pipelines(peers.as_stock(runners["float32"].model, Path(folder))) | runners
    corpus = data / "wikigold" / "test.conll"
    race("inference, one short text", runners, [SHORT], rounds=21, benchmark="gpu")
    race("inference, 500 sentences", runners, texts_of(corpus, 500), benchmark="gpu")
    race("inference, 140 documents", runners, documents_of(corpus, 140), benchmark="gpu")


def training(data: Path) -> None:
    training_speed.compare(data, 100)  # to warm up
    for name, precision in PRECISIONS.items():
        figures = training_speed.compare(data, 6400, per_device_train_batch_size=32, **precision)
        report("gpu", f"training, {name}", figures)


PARTS = {part.__name__: part for part in (accuracy, inference, training)}

if __name__ == "__main__":
    report("gpu", "machine", {"gpu": torch.cuda.get_device_name(), "torch": torch.__version__})
    for part_name in sys.argv[2:] or PARTS:
        PARTS[part_name](Path(sys.argv[1]))
