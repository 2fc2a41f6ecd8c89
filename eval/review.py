"""The review page: texts with their entities, and the doubtful ones listed first."""

import html
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import Any, NamedTuple, TextIO

from ener.corpora import Record, as_records
from modeling_ener.spans import keep_compatible, reading_order

from .outcomes import Entity
from .predictions import predict
from .templates import render_in_pieces

_HUES = (212, 145, 285, 18, 180, 330, 75, 250)


class _Mark(NamedTuple):
    start: int
    end: int
    number: int


@dataclass(frozen=True)
class ReviewPage:
    """A notebook shows it, and `html` is the page to save."""

    html: str

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and keys apart from the notebook's.
        frame = 'sandbox="allow-scripts" title="Entity review" style="width: 100%; height: 560px; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def review(ner: Any, texts: Any, **pipeline_options: Any) -> ReviewPage:
    """The review page for a text, or for texts in any form that the pipeline takes."""
    records, page = list(as_records([texts] if isinstance(texts, str) else texts)), StringIO()
    write_review(zip(records, predict(ner, records, **pipeline_options), strict=True), page)
    return ReviewPage(page.getvalue())


def write_review(pairs: Iterable[tuple[Record, Sequence[Entity]]], out: TextIO) -> None:
    hues: defaultdict[str, int] = defaultdict(lambda: _HUES[len(hues) % len(_HUES)] + 13 * (len(hues) // len(_HUES)))
    texts = (_laid_out(record.text, entities) for record, entities in pairs)
    out.writelines(render_in_pieces("review.html.jinja", texts=texts, hues=hues))


def _laid_out(text: str, entities: Sequence[Entity]) -> tuple[Iterator[str | Entity | None], list[Entity]]:
    """The text with its marks, and the entities that cannot be marked in it, since they clash with a likelier one."""
    ranked = sorted(entities, key=lambda entity: (entity.get("near_miss", False), -entity["score"]))
    marks = keep_compatible((_Mark(e["start"], e["end"], number) for number, e in enumerate(ranked)), nested=True)
    marked = {mark.number for mark in marks}
    return _pieces(text, marks, ranked), [entity for number, entity in enumerate(ranked) if number not in marked]


def _pieces(text: str, marks: Sequence[_Mark], entities: Sequence[Entity]) -> Iterator[str | Entity | None]:
    """Stretches of text, an entity where one opens, and None where one closes."""
    place, ends = 0, list[int]()
    for mark in [*sorted(marks, key=reading_order), None]:
        start = len(text) if mark is None else mark.start
        while ends and ends[-1] <= start:
            yield from (text[place : ends[-1]], None)
            place = ends.pop()
        yield text[place:start]
        if mark is not None:
            yield entities[mark.number]
            place = start
            ends.append(mark.end)
