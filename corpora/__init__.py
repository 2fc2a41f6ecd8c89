"""Reading and writing labelled files and datasets."""

from modeling_ener.files import MAX_CHARACTERS, DataError

from .dictionaries import read_names
from .formats import FORMATS
from .labelling_tools import write_doccano, write_label_studio
from .reading import read_corpus
from .records import Record
from .sources import Source, has_split
from .streaming import UNITS, as_records, stream_texts
from .writers import write_conll, write_jsonl, write_table

__all__ = [
    "FORMATS",
    "MAX_CHARACTERS",
    "UNITS",
    "DataError",
    "Record",
    "Source",
    "as_records",
    "has_split",
    "read_corpus",
    "read_names",
    "stream_texts",
    "write_conll",
    "write_doccano",
    "write_jsonl",
    "write_label_studio",
    "write_table",
]
