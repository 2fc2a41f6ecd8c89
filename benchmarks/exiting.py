"""Early exit (Li et al., 2021): words that are surely no entity leave the encoder part-way, and are still read.

It does not gain enough to be part of fast mode; `early_exit.py` measures that. The default model was trained with it.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from modeling_ener import DictionaryFusedBert, Loss
from modeling_ener.batching import IGNORE
from modeling_ener.modeling import at_tokens

_LEAVING_STEPS = 0.35  # the share of training steps in which words really leave
_EXIT_WEIGHT = 0.3  # of the exit head's loss


class ExitingBert(DictionaryFusedBert):
    """Past `layer`, only the words that the exit head gives `threshold` of being an entity go on.

    They go on as their first tokens alone or, `with_neighbours`, whole and with the word on each side.
    """

    layer, threshold, with_neighbours = 3, 0.02, False

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.exit_head = nn.Linear(self.config.backbone_config.hidden_size, 2)
        self.post_init()

    def tag(self, embeddings: Tensor, attention_mask: Any, first_tokens: Any, labels: Any, loss: Any) -> Any:
        if not self.training and self.fast_encoder is None:
            return super().tag(embeddings, attention_mask, first_tokens, labels, loss)
        starts = (first_tokens[..., None] == torch.arange(embeddings.shape[1], device=embeddings.device)).any(1)
        found = (self.run_encoder if self.training else self.encode)(embeddings, attention_mask, word_starts=starts)
        words, early, stays = at_tokens(found, first_tokens).tensor_split((-3, -1), dim=-1)
        # A word that left shares the exit head's evidence for an entity evenly among the entity tags.
        is_entity = torch.arange(self.config.num_labels, device=early.device) > 0
        spread = early[..., is_entity.long()] - is_entity * math.log(self.config.num_labels - 1)
        logits = torch.where(stays > 0, self.classifier(self.dropout(words)), spread)
        if (terms := self.loss_terms(logits, labels, loss)) is not None:
            wanted = torch.where(labels == IGNORE, IGNORE, (labels > 0).long())
            terms["exit"] = _EXIT_WEIGHT * sum((loss or Loss())(self.dirichlet(early), wanted).values())
        return words, logits, terms

    def run_encoder(self, embeddings: Tensor, attention_mask: Any, word_starts: Tensor | None = None) -> Tensor:
        """Given the words' starts, each token's state is followed by its two exit logits and a flag for staying."""
        if word_starts is None:
            return super().run_encoder(embeddings, attention_mask)
        states, blocks = self.backbone.embeddings(inputs_embeds=embeddings), self.backbone.encoder.layer
        bias = (attention_mask[:, None, None] == 0).to(states.dtype) * -1e4
        for block in blocks[: self.layer]:
            states = block(states, bias)
        logits = self.exit_head(states).float()
        if self.training and torch.rand(()) >= _LEAVING_STEPS:
            stays = torch.ones_like(word_starts)
            for block in blocks[self.layer :]:
                states = block(states, bias)
        else:
            moves = stays = word_starts & (logits.softmax(-1)[..., 1] >= self.threshold)
            if self.with_neighbours:
                words = word_starts.long().cumsum(1)
                is_near = (words[:, :, None] - words[:, None]).abs() <= 1
                moves = (is_near & stays[:, None]).any(-1) & (attention_mask > 0)
            states = _advance(blocks[self.layer :], states, bias, moves)
        return torch.cat([states.float(), logits, stays[..., None].float()], dim=-1)

    def encoder_example(self, rows: int, tokens: int) -> dict[str, Tensor]:
        example = super().encoder_example(rows, tokens)
        return example | {"word_starts": example["attention_mask"] > 0}


def _advance(blocks: nn.ModuleList, states: Tensor, bias: Tensor, stays: Tensor) -> Tensor:
    """Run the staying tokens through these layers, packed. The others keep their state, as keys and values."""
    resting, flags = states.flatten(0, 1), stays.flatten()
    # The first place is a spare, so that the layers never get an empty tensor.
    places = nn.functional.pad(flags.nonzero()[:, 0], (1, 0))
    slots = (flags.cumsum(0) * flags).view_as(stays)
    moving = resting[places]
    for block in blocks:
        attention = block.attention.self
        shape = (*stays.shape, attention.num_attention_heads, attention.attention_head_size)
        heads = (attention.query(moving)[slots], attention.key(states), attention.value(states))
        query, key, value = (part.view(shape).transpose(1, 2) for part in heads)
        dropout = attention.dropout.p if attention.training else 0.0
        read = nn.functional.scaled_dot_product_attention(query, key, value, attn_mask=bias, dropout_p=dropout)
        moving = block.feed_forward_chunk(
            block.attention.output(read.transpose(1, 2).flatten(2).flatten(0, 1)[places], moving)
        )
        states = torch.where(stays[..., None], moving[slots], states)
    return states
