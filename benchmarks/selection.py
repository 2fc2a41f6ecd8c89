"""Labelling 5.5% of CoNLL-2003 train, chosen in two rounds after a random start, against choosing at random.

python benchmarks/selection.py DATA MODELS [METHOD]...
"""

import sys
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

from common import measures, report, trained

import modeling_ener
from ener.corpora import Record, read_corpus
from ener.eval import predict
from ener.trainers import select

SIZES = (150, 400, 772)  # the sentences labelled by the end of each round
SEEDS = {"uncertainty": (0, 1, 2), "entropy": (0,), "mc-dropout": (0,)}
RECIPE = {"per_device_train_batch_size": 16, "learning_rate": 3e-4, "save_strategy": "no"}


def words_in(records: list[Record]) -> int:
    return sum(len(record.tokens) for record in records)


def main(data: Path, models: Path, methods: list[str]) -> None:
    pool = read_corpus(data / "conll2003" / "train.conll")
    dev = Random(0).sample(read_corpus(data / "conll2003" / "dev.conll"), 200)  # for calibration only
    tests = {name: read_corpus(data / name / "test.conll") for name in ("conll2003", "wikigold")}

    def model(name: str, labelled: list[Record], seed: int) -> Any:
        folder = models / "selection" / f"{name}-{len(labelled)}-{seed}"
        steps = max(5 * len(labelled) // 16, 240)  # five epochs, and more for the first rounds
        return modeling_ener.load(trained(labelled, folder, dev=dev, seed=seed, max_steps=steps, **RECIPE))

    def measure(name: str, labelled: list[Record], seed: int) -> None:
        ner = model(name, labelled, seed)
        scores = {f"{test} f1": measures(records, predict(ner, records))["f1"] for test, records in tests.items()}
        report("selection", f"{name}, seed {seed}", {"sentences": len(labelled), "words": words_in(labelled)} | scores)

    for method in methods or SEEDS:
        for seed in SEEDS[method]:
            shuffled = Random(seed).sample(pool, len(pool))
            labelled, name = shuffled[: SIZES[0]], "random"
            for size in SIZES[1:]:
                ner, count = model(name, labelled, seed), size - len(labelled)
                chosen = select(ner, pool, count, method=method, labelled=labelled, seed=seed)
                labelled, name = labelled + [record for record, _ in chosen], method
            measure(method, labelled, seed)
            if method == "uncertainty":
                totals, twice = accumulate(len(record.tokens) for record in shuffled), 2 * words_in(labelled)
                measure("random", shuffled[: SIZES[-1]], seed)
                measure("random with twice the words", shuffled[: sum(total < twice for total in totals) + 1], seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
