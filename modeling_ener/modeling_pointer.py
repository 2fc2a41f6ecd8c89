"""The BART pointer: it writes each entity as a (first word, last word, type) triple, with a Dirichlet at each step."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import DynamicCache, EncoderDecoderCache, PreTrainedModel

from .batching import IGNORE, pad
from .configuration import EvidentialConfig
from .dirichlet import Dirichlet
from .loss import Loss
from .modeling import EvidentialModel, EvidentialOutput, at_tokens, word_edges
from .spans import Candidate, Span, reading_order
from .triples import STOP, Grammar, Triple, beam_search
from .windows import Window

_NEAR_MISS_BEAMS = 6
_MAX_BEAMS = 64


class EvidentialPointerConfig(EvidentialConfig):
    """
    Args:
        pointer_size: The size of the keys and queries with which the decoder points.
    """

    model_type = "ener-pointer"

    pointer_size: int = 128


class Memory(NamedTuple):
    """What the decoder needs of the encoder. The second axis of `words` and `keys` is: as first word, as last word."""

    states: Tensor
    attention_mask: Tensor | None
    words: Tensor
    keys: Tensor

    def select(self, rows: Tensor) -> "Memory":
        mask = None if self.attention_mask is None else self.attention_mask[rows]
        return Memory(self.states[rows], mask, self.words[rows], self.keys[rows])


class PointerHead(nn.Module):
    def __init__(self, config: EvidentialPointerConfig) -> None:
        super().__init__()
        hidden, size = config.backbone_config.hidden_size, config.pointer_size
        self.label_embedding = nn.Embedding(config.num_labels, hidden)
        self.output = nn.Linear(hidden, config.num_labels)
        self.query = nn.Linear(hidden, size)
        # The extra unit is the word's own claim, whatever the decoder asks.
        self.first_key = nn.Linear(hidden, size + 1)
        self.last_key = nn.Linear(hidden, size + 1)

    def remember(self, states: Tensor, attention_mask: Tensor | None, firsts: Tensor, lasts: Tensor) -> Memory:
        words = torch.stack([at_tokens(states, firsts), at_tokens(states, lasts)], dim=1)
        keys = torch.stack([self.first_key(words[:, 0]), self.last_key(words[:, 1])], dim=1)
        return Memory(states, attention_mask, words, keys)

    def embed(self, memory: Memory, choices: Tensor, steps: Tensor) -> Tensor:
        """The decoder's input at each of `steps`: the word or the label that the step before it chose."""
        labels = self.label_embedding.num_embeddings
        previous = nn.functional.pad(choices, (1, 0), value=STOP)[:, steps]
        rows = torch.arange(len(choices), device=choices.device)[:, None]
        words = memory.words[rows, (steps % 3 == 2).long(), (previous - labels).clamp(min=0)]
        return torch.where((previous < labels)[..., None], self.label_embedding(previous.clamp(max=labels - 1)), words)

    def forward(self, decoded: Tensor, memory: Memory, steps: Tensor, allowed: Tensor) -> Tensor:
        query = nn.functional.pad(self.query(decoded) * self.query.out_features**-0.5, (0, 1), value=1)
        claims = torch.einsum("rsd,rkwd->krsw", query, memory.keys).float()
        claims = torch.where((steps % 3 == 1)[:, None], claims[1], claims[0])
        by_label = self.output(decoded).float()
        # Entities come in order, so each word's claim is discounted by the claims before it, and the stop's by all.
        discounts = nn.functional.softplus(claims) * allowed[..., by_label.shape[-1] :]
        passed = discounts.cumsum(-1)
        logits = torch.cat([by_label - passed[..., -1:], claims - passed + discounts], dim=-1)
        return logits.masked_fill(~allowed, -torch.inf)


