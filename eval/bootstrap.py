"""Bootstrap intervals for the measures."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ener.corpora.records import Record

from .measures import measure
from .outcomes import Integers, Outcomes


def sampling_units(records: Sequence[Record]) -> Integers:
    """For each record, the number of the unit that it is resampled with.

    Sentences of one document share their names and so their errors: drawn apart, they give intervals that are too
    narrow. A lone document would give intervals of no width at all, so its records are drawn apart after all.
    """
    keys = [(record.document, index if record.document is None else None) for index, record in enumerate(records)]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return np.array([numbers[key] for key in keys]) if len(numbers) > 1 else np.arange(len(records))


def intervals(outcomes: Outcomes, units: Integers, resamples: int, seed: int) -> dict[str, list[float]]:
    """The 95% percentile interval of each measure, over the resamples in which it is defined."""
    count = int(units.max()) + 1
    if count < 2:
        return {}
    random = np.random.default_rng(seed)
    values = defaultdict(list)
    for _ in range(resamples):
        copies = np.bincount(random.integers(count, size=count), minlength=count)[units]
        predicted, gold = (np.arange(len(of)).repeat(copies[of]) for of in (outcomes.record, outcomes.gold_record))
        for name, value in measure(outcomes.take(predicted, gold)).items():
            if value is not None:
                values[name].append(value)
    return {name: np.quantile(drawn, [0.025, 0.975]).tolist() for name, drawn in values.items()}
