"""Dictionary-fused BERT (Ma et al., 2022): a tagger that is shown where a dictionary's names occur."""

import os
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.utils import cached_file

from .batching import IGNORE, pad, window_tensors
from .dictionary import Dictionary, Match, fold
from .dictionary_sources import read_dictionary
from .fusion import disturbed, feature_count, match_features, second_segment
from .loss import Loss
from .modeling import EvidentialOutput, InputHint
from .modeling_tagger import EvidentialForTokenClassification, EvidentialTaggerConfig
from .spans import Span
from .tags import OUTSIDE
from .tokenization import WordTokenizer
from .windows import Window

DICTIONARY_FILE = "dictionary.gz"
FUSIONS = ("positions", "segment", "both")
_PAPER_PAIRS = (("CW", "PROD"), ("GRP", "CORP"))


class DictionaryFusedConfig(EvidentialTaggerConfig):
    """
    Args:
        fusion: How matches are shown: `"positions"` marks the matched words, and `"segment"` lists the names and
            their types after the text, as the paper does.
        mention_weight: The paper's α, the weight of the auxiliary mention loss.
        tagging_weight: The paper's β, the weight of the tagging loss and of the loss over confusable pairs.
        confusable_pairs: Pairs of types whose logits are pushed apart. By default, those of the paper that exist here.
        dictionary_dropout: The share of training examples that are shown no scraped matches.
    """

    model_type = "ener-dictionary"

    fusion: str = "positions"
    mention_weight: float = 0.5
    tagging_weight: float = 1.0
    confusable_pairs: list[list[str]] | None = None
    dictionary_dropout: float = 0.3

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if self.fusion not in FUSIONS:
            raise ValueError(f"fusion must be one of {FUSIONS}, not {self.fusion!r}")
        if self.mention_weight < 0 or self.tagging_weight <= 0:
            raise ValueError("mention_weight (α) cannot be negative, and tagging_weight (β) must be above 0")
        if not 0 <= self.dictionary_dropout <= 1:
            raise ValueError(f"dictionary_dropout must be from 0 to 1, not {self.dictionary_dropout}")
        types = self.entity_types
        if self.confusable_pairs is None:
            self.confusable_pairs = [list(pair) for pair in _PAPER_PAIRS if set(pair) <= set(types)]
        for pair in self.confusable_pairs:
            if len(set(pair) & set(types)) != 2:
                raise ValueError(f"a confusable pair is two of the types {', '.join(types)}, not {pair}")


