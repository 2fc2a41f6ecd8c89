"""Sharing work among the processes of a distributed run."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch.distributed
from accelerate import PartialState
from accelerate.utils import gather_object

from ener.corpora import Record

from . import folders

T = TypeVar("T")


def shared_out(run: Callable[[Any, Sequence[Record]], list[T]], ner: Any, records: Sequence[Record]) -> list[T]:
    """Each process runs the pipeline on its part of the records, and gets the results of all, in order."""
    if not torch.distributed.is_initialized():
        return run(ner, records)
    size = -(-len(records) // torch.distributed.get_world_size())
    first = torch.distributed.get_rank() * size
    return gather_object(run(ner, records[first : first + size]))


def begin_run(folder: Path, run: object, resuming: bool) -> None:
    """Clear the folder for a run, or make sure that what it holds is this run's. `run` is what identifies it."""
    if resuming:
        folders.check_same_run(folder, run)
    else:
        on_main_process(folders.remove_checkpoints, folder)
    on_main_process(folders.record_run, folder, run)


def on_main_process(action: Callable[..., object], *args: Any) -> None:
    """Let one process write, after all have arrived and before any goes on."""
    state = PartialState()
    state.wait_for_everyone()
    if state.is_main_process:
        action(*args)
    state.wait_for_everyone()
