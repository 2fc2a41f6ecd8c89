"""Sharing a stream of records among the processes that `torchrun` or `accelerate launch` has started."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import chain, islice
from typing import Any

import torch
from torch import distributed

from ener.corpora import Record
from modeling_ener.inputs import chunks
from modeling_ener.recognizer import Entity

_PATIENCE = timedelta(days=1)  # the others wait while one reads a whole book, or while the input is slow to come


def is_launched() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1 and "RANK" in os.environ


def own_device() -> str | None:
    """The GPU of this process, if it is one of several."""
    if not (is_launched() and torch.cuda.is_available()):
        return None
    return f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % torch.cuda.device_count()}"


class SharedPipeline:
    """The first process reads and writes. It hands the others their share, and `serve` does their work."""

    def __init__(self, ner: Any) -> None:
        self._ner, self._options = ner, ner.call_options()

    @classmethod
    @contextmanager
    def joined(cls, ner: Any) -> Iterator["SharedPipeline"]:
        distributed.init_process_group("gloo", timeout=_PATIENCE)
        shared = cls(ner)
        try:
            yield shared
        finally:
            if shared.is_first:
                shared._exchange([None] * distributed.get_world_size())
            distributed.destroy_process_group()

    @property
    def is_first(self) -> bool:
        return distributed.get_rank() == 0

    def serve(self) -> None:
        while self._exchange(None) is not None:
            pass

    def __call__(self, records: Iterable[Record], **arguments: Any) -> Iterator[list[Entity]]:
        """The entities of each record, in order."""
        options, size, runs = self._ner.call_options(**arguments), distributed.get_world_size(), chunks(records)
        while inputs := [record.model_input for record in chain.from_iterable(islice(runs, size))]:
            found = self._exchange([inputs[rank::size] for rank in range(size)])
            for index in range(len(inputs)):
                yield self._ner.recognizer.entities(*found[index % size][index // size], options)

    def _exchange(self, shares: list[Any] | None) -> Any:
        """Scatter the shares, and gather their candidates. A share of None ends the work."""
        received: list[Any] = [None]
        distributed.scatter_object_list(received, shares)
        if received[0] is None:
            return None
        gathered = [None] * distributed.get_world_size()
        found = list(self._ner.recognizer.stream_candidates(received[0], self._options))
        distributed.gather_object(found, gathered if self.is_first else None)
        return gathered
