"""Other corpora in CoNLL-2003's four types, where they have an equivalent."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ener.corpora import Record, read_corpus

_KINDS = {
    "PER": "PER person writer musicalartist politician scientist researcher",
    "ORG": "ORG organisation university band politicalparty magazine academicjournal corporation group CORP GRP",
    "LOC": "LOC location country",
    "MISC": "MISC OTHER misc event award book poem album song conference product creative-work PROD CW",
}
TYPES = {label: kind for kind, labels in _KINDS.items() for label in labels.split()}


def in_four_types(folder: Path, *splits: str) -> list[Record]:
    records = [record for split in splits for record in read_corpus(folder / f"{split}.conll")]
    if folder.name.startswith("crossner"):
        records = list(_proper_names_only(records))
    return [
        replace(r, entities=tuple(e._replace(label=TYPES.get(e.label, e.label)) for e in r.entities)) for r in records
    ]


def _proper_names_only(records: Iterable[Record]) -> Iterable[Record]:
    """CrossNER also labels terms such as `novel`, which CoNLL-2003 does not, so they lose their label.

    A sentence is left out if it has a term that may hold a name, such as `Latin jazz`.
    """
    for record in records:
        capitalised = [span for span in record.entities if not record.text[span.start : span.end].islower()]
        last_words = (record.text[span.start : span.end].split()[-1] for span in capitalised)
        kinds = (TYPES.get(span.label) for span in capitalised)
        if all(kind and not (kind == "MISC" and word.islower()) for kind, word in zip(kinds, last_words, strict=True)):
            yield replace(record, entities=tuple(capitalised))
