"""The span classifier: a Dirichlet over the types and "none" for each span up to a maximum width."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .batching import IGNORE
from .configuration import EvidentialConfig
from .loss import Loss
from .modeling import EvidentialModel, EvidentialOutput, at_tokens, word_counts, word_edges
from .spans import Candidate, Span, resolve_clashes
from .windows import Window

_WIDEST_CHOSEN = 64  # the most that the training data can ask for
_UNTRAINED_WIDTH = 12
_NONE_PRIOR = 5.0  # few spans are entities, and a head that must first learn that loses most of an epoch


class EvidentialSpanConfig(EvidentialConfig):
    """
    Args:
        max_width: The most words in an entity.
        span_size: The size of a span's representation.
    """

    model_type = "ener-span"

    max_width: int | None = None
    span_size: int = 128

    def __post_init__(self, **kwargs: Any) -> None:
        if self.max_width is not None and self.max_width < 1:
            raise ValueError(f"max_width must be at least 1, not {self.max_width}")
        super().__post_init__(**kwargs)


class SpanHead(nn.Module):
    """Represents a span by its two boundaries, its width, and the strongest signal from the words within it."""

    def __init__(self, config: EvidentialSpanConfig) -> None:
        super().__init__()
        hidden, size = config.backbone_config.hidden_size, config.span_size
        self.start = nn.Linear(hidden, size)
        self.end = nn.Linear(hidden, size)
        self.interior = nn.Linear(hidden, size)
        self.width = nn.Embedding(_WIDEST_CHOSEN, size)
        self.output = nn.Linear(size, config.num_labels)

    def forward(self, states: Tensor, first_tokens: Tensor, last_tokens: Tensor, max_width: int) -> Tensor:
        firsts = at_tokens(states, first_tokens)
        start, end, interior = self.start(firsts), self.end(at_tokens(states, last_tokens)), self.interior(firsts)
        words = start.shape[1]
        within = 0 * interior  # tied to the graph, since distributed training wants a gradient for every weight
        logits = []
        for extra in range(min(max_width, words)):
            count = words - extra
            # Width counts tokens, which do not depend on who split the words.
            tokens = (last_tokens[:, extra:] - first_tokens[:, :count]).clamp(0, _WIDEST_CHOSEN - 1)
            spans = start[:, :count] + end[:, extra:] + within + self.width(tokens).to(start.dtype)
            logits.append(nn.functional.pad(self.output(nn.functional.gelu(spans)), (0, 0, 0, extra)))
            within = torch.maximum(within[:, :-1], interior[:, extra + 1 :])
        return torch.stack(logits, dim=2)


class EvidentialSpanClassifier(EvidentialModel):
    """Classifies every span. Outputs are [rows, first word, width - 1, labels], and label 0 is "none"."""

    config_class = EvidentialSpanConfig
    head_kind = "spans"

    def __init__(self, config: EvidentialSpanConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        self.classifier = SpanHead(config)
        self.post_init()
        self.classifier.output.bias.data[0] = _NONE_PRIOR

    @property
    def max_width(self) -> int:
        return self.config.max_width or _UNTRAINED_WIDTH

    def settings_for(self, entities: Sequence[Sequence[Span]]) -> dict[str, Any]:
        widths = sorted(span.end - span.start for spans in entities for span in spans) or [1]
        # A few freak entities would make every text pay for their width.
        usual = widths[len(widths) - 1 - len(widths) // 2000]
        return super().settings_for(entities) | {"max_width": min(usual, _WIDEST_CHOSEN)}

    def can_represent(self, entity: Span) -> bool:
        return entity.end - entity.start <= self.max_width

    def label_parameters(self) -> dict[str, Tensor]:
        return dict(self.classifier.output.named_parameters())

    def targets(self, windows: Sequence[Window], entities: Sequence[Sequence[Span]]) -> dict[str, Tensor]:
        labels = torch.where(self._real_spans([len(window.words) for window in windows]), 0, IGNORE)
        for row, spans in enumerate(entities):
            for start, end, label in spans:
                labels[row, start, end - start - 1] = self.config.label2id[label]
        return {"labels": labels}

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        case_ids: Tensor | None = None,
        first_tokens: Tensor | None = None,
        last_tokens: Tensor | None = None,
        labels: Tensor | None = None,
        loss: Loss | None = None,
        **unused: Any,
    ) -> EvidentialOutput:
        states = self.encode(self.embed(input_ids, case_ids), attention_mask)
        logits = self.classifier(
            states, *word_edges(input_ids, attention_mask, first_tokens, last_tokens), self.max_width
        )
        return self.output(logits, self.loss_terms(logits, labels, loss))

    def candidates(self, inputs: dict[str, Tensor], floor: float | None, **options: Any) -> list[list[Candidate]]:
        counts, labels = word_counts(inputs), self.config.labels
        dirichlet = self.dirichlet(self(**inputs).logits.cpu())
        share = dirichlet.share
        best = nn.functional.one_hot(share.argmax(-1), len(labels)).bool()
        wanted = (best if floor is None else best | (share >= floor)) & self._real_spans(counts).unsqueeze(-1)
        wanted[..., 0] = False
        strength = dirichlet.log_mean_evidence.unsqueeze(-1).expand_as(share)
        rows: list[list[Candidate]] = [[] for _ in counts]
        columns = (wanted.nonzero(), share[wanted], strength[wanted], best[wanted])
        for (row, start, extra, label), *facts in zip(*(column.tolist() for column in columns), strict=True):
            rows[row].append(Candidate(start, start + extra + 1, labels[label], *facts))
        return [resolve_clashes(row, bool(self.config.nested)) for row in rows]

    def _real_spans(self, counts: Sequence[int]) -> Tensor:
        """Which of [rows, first word, width - 1] end within their row."""
        ends = torch.arange(max(counts))[:, None] + torch.arange(min(self.max_width, max(counts)))
        return ends < torch.tensor(counts)[:, None, None]
