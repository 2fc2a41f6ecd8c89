"""The values of `--format`."""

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
