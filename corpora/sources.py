"""From what a user names (a path, a Hub id, a dataset) and a split to the files or rows that hold it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from logging import getLogger
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from modeling_ener.files import DataError

from .formats import SUFFIXES, suffix_of

logger = getLogger(__name__)

Source: TypeAlias = str | os.PathLike[str] | Iterable[Any] | Mapping[str, Iterable[Any]]

_HUB_ID = re.compile(r"(?P<id>\w[\w.-]*(?:/[\w.-]+)?)(?::(?P<config>[^:]+))?")
_SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "devel", "development", "testa"), "validation"),
    **dict.fromkeys(("test", "testb"), "test"),
}
_ONLY = ""  # the key of a source that has no named splits


class Rows(NamedTuple):
    name: str
    rows: Iterable[Any]


Part: TypeAlias = Path | Rows


def has_split(source: Source, split: str) -> bool:
    """Whether `source` has a split of this name. A single file has none, and `source#split` has only that one."""
    source, pinned = _unpin(source)
    splits = _splits(source)
    found = _find(splits, split)
    return found is not None and (pinned is None or found == _find(splits, pinned))


def locate(source: Source, split: str | None) -> list[Part]:
    """The parts of the chosen split. One named in `source#split` goes before `split`."""
    source, pinned = _unpin(source)
    splits, name, wanted = _splits(source), _name(source), pinned or split
    found = _find(splits, wanted) if wanted else None
    if found is None and len(splits) == 1 and (_ONLY in splits or not pinned):
        (found,) = splits
        if wanted and found != _ONLY:
            logger.warning("%s: has no split %r, so its only split, %r, is used", name, wanted, found)
    if found is None:
        problem = f"has no split {wanted!r}" if wanted else "has several splits"
        raise DataError(f"{name}: {problem}; choose one of {', '.join(splits)}, as in {name}#{next(iter(splits))}")
    files = [part for part in splits[found] if isinstance(part, Path)]
    if len({re.sub(r"\d+", "", file.name) for file in files}) > 1:  # numbered shards belong together
        raise DataError(
            f"{name}: several files could be the {found} split ({files[0].name}, {files[1].name}); name one"
        )
    return splits[found]


def _name(source: Source) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "dataset"


def _unpin(source: Source) -> tuple[Source, str | None]:
    name, _, split = _name(source).rpartition("#")
    if name and re.fullmatch(r"[\w-]+", split) and not os.path.exists(_name(source)):  # noqa: PTH110 (never raises)
        return (name if isinstance(source, str) else Path(name)), split
    return source, None


def _find(splits: Mapping[str, object], wanted: str) -> str | None:
    if wanted in splits:
        return wanted
    usual = _SPLIT_NAMES.get(wanted.lower(), wanted)
    return next((name for name in splits if _SPLIT_NAMES.get(name.lower()) == usual), None)


def _splits(source: Source) -> dict[str, list[Part]]:
    name = _name(source)
    if not isinstance(source, str | os.PathLike):
        return _dataset_splits(name, source)
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (never raises)
    if not name or not os.path.exists(path):  # noqa: PTH110
        return _dataset_splits(name, _from_hub(source))
    if not path.is_dir():
        return {_ONLY: [path]}
    if (path / "dataset_dict.json").exists() or (path / "state.json").exists():
        return _dataset_splits(name, _from_disk(path))
    return _folder_splits(path)


def _dataset_splits(name: str, data: Any) -> dict[str, list[Part]]:
    if not isinstance(data, Mapping):
        return {_ONLY: [Rows(name, data)]}
    if not data or {"text", "tokens"} & data.keys():
        raise DataError(f"{name}: expected a list of records, or a mapping from split names to such lists")
    return {str(split): [Rows(f"{name}#{split}", rows)] for split, rows in data.items()}


def _folder_splits(folder: Path) -> dict[str, list[Part]]:
    """Files or brat folders named after their splits, or else one brat collection."""
    splits: dict[str, list[Part]] = defaultdict(list)
    if not any(folder.glob("*.ann")):
        for path in sorted([*folder.glob("[!.]*"), *folder.glob("data/*.parquet")]):
            names = [_SPLIT_NAMES[word] for word in re.split(r"[\W_]", path.name.lower()) if word in _SPLIT_NAMES]
            known = suffix_of(path) in SUFFIXES or suffix_of(path)[1:] in ("", "txt", *_SPLIT_NAMES)
            if names and (any(path.rglob("*.ann")) if path.is_dir() else known):
                splits[names[-1]].append(path)
    if not splits and not any(folder.rglob("*.ann")):
        raise DataError(f"{folder}: holds no saved dataset, brat files, or files named train, dev or test; name a file")
    return dict(splits) or {_ONLY: [folder]}


def _from_disk(folder: Path) -> Any:
    import datasets

    try:
        return datasets.load_from_disk(str(folder))
    except (OSError, ValueError, KeyError) as error:
        raise DataError(f"{folder}: cannot be read as a saved dataset: {_one_line(error)}") from error


def _from_hub(source: str | os.PathLike[str]) -> Any:
    match = _HUB_ID.fullmatch(source) if isinstance(source, str) else None
    # A mistyped file name should fail at once, and should not be sent to the Hub.
    if not match or suffix_of(Path(match["id"])) in (*SUFFIXES, ".txt"):
        raise DataError(f"{source}: no such file or folder")
    import datasets

    try:
        return datasets.load_dataset(match["id"], match["config"])
    except Exception as error:  # the library and its HTTP client share no narrower base
        raise DataError(f"{source}: no such file, and not loadable from the Hub: {_one_line(error)}") from error


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