class EvidentialBartPointer(EvidentialModel):
    """Generates entities by pointing at the input. Outputs are [rows, steps, labels + words]; see `triples.py`.

    Its logits are log-evidence, scaled so that the uncertainty does not depend on the number of words.
    """

    config_class = EvidentialPointerConfig
    head_kind = "pointer"
    needs_decoder = True
    call_options = ("num_beams", "use_cache")

    def __init__(self, config: EvidentialPointerConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        self.classifier = PointerHead(config)
        self.post_init()

    @property
    def max_window(self) -> int:
        # The decoder must have positions for the longest sentence: n words hold n entities, or 2n - 1 nested ones.
        return (super().max_window - 1) // (6 if self.config.nested else 3)

    def prepare(self, **options: Any) -> dict[str, Any]:
        if not 1 <= options.get("num_beams", 1) <= _MAX_BEAMS:
            raise ValueError(f"num_beams must be from 1 to {_MAX_BEAMS}, not {options['num_beams']}")
        return options

    def label_parameters(self) -> dict[str, Tensor]:
        return {"embedding": self.classifier.label_embedding.weight, **dict(self.classifier.output.named_parameters())}

    def dirichlet(self, logits: Tensor) -> Dirichlet:
        return Dirichlet(logits)

    def targets(self, windows: Sequence[Window], entities: Sequence[Sequence[Span]]) -> dict[str, Tensor]:
        words = self.config.num_labels
        rows = []
        for spans in entities:
            ordered = sorted(spans, key=reading_order)
            triples = [(words + start, words + end - 1, self.config.label2id[label]) for start, end, label in ordered]
            rows.append([*(choice for triple in triples for choice in triple), STOP])
        return {"labels": pad(rows, IGNORE)}

    def forward(
        self, input_ids: Tensor, labels: Tensor | None = None, loss: Loss | None = None, **inputs: Any
    ) -> EvidentialOutput:
        """The Dirichlet of each step of `labels`, given the steps before it. Without labels, that of the first."""
        memory, grammar = self._read(input_ids, **inputs)
        choices = input_ids[:, :0] if labels is None else labels[:, :-1].clamp(min=STOP)
        logits = self._decode(memory, choices, grammar.allowed_along(choices))
        return self.output(logits, self.loss_terms(logits, labels, loss))

    def candidates(self, inputs: dict[str, Tensor], floor: float | None, **options: Any) -> list[list[Candidate]]:
        memory, grammar = self._read(**inputs)
        beams, use_cache = options.get("num_beams", 1), options.get("use_cache", True)
        best = self._search(memory, grammar, beams, use_cache)
        found = [[self._candidate(triple, True) for triple in sentences[0]] for sentences in best]
        if floor is not None:
            wider = best if beams >= _NEAR_MISS_BEAMS else self._search(memory, grammar, _NEAR_MISS_BEAMS, use_cache)
            for row, sentences in zip(found, wider, strict=True):
                known = {candidate[:3] for candidate in row}
                others = (self._candidate(triple, False) for sentence in reversed(sentences) for triple in sentence)
                row += {c[:3]: c for c in others if c.probability >= floor and c[:3] not in known}.values()
        return found

    def _candidate(self, triple: Triple, chosen: bool) -> Candidate:
        first, last, label, probability, log_evidence = triple
        return Candidate(first, last + 1, self.config.id2label[label], probability, log_evidence, chosen)

    def _read(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        case_ids: Tensor | None = None,
        first_tokens: Tensor | None = None,
        last_tokens: Tensor | None = None,
        **unused: Any,
    ) -> tuple[Memory, Grammar]:
        firsts, lasts = word_edges(input_ids, attention_mask, first_tokens, last_tokens)
        states = self.encode(self.embed(input_ids, case_ids), attention_mask)
        grammar = Grammar.begin(firsts >= 0, self.config.num_labels, bool(self.config.nested))
        return self.classifier.remember(states, attention_mask, firsts, lasts), grammar

    def _decode(
        self, memory: Memory, choices: Tensor, allowed: Tensor, cache: EncoderDecoderCache | None = None
    ) -> Tensor:
        """The logits of the last steps, as many as `allowed` has. With a cache, only those are computed."""
        every = torch.arange(choices.shape[1] + 1, device=choices.device)
        steps = every[-allowed.shape[1] :]
        decoded = self.backbone.get_decoder()(
            inputs_embeds=self.classifier.embed(memory, choices, every if cache is None else steps),
            encoder_hidden_states=memory.states,
            encoder_attention_mask=memory.attention_mask,
            cache=cache,
            use_cache=cache is not None,
        )[0]
        logits = self.classifier(self.dropout(decoded[:, -len(steps) :]), memory, steps, allowed)
        # Scaling the evidence by C / W gives u = W / (W + evidence), whatever the number of classes C.
        dirichlet = Dirichlet(logits, self.config.activation)
        return dirichlet.log_evidence + (dirichlet.classes / self.config.num_labels).log().unsqueeze(-1)

    def _search(self, memory: Memory, grammar: Grammar, beams: int, use_cache: bool) -> list[list[list[Triple]]]:
        cache = EncoderDecoderCache(DynamicCache(), DynamicCache()) if use_cache else None

        def next_step(parents: Tensor | None, choices: Tensor, allowed: Tensor) -> Dirichlet:
            nonlocal memory
            if parents is not None:
                memory = memory.select(parents)
                if cache is not None:
                    cache.reorder_cache(parents)
            return self.dirichlet(self._decode(memory, choices, allowed[:, None], cache)[:, 0])

        return beam_search(next_step, grammar, beams)
