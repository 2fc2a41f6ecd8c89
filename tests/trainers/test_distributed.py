"""Two real processes against one. Run as a script, this file is the two."""

import os
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from ener.corpora import Record
from ener.trainers import train
from modeling_ener import ARCHITECTURES
from modeling_ener.spans import Span

# One step holds all eight, sorted by length, so one process gets no entity and no dictionary match.
RECORDS = [Record("so")] * 4 + [Record("Ann left Oslo .", (Span(0, 3, "PER"), Span(9, 13, "LOC")))] * 4
RUNS = {name: {"architecture": name} for name in ARCHITECTURES} | {"folds": {"folds": 2}}
RUNS["dictionary"]["dictionary"] = {"Oslo": "LOC"}


def run(name, backbone, output, batch_size):
    recipe = {"max_steps": 3, "optim": "sgd", "learning_rate": 0.1, "max_grad_norm": 0, "bf16": False, "use_cpu": True}
    options = {"backbone": backbone, "settings": {"head_dropout": 0.0}, "per_device_train_batch_size": batch_size}
    train(
        RECORDS + [Record("Tova", (Span(0, 4, "PER"),))] * (name == "folds"),
        output,
        dev=RECORDS[3:6],
        **options | recipe | RUNS[name],
    )


@pytest.fixture(scope="module")
def trained_by_two(backbone_for, tmp_path_factory):
    from processes import two_processes

    folder = tmp_path_factory.mktemp("two")
    two_processes(__file__, folder, *(backbone_for(name, dropout=False) for name in RUNS))
    return folder


@pytest.mark.parametrize("name", RUNS)
def test_two_processes_give_the_update_of_one_with_twice_the_batch(trained_by_two, backbone_for, tmp_path, name):
    run(name, backbone_for(name, dropout=False), tmp_path, 8)
    alone, together = (load_file(folder / "model.safetensors") for folder in (tmp_path, trained_by_two / name))
    torch.testing.assert_close(together, alone)
    assert {path.name for path in (trained_by_two / name).iterdir()} == {path.name for path in tmp_path.iterdir()}


def forbid_writing_models(event, args):
    if event == "open" and "w" in str(args[1]) and str(args[0]).startswith(sys.argv[1]):
        assert "rng_state" in str(args[0]), f"the second process wrote {args[0]}"


if __name__ == "__main__":
    if os.environ["RANK"] == "1":
        sys.addaudithook(forbid_writing_models)
    for name, backbone in zip(RUNS, sys.argv[2:], strict=True):
        run(name, backbone, Path(sys.argv[1], name), 4)
        assert torch.distributed.get_world_size() == 2
