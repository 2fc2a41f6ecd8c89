"""The record that every reader yields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from modeling_ener.spans import Span

MIN_DOCUMENTS = 20  # fewer are too few to be a sample of documents


@dataclass(frozen=True, slots=True)
class Record:
    """One text and its entities, as character offsets.

    `tokens` is set when the source is split into words; `text` is then the tokens joined by one space.
    """

    text: str
    entities: tuple[Span, ...] = ()
    tokens: tuple[str, ...] | None = None
    document: int | None = None  # sentences of one document share a number
    source: str = field(default="", compare=False)  # "file:line", for messages
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False)  # the JSON object that it was read from

    @property
    def model_input(self) -> dict[str, Any]:
        """The record as the pipeline takes it."""
        return {"text": self.text} if self.tokens is None else {"tokens": self.tokens}
