"""Writing predictions as tasks for labelling tools. `read_corpus` reads what the tools export."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any, TextIO

from .labels import LABEL_KEYS
from .records import Record
from .writers import Pairs, json_line

# The tools hand other fields back, and old labels among them would be read in place of the corrected ones.
_STALE = {*LABEL_KEYS, "tokens", "words", "data", "predictions", "answer"}


def write_doccano(pairs: Pairs, out: TextIO) -> None:
    """JSON Lines for a sequence labelling project."""
    for record, entities in pairs:
        labels = [[entity["start"], entity["end"], entity["entity_group"]] for entity in entities]
        print(json_line({**_fields(record), "label": labels}), file=out)


def write_label_studio(pairs: Pairs, out: TextIO) -> None:
    """A JSON list of tasks with predictions, for the named entity template, whose tags are `label` and `text`."""
    out.write("[")
    for number, (record, entities) in enumerate(pairs):
        results = [_region(entity, f"{number}-{index}") for index, entity in enumerate(entities)]
        score = fmean(entity["score"] for entity in entities) if entities else 1.0
        task = {"data": _fields(record), "predictions": [{"model_version": "ener", "score": score, "result": results}]}
        out.write(f"{',' if number else ''}\n{json_line(task)}")
    out.write("\n]\n")


def _fields(record: Record) -> dict[str, Any]:
    return {key: value for key, value in record.fields.items() if key not in _STALE} | {"text": record.text}


def _region(entity: Mapping[str, Any], name: str) -> dict[str, Any]:
    value = {"start": entity["start"], "end": entity["end"], "text": entity["word"], "labels": [entity["entity_group"]]}
    tags = {"from_name": "label", "to_name": "text", "type": "labels"}
    return {"id": name, **tags, "score": entity["score"], "value": value}
