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

_ARRIVAL = timedelta(minutes=5)
_PATIENCE = timedelta(days=1)  # the others wait while one reads a whole book


class Team:
    """The first process reads and writes. It hands the others their share, and `serve` does their work."""

    def __init__(self) -> None:
        self._group = distributed.new_group(timeout=_PATIENCE)
        self.size, self.is_first = distributed.get_world_size(), distributed.get_rank() == 0
        gpus = torch.cuda.device_count()
        self.device = f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % gpus}" if gpus else None
        self._is_exchanging = False

    def serve(self, ner: Any) -> None:
        while self._exchange(ner, None) is not None:
            pass

    def predict(self, ner: Any, records: Iterable[Record], **arguments: Any) -> Iterator[list[Entity]]:
        """The entities of each record, in order."""
        options, size, runs = ner.call_options(**arguments), self.size, chunks(records)
        while inputs := [record.model_input for record in chain.from_iterable(islice(runs, size))]:
            found = self._exchange(ner, [inputs[rank::size] for rank in range(size)])
            for index in range(len(inputs)):
                yield ner.recognizer.entities(*found[index % size][index // size], options)

    def dismiss(self) -> None:
        # After a failure within an exchange the others are not listening, and the launcher ends them.
        if self.is_first and not self._is_exchanging:
            self._exchange(None, [None] * self.size)

    def _exchange(self, ner: Any, shares: list[Any] | None) -> Any:
        """Scatter the shares, and gather their candidates. A share of None ends the work."""
        self._is_exchanging = True
        received: list[Any] = [None]
        distributed.scatter_object_list(received, shares, group=self._group)
        if received[0] is None:
            return None
        gathered = [None] * self.size
        found = list(ner.recognizer.stream_candidates(received[0], ner.call_options()))
        distributed.gather_object(found, gathered if self.is_first else None, group=self._group)
        self._is_exchanging = False
        return gathered


@contextmanager
def team_for(task: object) -> Iterator[Team | None]:
    """The launched processes, if they all have this same task. Otherwise each does its own, and this is None."""
    if task is None or "RANK" not in os.environ or int(os.environ.get("WORLD_SIZE", 1)) < 2:
        yield None
        return
    try:
        distributed.init_process_group("gloo", timeout=_ARRIVAL)
        tasks = [None] * distributed.get_world_size()
        distributed.all_gather_object(tasks, task)
    except RuntimeError as error:
        raise ConnectionError("the other processes did not join this one: to run alone, unset WORLD_SIZE") from error
    team = Team() if all(other == task for other in tasks) else None
    try:
        yield team
    finally:
        if team is not None:
            team.dismiss()
    distributed.destroy_process_group()
