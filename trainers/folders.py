"""Writing model folders without losing what is already there."""

import hashlib
import json
import os
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from transformers.trainer import TRAINER_STATE_NAME

import modeling_ener
from modeling_ener.checkpoint import CARD_FILES, WEIGHT_FILES
from modeling_ener.modeling_dictionary import DICTIONARY_FILE

FOLD_PREFIX = "checkpoint-fold-"
_RUN_FILE = "checkpoint-run.sha256"
_STAGING_PREFIX = ".saving-"
_CONFIG = "config.json"
_CODE = [path.name for path in Path(modeling_ener.__file__).parent.glob("*.py")]
_MODEL_FILES = (_CONFIG, *WEIGHT_FILES, "tokenizer*.json", DICTIONARY_FILE, *CARD_FILES, *_CODE)


def model_files(folder: Path) -> list[Path]:
    """The files here that saving a model could replace, its config first."""
    return [path for pattern in _MODEL_FILES for path in folder.glob(pattern)]


def checkpoints(folder: Path) -> list[Path]:
    """A run's checkpoints, the oldest first."""
    return sorted(_numbered(folder, "checkpoint-"), key=step_of)


def step_of(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix("checkpoint-"))


def last_whole_checkpoint(folder: Path, processes: int = 1) -> Path | None:
    """The newest checkpoint whose saving was not cut short."""
    return next((path for path in reversed(checkpoints(folder)) if _is_whole(path, processes)), None)


def _is_whole(checkpoint: Path, processes: int) -> bool:
    # The main process writes the state last, and the others write only their random state.
    try:
        json.loads((checkpoint / TRAINER_STATE_NAME).read_bytes())
    except (OSError, ValueError):
        return False
    return all(zipfile.is_zipfile(checkpoint / f"rng_state_{rank}.pth") for rank in range(1, processes))


def holds_model(folder: Path) -> bool:
    return (folder / _CONFIG).exists()


def check_free(folder: Path, overwrite: bool = False, resuming: bool = True) -> None:
    """Refuse a folder in which saving a model or, unless `resuming`, starting a run would destroy something.

    `overwrite` gives up a model and its checkpoints, but never files that only share their names.
    """
    if folder.exists() and not folder.is_dir():
        raise FileExistsError(f"{folder} is a file, not a folder")
    is_model = any(folder.glob("model*.safetensors")) or any(folder.glob(f"{_STAGING_PREFIX}*"))
    if (taken := model_files(folder)) and not (overwrite and is_model):
        advice = ", or give --overwrite" if is_model else ""
        raise FileExistsError(f"{folder} already holds {taken[0].name}: choose another folder{advice}")
    if not (resuming or overwrite) and _unfinished(folder):
        raise FileExistsError(f"{folder} holds the checkpoints of a run: give --resume or --overwrite")


def save_model(model: Any, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Save a model. An old one stays until the new one is written, and a folder has a config only when it is whole."""
    folder = Path(folder)
    check_free(folder, overwrite)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=folder) as staging:
        model.save_pretrained(staging)
        if holds_model(folder):
            for old in model_files(folder):
                old.unlink()
        for path in sorted(Path(staging).iterdir(), key=lambda path: path.name == _CONFIG):
            path.replace(folder / path.name)


def check_same_run(folder: Path, run: object) -> None:
    """Refuse to resume from what another model or other data left here."""
    if (folder / _RUN_FILE).exists() and (folder / _RUN_FILE).read_text() != _digest(run) and _unfinished(folder):
        raise ValueError(f"{folder} holds a run on other data or with another model: it cannot be resumed by this one")


def record_run(folder: Path, run: object) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _RUN_FILE).write_text(_digest(run))


def _digest(run: object) -> str:
    return hashlib.sha256(json.dumps(run, default=lambda record: (record.text, record.entities)).encode()).hexdigest()


def remove_checkpoints(folder: Path) -> None:
    (folder / _RUN_FILE).unlink(missing_ok=True)
    for checkpoint in _unfinished(folder):
        shutil.rmtree(checkpoint)


def _unfinished(folder: Path) -> list[Path]:
    return [*checkpoints(folder), *_numbered(folder, FOLD_PREFIX)]


def _numbered(folder: Path, prefix: str) -> list[Path]:
    return [path for path in folder.glob(f"{prefix}*") if path.name.removeprefix(prefix).isdigit()]
