"""The ways to measure how much a model doubts the spans of a text."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import numpy as np
import torch
from scipy.special import entr

from ener.corpora import Record
from ener.eval.predictions import find_candidates
from modeling_ener.calibration import Calibration
from modeling_ener.spans import Candidate, Span, SpanIndex

_DROPOUT_PASSES = 8

Doubts = dict[Span, float]
Method = Callable[[Any, Sequence[Record], Random], list[Doubts]]


def uncertainty(ner: Any, records: Sequence[Record], random: Random) -> list[Doubts]:
    """The uncertainty of each entity found, and the chance of each one missed."""
    calibration = Calibration.of(ner.model)

    def doubts(found: Sequence[Candidate]) -> Doubts:
        chosen = SpanIndex(c for c in found if c.chosen)
        return {
            Span(*c[:3]): calibration.uncertainty(c) if c.chosen else calibration.score(c)
            for c in found
            if c.chosen or not chosen.touching(c.start, c.end)
        }

    return [doubts(found) for found in find_candidates(ner, records)]


def entropy(ner: Any, records: Sequence[Record], random: Random) -> list[Doubts]:
    """The entropy of whether each span is an entity, from its raw probability."""
    return [
        {Span(*c[:3]): float(entr(c.probability) + entr(max(1 - c.probability, 0))) for c in found}
        for found in find_candidates(ner, records)
    ]


def mc_dropout(ner: Any, records: Sequence[Record], random: Random) -> list[Doubts]:
    """How much each span's probability varies between passes with dropout."""
    noisy = copy.copy(ner)
    noisy.recognizer = copy.deepcopy(ner.model).train().recognizer()  # the caller's model keeps its dropout off
    texts: list[defaultdict[Span, Any]] = [defaultdict(lambda: np.zeros(_DROPOUT_PASSES)) for _ in records]
    with torch.random.fork_rng():
        torch.manual_seed(random.getrandbits(32))
        for run in range(_DROPOUT_PASSES):
            for spans, found in zip(texts, find_candidates(noisy, records), strict=True):
                for candidate in found:
                    spans[Span(*candidate[:3])][run] = candidate.probability
    return [{span: float(passes.std()) for span, passes in spans.items()} for spans in texts]


METHODS: dict[str, Method] = {"uncertainty": uncertainty, "entropy": entropy, "mc-dropout": mc_dropout}
