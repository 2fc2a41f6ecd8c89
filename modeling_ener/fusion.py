"""How dictionary matches reach the encoder, and how training keeps the model from copying them."""

from collections.abc import Sequence
from itertools import accumulate
from random import Random

import numpy as np
import torch
from torch import Tensor

from .dictionary import Match
from .spans import Span, keep_compatible
from .tokenization import WordTokenizer
from .windows import Window

_PLACES = 4  # a word is the whole of a match, its beginning, its inside or its end
_STANDINGS = 4  # scraped or own, and any match or a longest one

_DROPPED = 0.1  # of the scraped matches
_WITH_OWN = 0.2  # of the training examples; an own list gives the answer away, so they teach little else
_OWN_COVERAGES = (0.3, 0.7, 1.0, 1.0)
_MISTYPED = 0.08  # of the own matches
_PROMOTED = 0.02  # scraped matches that pose as own, for the accidents that own lists have too
_ACCIDENTS = 0.005  # of the words


def longest(matches: Sequence[Match]) -> list[Match]:
    """Matches that do not overlap: own ones win, then the longer, then the earlier. A winner keeps all its types."""
    ranked = sorted(matches, key=lambda match: (not match.own, match.start - match.end, match.start))
    winners = {(match.start, match.end, match.own) for match in keep_compatible(ranked, nested=False)}
    return [match for match in ranked if (match.start, match.end, match.own) in winners]


def feature_count(entity_types: Sequence[str]) -> int:
    return _STANDINGS * _PLACES * (len(entity_types) + 1)


def match_features(
    windows: Sequence[Window], matches: Sequence[Sequence[Match]], entity_types: Sequence[str], offset: int, width: int
) -> Tensor:
    """[rows, width, features]: for each token, the matches that it lies in. The text starts at token `offset`."""
    kinds = {label: kind for kind, label in enumerate(entity_types, 1)}  # kind 0 is for a match of any type
    features = np.zeros((len(windows), width, _STANDINGS, _PLACES, len(kinds) + 1), dtype=bool)
    for row, (window, found) in enumerate(zip(windows, matches, strict=True)):
        edges = list(accumulate((len(part.ids) for part in window.parts), initial=offset))
        for is_longest, group in enumerate((found, longest(found))):
            for start, end, label, _, own in group:
                standing = features[row, :, 2 * own + is_longest]
                for word in range(start, end):
                    place = 2 * (word > start) + (word < end - 1)
                    tokens = slice(edges[word], edges[word + 1])
                    standing[tokens, place, 0] = standing[tokens, place, kinds[label]] = True
    return torch.from_numpy(features).flatten(2)


def second_segment(window: Window, matches: Sequence[Match], tokenizer: WordTokenizer, room: int) -> list[int]:
    """The paper's input: each longest match and its type, with `$` between them. Own ones end in `!`.

    The text always keeps its place, so matches that do not fit in `room` tokens are left out, the least telling first.
    """
    parts, ids = window.parts, list[int]()
    for start, end, label, own in dict.fromkeys((m.start, m.end, m.label, m.own) for m in longest(matches)):
        name = [token for part in parts[start:end] for token in part.ids]
        entry = name + tokenizer.encode(f"{label.lower()} {'! $' if own else '$'}")
        if len(ids) + len(entry) + len(tokenizer.suffix) > room:
            break
        ids += entry
    return ids + tokenizer.suffix if ids else []


def disturbed(
    matches: Sequence[Match],
    gold: Sequence[Span],
    words: int,
    entity_types: Sequence[str],
    dropout: float,
    random: Random,
) -> list[Match]:
    """Matches to train on: some scraped ones dropped, and an own list imitated, with its gaps and its mistakes."""
    scraped = [match for match in matches if not match.own]
    kept = [] if random.random() < dropout else [match for match in scraped if random.random() >= _DROPPED]
    if random.random() >= _WITH_OWN:
        return kept
    coverage = random.choice(_OWN_COVERAGES)
    listed = sorted({*gold, *(Span(*match[:3]) for match in matches if match.own)})
    own = [span for span in listed if random.random() < coverage]
    own = [span._replace(label=random.choice(entity_types)) if random.random() < _MISTYPED else span for span in own]
    own += [Span(*match[:3]) for match in scraped if random.random() < _PROMOTED]
    own += [Span(word, word + 1, random.choice(entity_types)) for word in range(words) if random.random() < _ACCIDENTS]
    return kept + [Match(*span, "", True) for span in own]