class DictionaryFusedBert(EvidentialForTokenClassification):
    """A tagger that takes matches in `dictionary`, and in any dictionary given to a call, as evidence."""

    config_class = DictionaryFusedConfig
    call_options = ("dictionary", "replace_dictionary")
    delicate_parts = ("backbone.", "match_embedding.")  # a word's many match features would soon drown its embedding

    def __init__(self, config: DictionaryFusedConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        width = self.backbone.get_input_embeddings().embedding_dim
        marks = config.fusion != "segment"
        self.match_embedding = InputHint(feature_count(config.entity_types), width) if marks else None
        self.mention_head = nn.Linear(config.backbone_config.hidden_size, 1) if config.mention_weight else None
        self._dictionary = Dictionary()
        self.post_init()

    @property
    def dictionary(self) -> Dictionary:
        """The dictionary that is saved with the model. It can be set to anything that `read_dictionary` takes."""
        return self._dictionary

    @dictionary.setter
    def dictionary(self, source: Any) -> None:
        self._dictionary = read_dictionary(source, self.config.entity_types)
        self._void_guarantees()

    @property
    def max_window(self) -> int:
        return super().max_window if self.config.fusion == "positions" else super().max_window // 2

    def prepare(self, **options: Any) -> dict[str, Any]:
        added = read_dictionary(options.get("dictionary", {}), self.config.entity_types)
        return {"dictionary": added if options.get("replace_dictionary") else self.dictionary + added}

    def inputs(self, windows: Sequence[Window], tokenizer: WordTokenizer, **options: Any) -> dict[str, Tensor]:
        dictionary = options.get("dictionary", self.dictionary)
        return self._fused(windows, [_matches(dictionary, window) for window in windows], tokenizer)

    def training_inputs(
        self,
        windows: Sequence[Window],
        entities: Sequence[Sequence[Span]],
        tokenizer: WordTokenizer,
        seeds: Sequence[int],
    ) -> dict[str, Tensor]:
        types, dropout = self.config.entity_types, self.config.dictionary_dropout
        matches = [
            disturbed(_matches(self.dictionary, window), gold, len(window.words), types, dropout, Random(seed))
            for window, gold, seed in zip(windows, entities, seeds, strict=True)
        ]
        return self._fused(windows, matches, tokenizer) | self.targets(windows, entities)

    def describe(self, name: str, **options: Any) -> dict[str, Any]:
        entries = options["dictionary"].lookup(name)
        return {"matches": [{"name": name, "label": label, "own": own} for label, name, own in entries]}

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        case_ids: Tensor | None = None,
        first_tokens: Tensor | None = None,
        labels: Tensor | None = None,
        loss: Loss | None = None,
        matches: Tensor | None = None,
        segment_ids: Tensor | None = None,
        **unused: Any,
    ) -> EvidentialOutput:
        embeddings = self.embed(input_ids, case_ids)
        if matches is not None and self.match_embedding is not None:
            embeddings = embeddings + self.match_embedding(matches)
        types = {"token_type_ids": segment_ids} if segment_ids is not None and self._has_segments else {}
        words, logits, terms = self.tag(embeddings, attention_mask, first_tokens, labels, loss, **types)
        if terms is not None and labels is not None:
            if self.config.confusable_pairs:
                terms["logit"] = _mean_over_words(self._confusion(logits, labels != IGNORE)[:, None], labels)
            terms = {name: self.config.tagging_weight * term for name, term in terms.items()}
            if self.mention_head is not None:
                is_mention = labels != self.lattice.tags.index(OUTSIDE)
                claims = self.mention_head(words)[..., 0].float()
                errors = nn.functional.binary_cross_entropy_with_logits(claims, is_mention.float(), reduction="none")
                terms["mention"] = self.config.mention_weight * _mean_over_words(errors, labels)
        return self.output(logits, terms)

    def encoder_example(self, rows: int, tokens: int) -> dict[str, Tensor]:
        example = super().encoder_example(rows, tokens)
        return example | {"token_type_ids": example["attention_mask"].cumsum(1) % 2} if self._has_segments else example

    @property
    def _has_segments(self) -> bool:
        return self.config.fusion != "positions" and getattr(self.config.backbone_config, "type_vocab_size", 0) > 1

    def save_extras(self, folder: Path) -> None:
        super().save_extras(folder)
        self.dictionary.save(folder / DICTIONARY_FILE)

    def load_extras(self, name: str | os.PathLike[str], **options: Any) -> None:
        super().load_extras(name, **options)
        self._dictionary = Dictionary.load(Path(cached_file(name, DICTIONARY_FILE, **options)))

    def _confusion(self, logits: Tensor, is_word: Tensor) -> Tensor:
        """For each row, how alike the confusable types' logits are over its words.

        The paper's term is -KL, which has no floor. exp(-KL) has the same slope at 0, and lies between 0 and 1.
        """

        def column(label: str) -> Tensor:
            tags = [index for index, tag in enumerate(self.lattice.tags) if tag.label == label]
            return logits[..., tags].float().logsumexp(-1).masked_fill(~is_word, -1e4).log_softmax(-1)

        pairs = [(column(one), column(other)) for one, other in self.config.confusable_pairs]
        return torch.stack([(-(one.exp() * (one - other)).sum(-1)).exp() for one, other in pairs]).sum(0)

    def _fused(
        self, windows: Sequence[Window], matches: Sequence[Sequence[Match]], tokenizer: WordTokenizer
    ) -> dict[str, Tensor]:
        segments: list[list[int]] | None = None
        if self.config.fusion != "positions":
            limit = super().max_window
            segments = [second_segment(w, m, tokenizer, limit - w.size) for w, m in zip(windows, matches, strict=True)]
        inputs = window_tensors(windows, tokenizer, self.pad_id, segments)
        if segments is not None:
            inputs["segment_ids"] = pad(
                [[0] * w.size + [1] * len(s) for w, s in zip(windows, segments, strict=True)], 0
            )
        if self.match_embedding is not None:
            width = inputs["input_ids"].shape[1]
            inputs["matches"] = match_features(windows, matches, self.config.entity_types, len(tokenizer.prefix), width)
        return inputs


def _matches(dictionary: Dictionary, window: Window) -> list[Match]:
    return dictionary.matches([fold(part.text) for part in window.parts])


def _mean_over_words(values: Tensor, labels: Tensor) -> Tensor:
    is_word = labels != IGNORE
    return (values * is_word).sum() / is_word.sum().clamp(min=1)
