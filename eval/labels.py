"""Matching the data's entity types with the model's, by name."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ener.corpora.records import Record

from .outcomes import Entity

logger = logging.getLogger(__name__)

DROPPED = "O"


def types_in(records: Iterable[Record]) -> set[str]:
    return {span.label for record in records for span in record.entities}


def rename_types(types: Iterable[str], rename: Mapping[str, str]) -> set[str]:
    return {rename.get(label, label) for label in types} - {DROPPED}


def rename_gold(record: Record, rename: Mapping[str, str]) -> Record:
    spans = (span._replace(label=rename.get(span.label, span.label)) for span in record.entities)
    # Merging two types can leave the same entity twice.
    return replace(record, entities=tuple(dict.fromkeys(span for span in spans if span.label != DROPPED)))


def rename_predicted(entities: Iterable[Entity], rename: Mapping[str, str]) -> list[Entity]:
    labelled = ((entity, rename.get(entity["entity_group"], entity["entity_group"])) for entity in entities)
    return [{**entity, "entity_group": label} for entity, label in labelled if label != DROPPED]


def check_types(
    data: Sequence[tuple[str, Sequence[Record]]], model_types: Collection[str] | None, rename: Mapping[str, str]
) -> None:
    """Refuse named data sets whose scores would say nothing about the model, and renames that would do nothing."""
    known = None if model_types is None else rename_types(model_types, rename)
    model_has = "" if known is None else f"; the model's types are {_listed(known)}"
    seen = set(model_types or ())
    for name, records in data:
        labels = types_in(records)
        seen |= labels
        gold = rename_types(labels, rename)
        if not gold:
            dropped = f" once {_listed(labels)} are dropped" if labels else ""
            raise ValueError(f"{name} has no labelled entities{dropped}{model_has}")
        if known is not None and not gold & known:
            raise ValueError(f"{name} has the types {_listed(gold)}{model_has}. None match: rename those that should")
    if known is not None and (unseen := rename.keys() - seen):
        raise ValueError(f"cannot rename {_listed(unseen)}: the model and the data have only {_listed(seen)}")


def in_model_types(
    records: Sequence[Record], name: str, model_types: Collection[str], rename: Mapping[str, str]
) -> list[Record]:
    """The records with their types renamed, for uses in which the model's own names must stay."""
    if unseen := rename.keys() - types_in(records):
        raise ValueError(f"cannot rename {_listed(unseen)}: {name} has only {_listed(types_in(records))}")
    renamed = [rename_gold(record, rename) for record in records]
    check_types([(name, renamed)], model_types, {})
    if unknown := types_in(renamed) - set(model_types):
        logger.warning("the model has no type %s; if it has another name for one, rename it", _listed(unknown))
    return renamed


def _listed(labels: Iterable[str]) -> str:
    return ", ".join(sorted(labels))
