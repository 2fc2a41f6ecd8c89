"""An output file that appears only when it is whole, and that a killed run can go on with."""

import glob
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from filelock import FileLock, Timeout

from .records import Record
from .writers import record_line


def check_output(path: Path, resume: bool, overwrite: bool) -> None:
    """Refuse to replace anything unasked."""
    if path.exists() and not path.is_file():
        raise FileExistsError(f"{path} is not a plain file: name a file, or redirect the standard output")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"{path.parent}: no such folder")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} is already there, and whole: choose another file, or give --overwrite")
    if _unfinished(path) and not (resume or overwrite):
        raise FileExistsError(f"a run that writes {path} is unfinished: give --resume or --overwrite")


@contextmanager
def whole_output(
    path: Path, run: str, records: Iterator[Record], resume: bool, overwrite: bool
) -> Iterator[tuple[TextIO, int]]:
    """The stream to write to, and the number of records that it already holds.

    Args:
        run: A digest of the model and its settings, so that no file mixes the results of two.
        records: Those of the run. With `resume`, those that the file already holds are taken off the front.
    """
    partial = path.with_name(f"{path.name}.{run[:12]}.partial")
    lock = path.with_name(f"{path.name}.lock")
    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise FileExistsError(f"another process is writing {path}") from None
    with held:
        try:
            check_output(path, resume, overwrite)  # again, since another run may have ended meanwhile
            for other in _unfinished(path):
                if not resume:
                    other.unlink()
                elif other != partial:
                    raise ValueError(f"{path} was begun with another model or other settings: it cannot be resumed")
            done = _keep_whole_lines(partial, records) if resume and partial.exists() else 0
            with partial.open("a", encoding="utf-8", newline="\n") as out:
                yield out, done
            partial.replace(path)
        finally:
            if partial.exists() and not partial.stat().st_size:
                partial.unlink()
            lock.unlink(missing_ok=True)


def _unfinished(path: Path) -> list[Path]:
    return list(path.parent.glob(f"{glob.escape(path.name)}.{'[0-9a-f]' * 12}.partial"))


def _keep_whole_lines(partial: Path, records: Iterator[Record]) -> int:
    """Check each whole line against its record, and cut off what follows them."""
    count = size = 0
    with partial.open("r+b") as file:
        for line in file:
            try:
                entities = json.loads(line)["entities"]
            except ValueError:
                break
            if not line.endswith(b"\n"):
                break
            record = next(records, None)
            if record is None or record_line(record, entities).encode() != line[:-1]:
                raise ValueError(f"{partial}:{count + 1}: this was written for another input, so it cannot be resumed")
            count, size = count + 1, size + len(line)
        file.truncate(size)
    return count
