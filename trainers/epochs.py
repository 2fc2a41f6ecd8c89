"""What each epoch holds, and in which order. Both follow from the seed and the epoch's number alone."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from torch import Tensor
from torch.utils.data import Dataset, Sampler

from ener.corpora.augmentation import Corrupter
from modeling_ener.batching import IGNORE

from .examples import Example, ExampleMaker

_STEPS_SORTED_TOGETHER = 40


class Draw(NamedTuple):
    epoch: int
    example: int
    counts: bool = True  # False for the rows that fill an epoch's last step


class TrainingSet(Dataset[Draw]):
    """Examples, of which a share is corrupted afresh in each epoch. Its items are draws, which `collate` resolves."""

    def __init__(self, examples: Sequence[Example], maker: ExampleMaker, augment: float, seed: int) -> None:
        self._examples, self._maker, self._augment, self._seed = examples, maker, augment, seed
        self._corrupt = Corrupter(example.as_record() for example in examples)
        self._current: tuple[int, list[Example]] | None = None

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, index: Draw) -> Draw:
        return index

    def random(self, *purpose: object) -> Random:
        return Random(f"{self._seed} {purpose}")

    def epoch(self, number: int) -> list[Example]:
        if self._current is None or self._current[0] != number:
            self._current = number, self._augmented(self.random("augment", number))
        return self._current[1]

    def collate(self, draws: Sequence[Draw]) -> dict[str, Tensor]:
        _, windows, entities = zip(*(self.epoch(draw.epoch)[draw.example] for draw in draws), strict=True)
        seeds = [self.random("noise", draw.epoch, draw.example).getrandbits(32) for draw in draws]
        batch = self._maker.model.training_inputs(windows, entities, self._maker.recognizer.tokenizer, seeds)
        batch["labels"][[row for row, draw in enumerate(draws) if not draw.counts]] = IGNORE
        return batch

    def _augmented(self, random: Random) -> list[Example]:
        examples = list(self._examples)
        chosen = [index for index in range(len(examples)) if random.random() < self._augment]
        records = [self._corrupt(examples[index].as_record(), random) for index in chosen]
        for index, record, words in zip(chosen, records, self._maker.read(records), strict=True):
            corrupted = self._maker.examples(record, words, self._maker.model.max_window)
            if len(corrupted) == 1:  # otherwise the typos made it too long, and it stays clean
                examples[index] = corrupted[0]
        return examples


class StepSampler(Sampler[Draw]):
    """Gives each optimiser step examples of one length, to spare padding.

    A step gets the same examples however they are shared among processes and accumulated batches.
    """

    def __init__(self, data: TrainingSet, step_size: int, current_epoch: Callable[[], int]) -> None:
        self._data, self._step_size, self._current_epoch = data, step_size, current_epoch

    def __len__(self) -> int:
        return -(-len(self._data) // self._step_size) * self._step_size

    def __iter__(self) -> Iterator[Draw]:
        epoch = self._current_epoch()
        examples, random = self._data.epoch(epoch), self._data.random("order", epoch)
        draws = [Draw(epoch, index % len(examples), index < len(examples)) for index in range(len(self))]
        random.shuffle(draws)
        steps = [
            step
            for pool in _runs(draws, self._step_size * _STEPS_SORTED_TOGETHER)
            for step in _runs(sorted(pool, key=lambda draw: examples[draw.example].window.size), self._step_size)
        ]
        random.shuffle(steps)
        return (draw for step in steps for draw in step)


def _runs(draws: list[Draw], size: int) -> list[list[Draw]]:
    return [draws[first : first + size] for first in range(0, len(draws), size)]
