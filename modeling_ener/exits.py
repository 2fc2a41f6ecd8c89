"""Early exit: words that are surely no entity leave the encoder part-way, and the others can still read them."""

from typing import Any

import torch
from torch import Tensor, nn

SUITED_ENCODERS = ("bert", "roberta", "xlm-roberta", "camembert")  # their layers have the same parts


def encode_with_exit(
    encoder: Any,
    head: nn.Module,
    layer: int,
    threshold: float | None,
    embeddings: Tensor,
    attention_mask: Tensor,
    word_starts: Tensor,
    token_type_ids: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Past `layer`, only the first tokens of words that `head` gives `threshold` of being an entity go on.

    Without a threshold every token goes on, and the states are the encoder's own. Returns three vectors for each token:
    its last state, the head's logits, and a flag for whether it went through every layer.
    """
    states = encoder.embeddings(inputs_embeds=embeddings, token_type_ids=token_type_ids)
    bias = (attention_mask[:, None, None] == 0).to(states.dtype) * -1e4
    lower, upper = encoder.encoder.layer[:layer], encoder.encoder.layer[layer:]
    for block in lower:
        states = block(states, bias)
    logits = head(states).float()
    if threshold is None:
        for block in upper:
            states = block(states, bias)
        return states, logits, torch.ones_like(word_starts)[..., None]
    stays = word_starts & (logits.softmax(-1)[..., 1] >= threshold)
    return _advance(upper, states, bias, stays), logits, stays[..., None]


def _advance(blocks: nn.ModuleList, states: Tensor, bias: Tensor, stays: Tensor) -> Tensor:
    """Run the staying tokens through these layers, packed. The others keep their state, as keys and values."""
    resting, flags = states.flatten(0, 1), stays.flatten()
    # The first place is a spare, so that the layers never get an empty tensor.
    places = nn.functional.pad(flags.nonzero()[:, 0], (1, 0))
    slots = (flags.cumsum(0) * flags).view_as(stays)
    moving = resting[places]
    block: Any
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
