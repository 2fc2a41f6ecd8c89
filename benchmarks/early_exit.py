"""What early exit would add to fast mode, and what it would cost, on the default model's dev data.

python benchmarks/early_exit.py DATA WORK

WORK is the folder of `default_recipe.py`.
"""

import sys
import tempfile
from pathlib import Path
from random import Random
from statistics import median

import peers
from common import measures, seconds
from default_data import news
from exiting import ExitingBert
from figures import report
from huggingface_hub import constants

import modeling_ener
from ener.eval import predict
from ener.trainers.calibrating import with_corrupted
from modeling_ener import Dictionary, EvidentialNerPipeline

SETTINGS = ((True, 0.02), (True, 0.1), (False, 0.005), (False, 0.05))


def main(data: Path, work: Path, scratch: Path) -> None:
    dev = news(data)[1]
    sets = {"clean": dev, "corrupted": with_corrupted(dev)[len(dev) :][:800]}
    runners = {"everything: fast mode": modeling_ener.load(fast=True)}
    for with_neighbours, threshold in SETTINGS:
        name = f"{'words and their neighbours' if with_neighbours else 'first tokens'}, {threshold}"
        model = ExitingBert.from_pretrained(work / "model")
        model.with_neighbours, model.threshold, model.dictionary = with_neighbours, threshold, Dictionary()
        constants.HF_ASSETS_CACHE = str(scratch / name)  # the cache tells graphs apart by their weights alone
        runners[name] = EvidentialNerPipeline(model, fast=True)
    scores = {
        name: {f"{key} f1": measures(records, predict(ner, records))["f1"] for key, records in sets.items()}
        for name, ner in runners.items()
    }
    peer = peers.onnx_runtime(peers.as_stock(modeling_ener.load().model, scratch))
    rounds = [[record.text for record in Random(seed).sample(dev, 300)] for seed in range(3)]
    peer(rounds[0])
    times = [{name: seconds(run, texts) for name, run in (runners | {"peer": peer}).items()} for texts in rounds]
    for name in runners:
        report("early_exit", name, scores[name] | {"speed": median(row["peer"] / row[name] for row in times)})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(folder))
