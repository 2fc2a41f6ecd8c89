"""Telling texts that are nearly the same."""

import re
from itertools import pairwise
from typing import Any

from modeling_ener.dictionary import fold
from modeling_ener.words import split_words

_ALIKE = 0.55  # the share of words and word pairs in common; one word changed in ten leaves 0.73
_BANDS = (32, 4)  # finds nearly every pair that alike


def fingerprint(text: str) -> Any:
    """A MinHash of the text's words and word pairs, blind to letter case and to the values of numbers."""
    from datasketch import MinHash  # slow to import, and only selection needs it

    words = [re.sub(r"\d+", "0", fold(text[start:end])) for start, end in split_words(text)]
    minhash = MinHash()
    minhash.update_batch([item.encode(errors="replace") for item in {*words, *map(" ".join, pairwise(words))}])
    return minhash


class SeenTexts:
    """Fingerprints, indexed so that a lookup does not slow down as they grow in number."""

    def __init__(self) -> None:
        from datasketch import MinHashLSH

        self._index = MinHashLSH(params=_BANDS)
        self._fingerprints: list[Any] = []

    def __contains__(self, minhash: Any) -> bool:
        return any(minhash.jaccard(self._fingerprints[key]) >= _ALIKE for key in self._index.query(minhash))

    def add(self, minhash: Any) -> None:
        self._index.insert(len(self._fingerprints), minhash)
        self._fingerprints.append(minhash)
