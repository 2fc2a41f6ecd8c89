"""Names and their types, and finding them among a text's words."""

import gzip
import hashlib
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import regex

from .words import split_words

OWN_LIMIT = 20_000  # nobody has checked a longer list by hand
_IGNORED = regex.compile(r"\p{Cf}|(?<=i)\u0307")  # invisible characters, and the dot that İ leaves when lower-cased


class Match(NamedTuple):
    """An entry that was found, in word offsets."""

    start: int
    end: int
    label: str
    name: str
    own: bool


@lru_cache(maxsize=2**16)
def fold(word: str) -> str:
    """The spelling under which a word is looked up, whatever its case and Unicode form."""
    if word.isascii():
        return word.lower()
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", word).casefold())
    return _IGNORED.sub("", folded).replace("’", "'").replace("ı", "i")


def key_of(name: str) -> str:
    return " ".join([fold(name[start:end]) for start, end in split_words(name)])


@dataclass(frozen=True)
class NameList:
    """Entries as sorted lines of key, type and name. A million load in a blink, and bisection finds them.

    `own` marks a list that somebody vouches for, as against a scraped one.
    """

    lines: list[str] = field(repr=False)
    labels: frozenset[str]
    own: bool

    def entries(self, key: str) -> Iterator[tuple[str, str]]:
        """The type and the name of each entry with this key."""
        first = bisect_left(self.lines, f"{key}\t")
        for line in self.lines[first : bisect_left(self.lines, f"{key}\n", first)]:
            _, label, name = line.split("\t")
            yield label, name

    def matches(self, words: Sequence[str]) -> Iterator[Match]:
        for start, key in enumerate(words):
            end, place = start + 1, 0
            # A TAB sorts before a space, so a key's own entries come before those of the names that go on.
            while (place := bisect_left(self.lines, f"{key}\t", place)) < len(self.lines):
                if not self.lines[place].startswith((f"{key}\t", f"{key} ")):
                    break
                yield from (Match(start, end, *entry, self.own) for entry in self.entries(key))
                if end == len(words):
                    break
                key, end = f"{key} {words[end]}", end + 1


class Dictionary:
    """Names with their types. Adding one dictionary to another copies neither.

    Args:
        entries: Pairs of a name and a type. A name may have several types.
        own: Whether somebody vouches for the names, or they are scraped and their matches mostly accidents. The model
            weighs the two differently. By default a list of up to 20,000 entries counts as the user's own.
    """

    def __init__(self, entries: Iterable[tuple[str, str]] = (), own: bool | None = None) -> None:
        lines, labels = set(), set()
        for name, label in entries:
            if not (key := key_of(name)) or not label.split():
                raise ValueError(f"a dictionary entry needs a name and a type, but one is {name!r}, {label!r}")
            labels.add(label := " ".join(label.split()))
            lines.add(f"{key}\t{label}\t{' '.join(name.split())}")
        own = len(lines) <= OWN_LIMIT if own is None else own
        self.lists = [NameList(sorted(lines), frozenset(labels), own)] if lines else []

    def __add__(self, other: "Dictionary") -> "Dictionary":
        both = Dictionary()
        both.lists = self.lists + [names for names in other.lists if names not in self.lists]
        return both

    def __len__(self) -> int:
        return sum(len(names.lines) for names in self.lists)

    @property
    def labels(self) -> frozenset[str]:
        return frozenset().union(*(names.labels for names in self.lists))

    def matches(self, words: Sequence[str]) -> list[Match]:
        """Every entry that is a run of these folded words, overlapping ones too, whatever the entries' order."""
        return sorted({match for names in self.lists for match in names.matches(words)})

    def lookup(self, name: str) -> list[tuple[str, str, bool]]:
        """The type, the name and the `own` flag of each entry that is spelt like this name."""
        key = key_of(name)
        return sorted({(*entry, names.own) for names in self.lists for entry in names.entries(key)})

    def digest(self) -> str:
        return hashlib.sha256(self._as_bytes()).hexdigest()

    def save(self, path: Path) -> None:
        path.write_bytes(gzip.compress(self._as_bytes(), 3, mtime=0))

    def _as_bytes(self) -> bytes:
        """Each list is a paragraph: a line with its kind and types, and then its entries."""
        paragraphs = (
            "\n".join(["\t".join(["own" if names.own else "scraped", *sorted(names.labels)]), *names.lines])
            for names in self.lists
        )
        return "\n\n".join(paragraphs).encode(errors="surrogatepass")

    @classmethod
    def load(cls, path: Path) -> "Dictionary":
        dictionary = cls()
        for paragraph in filter(None, gzip.decompress(path.read_bytes()).decode(errors="surrogatepass").split("\n\n")):
            lines = paragraph.split("\n")
            kind, *labels = lines.pop(0).split("\t")
            dictionary.lists.append(NameList(lines, frozenset(labels), kind == "own"))
        return dictionary
