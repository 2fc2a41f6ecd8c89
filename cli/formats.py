"""The values of `--format`."""

from pathlib import Path

from ener.corpora import write_conll, write_doccano, write_jsonl, write_label_studio, write_table
from ener.eval import write_review

WRITERS = {
    "table": write_table,
    "jsonl": write_jsonl,
    "conll": write_conll,
    "html": write_review,
    "label-studio": write_label_studio,
    "doccano": write_doccano,
}
_BY_SUFFIX = dict.fromkeys(("", ".jsonl", ".ndjson", ".json"), "jsonl") | {".html": "html", ".conll": "conll"}


def format_of(output: Path) -> str:
    if (name := _BY_SUFFIX.get(output.suffix.lower())) is None:
        raise ValueError(f"{output} does not end in .jsonl, .html or .conll: say which --format it is to have")
    return name
