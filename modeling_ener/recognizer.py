"""The one road from text to entities: words, windows, batches, candidates, calibration, choice."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import torch
from transformers import PreTrainedTokenizerBase

from .batching import length_sorted_batches
from .calibration import Calibration
from .forks import survive_forks
from .inputs import as_text, chunks
from .kernels import fastest_kernels
from .options import Options, read_options
from .quality import QualityMeter
from .repeats import reconcile
from .sentences import split_sentences
from .spans import Candidate, reading_order
from .tokenization import Text, WordTokenizer
from .windows import Window, WindowCutter, stitch
from .words import words_touched

Entity = dict[str, Any]

_USUAL_WINDOW = 128


class Recognizer:
    """Runs any evidential model on texts. It keeps no state between calls, so threads can share it."""

    def __init__(self, model: Any, tokenizer: PreTrainedTokenizerBase | None) -> None:
        if tokenizer is None:
            raise ValueError("this model carries no tokenizer: pass one")
        survive_forks()
        self.model = model
        shows_breaks = model.config.line_breaks and not model.config.by_sentence
        self.tokenizer = WordTokenizer(tokenizer, model.config.compound_words, shows_breaks)
        if model.config.tokenizer_check not in (None, self.tokenizer.check_ids()):
            raise ValueError(
                "the tokenizer gives other ids than it gave when this model was saved; use the tokenizer in the "
                "model's folder, with the transformers version named in its config.json"
            )

    def options(self, **arguments: Any) -> Options:
        """Check the arguments of a call."""
        options = read_options(self.model, arguments)
        self.cutter(options.window, options.stride)
        return options

    def quality_meter(self, review_below: float) -> QualityMeter:
        return QualityMeter(Calibration.of(self.model), review_below)

    def cutter(self, window: int | None = None, stride: int | None = None) -> WindowCutter:
        limit = self.model.max_window
        if window is None:
            # A stride chosen for the stock pipeline, whose window is the longest possible, must still fit.
            window = min(max(self.model.config.window or _USUAL_WINDOW, 2 * (stride or 0)), limit)
            stride = self.model.config.stride if stride is None else stride
        if window > limit:
            raise ValueError(f"window={window} is more than the {limit} tokens that this model can read")
        return WindowCutter(self.tokenizer, window, window // 4 if stride is None else stride)

    def stream(self, inputs: Iterable[Any], options: Options) -> Iterator[list[Entity]]:
        """The entities of each input, in order. It reads ahead a bounded amount, to sort that into batches."""
        for text, candidates in self.stream_candidates(inputs, options):
            yield self.entities(text, candidates, options)

    def stream_candidates(self, inputs: Iterable[Any], options: Options) -> Iterator[tuple[Text, list[Candidate]]]:
        """Each input with its raw candidates, in character offsets."""
        texts = (as_text(item, options.is_split_into_words, options.delimiter) for item in inputs)
        cut, config = self.cutter(options.window, options.stride), self.model.config
        for chunk in chunks(texts, one_by_one=options.batch_size == 1):
            # For each text, its passages, and for each passage, its windows.
            windows = [
                [cut(passage) for passage in (split_sentences(text.text, words) if config.by_sentence else [words])]
                for text, words in zip(chunk, self.tokenizer.read(chunk), strict=True)
            ]
            found = iter(self._run([window for own in windows for passage in own for window in passage], options))
            for text, own in zip(chunk, windows, strict=True):
                stitched = (stitch(passage, list(islice(found, len(passage))), bool(config.nested)) for passage in own)
                candidates = list(chain.from_iterable(stitched))
                # Within one window, the model has already seen the other mentions.
                yield text, reconcile(text.text, candidates) if sum(map(len, own)) > 1 else candidates

    def entities(self, text: Text, candidates: Sequence[Candidate], options: Options) -> list[Entity]:
        """Calibrate candidates, and keep those that the caller asked for."""
        calibration = Calibration.of(self.model)
        entities = []
        for candidate in sorted(filter(options.bar.admits, candidates), key=reading_order):
            score = calibration.score(candidate)
            if score < options.min_score or candidate.label in options.ignore_labels:
                continue
            entity: Entity = {
                "entity_group": candidate.label,
                "score": score,
                "uncertainty": calibration.uncertainty(candidate),
                "word": text.text[candidate.start : candidate.end],
                "start": candidate.start,
                "end": candidate.end,
            }
            if text.offsets is not None:
                entity["word_start"], entity["word_end"] = words_touched(text.offsets, candidate.start, candidate.end)
            if options.bar.rejected is not None:
                entity["near_miss"] = not candidate.chosen
            entities.append(entity | self.model.describe(entity["word"], **options.of_model))
        if options.quality is not None:
            # Near misses are part of the answer only when a guarantee has lowered the bar to them.
            scores = (entity["score"] for entity in entities if options.bar.chosen or not entity.get("near_miss"))
            options.quality.add(scores, (calibration.uncertainty(c) for c in candidates if c.chosen))
        return entities

    def _run(self, windows: Sequence[Window], options: Options) -> list[list[Candidate]]:
        device = self.model.device
        budget = options.batch_tokens or (16384 if device.type != "cpu" else 768 if self.model.fast_precision else 2048)
        found: list[list[Candidate]] = [[] for _ in windows]
        for batch in length_sorted_batches([window.size for window in windows], budget, options.batch_size):
            inputs = self.model.inputs([windows[index] for index in batch], self.tokenizer, **options.of_model)
            with torch.no_grad(), fastest_kernels(device):
                on_device = {name: tensor.to(device) for name, tensor in inputs.items()}
                rows = self.model.candidates(on_device, options.bar.rejected, **options.of_model)
            for index, row in zip(batch, rows, strict=True):
                found[index] = row
        return found
