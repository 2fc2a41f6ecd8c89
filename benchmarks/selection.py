"""E-NER's Tables 6 and 7: labelling a small share of a corpus, chosen in two rounds after a random start.

python benchmarks/selection.py DATA MODELS [--preset small|paper] [--only METHOD...]
"""

from bisect import bisect_left
from functools import partial
from itertools import accumulate
from random import Random
from typing import Any

from common import measures, trained
from figures import report
from presets import Experiment, from_command_line

import modeling_ener
from ener.corpora import Record
from ener.eval import predict
from ener.trainers import select

# The sentences labelled by the end of each round: 5.5% of CoNLL-2003, and 3% of OntoNotes.
SIZES = {"conll2003": (150, 400, 772), "ontonotes": (350, 930, 1800)}
TESTS = {"conll2003": ("conll2003", "wikigold"), "ontonotes": ("ontonotes",)}
MIN_STEPS = 240  # for the first rounds, whose epochs are short


def words_in(records: list[Record]) -> int:
    return sum(len(record.tokens) for record in records)


def compare(experiment: Experiment, corpus: str, method: str, seed: int) -> None:
    sizes, pool, recipe = SIZES[corpus], experiment.read(corpus, "train"), experiment.preset.recipes["selection"]
    dev = experiment.read(corpus, "dev", 200)  # for calibration only

    def model(name: str, labelled: list[Record]) -> Any:
        folder = experiment.models / f"selection-{corpus}" / f"{name}-{len(labelled)}-{seed}"
        steps = recipe["num_train_epochs"] * len(labelled) // recipe["per_device_train_batch_size"]
        options = {"max_steps": max(steps, MIN_STEPS), **recipe}
        return modeling_ener.load(trained(labelled, folder, dev=dev, seed=seed, **options))

    def measure(name: str, labelled: list[Record]) -> None:
        ner, tests = model(name, labelled), {test: experiment.read(test, "test") for test in TESTS[corpus]}
        scores = {f"{test} f1": measures(records, predict(ner, records))["f1"] for test, records in tests.items()}
        counts = {"sentences": len(labelled), "words": words_in(labelled)}
        report(experiment.results("selection"), f"{corpus} {name}, seed {seed}", counts | scores)

    shuffled = Random(seed).sample(pool, len(pool))
    labelled, name = shuffled[: sizes[0]], "random"
    for size in sizes[1:]:
        chosen = select(model(name, labelled), pool, size - len(labelled), method=method, labelled=labelled, seed=seed)
        labelled, name = labelled + [record for record, _ in chosen], method
    measure(method, labelled)
    if method == "uncertainty":
        totals = list(accumulate(len(record.tokens) for record in shuffled))
        twice = shuffled[: bisect_left(totals, 2 * words_in(labelled)) + 1]
        measure("random", shuffled[: sizes[-1]])
        measure("random with twice the words", twice)


def selecting(method: str, experiment: Experiment) -> None:
    for corpus in experiment.corpora:
        for seed in experiment.preset.seeds:
            compare(experiment, corpus, method, seed)


PARTS = {method: partial(selecting, method) for method in ("uncertainty", "entropy", "mc-dropout")}

if __name__ == "__main__":
    chosen_experiment, names = from_command_line(__doc__, PARTS)
    for part_name in names:
        PARTS[part_name](chosen_experiment)
