"""Bootstrap intervals for the measures."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ener.corpora.records import MIN_DOCUMENTS, Record

from .measures import measure
from .outcomes import Integers, Outcomes


def sampling_units(records: Sequence[Record]) -> Integers:
    """For each record, the number of the unit that it is resampled with.

    Sentences of one document share their names and so their errors: drawn apart, they give intervals that are too
    narrow. The records of a lone document are drawn apart after all.
    """
    keys = [(record.document, index if record.document is None else None) for index, record in enumerate(records)]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return np.array([numbers[key] for key in keys]) if len(numbers) > 1 else np.arange(len(records))


def intervals(outcomes: Outcomes, units: Integers, resamples: int, seed: int) -> dict[str, list[float]]:
    """The 95% percentile interval of each measure, over the resamples in which it is defined.

    A few documents can agree by chance, so their interval also spans that of their records drawn apart.
    """
    found = _percentiles(outcomes, units, resamples, seed)
    if units.max() + 1 < min(MIN_DOCUMENTS, len(units)):
        for name, ends in _percentiles(outcomes, np.arange(len(units)), resamples, seed).items():
            both = [*ends, *found.get(name, ())]
            found[name] = [min(both), max(both)]
    return found


def _percentiles(outcomes: Outcomes, units: Integers, resamples: int, seed: int) -> dict[str, list[float]]:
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
