"""Grouping windows into batches, and turning a batch into tensors."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import torch
from torch import Tensor

from .tokenization import WordTokenizer
from .windows import Window

IGNORE = -100  # the label that no loss counts


def length_sorted_batches(sizes: Sequence[int], max_tokens: int, max_rows: int | None = None) -> Iterator[list[int]]:
    """Indices of similar sizes, in batches that hold at most `max_tokens` once padded."""
    batch: list[int] = []
    padding = 0
    for index in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        if batch:
            width = sizes[batch[0]]
            padding += width - sizes[index]
            if len(batch) == max_rows or width * (len(batch) + 1) > max_tokens or padding > max_tokens // 16:
                yield batch
                batch, padding = [], 0
        batch.append(index)
    if batch:
        yield batch


def pad(rows: Sequence[Sequence[int]], value: int) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows], dtype=torch.long)


def window_tensors(
    windows: Sequence[Window], tokenizer: WordTokenizer, pad_id: int, appendices: Sequence[Sequence[int]] | None = None
) -> dict[str, Tensor]:
    """The inputs that every architecture takes. `first_tokens` and `last_tokens` locate the words, padded with -1.

    `appendices` are further ids to put after each window.
    """
    ids, cases, firsts, lasts = [], [], [], []
    for window, appendix in zip(windows, appendices or [()] * len(windows), strict=True):
        parts, after = window.parts, [*tokenizer.suffix, *appendix]
        ids.append([*tokenizer.prefix, *(token for part in parts for token in part.ids), *after])
        cases.append([0] * len(tokenizer.prefix) + [part.case for part in parts for _ in part.ids] + [0] * len(after))
        edges = list(accumulate((word.size for word in window.words), initial=len(tokenizer.prefix)))
        firsts.append(edges[:-1])
        lasts.append([edge - 1 for edge in edges[1:]])
    return {
        "input_ids": pad(ids, pad_id),
        "attention_mask": pad([[1] * len(row) for row in ids], 0),
        "case_ids": pad(cases, 0),
        "first_tokens": pad(firsts, -1),
        "last_tokens": pad(lasts, -1),
    }
