"""Entities as an Arrow column, for `datasets` and Ray Data."""

from typing import Any

import pyarrow as pa


def add_entities(table: Any, ner: Any, column: str = "text", output: str = "entities", **options: Any) -> Any:
    """The table with the entities of `column` in a new one. `options` go to the pipeline.

    The new column's type is stated, since a batch without any entities would not show it.
    """
    if not isinstance(table, pa.Table):
        raise TypeError('this needs an Arrow table: use with_format("arrow"), or in Ray batch_format="pyarrow"')
    if column not in table.column_names:
        raise ValueError(f"there is no column {column!r}, only {', '.join(table.column_names)}: name one with `column`")
    if output in table.column_names:
        raise ValueError(f"there is a column {output!r} already: name another with `output`")
    call = ner.call_options(**options)
    text, real, whole = pa.string(), pa.float64(), pa.int64()
    fields = {"entity_group": text, "score": real, "uncertainty": real, "word": text, "start": whole, "end": whole}
    if call.is_split_into_words:
        fields |= {"word_start": whole, "word_end": whole}
    if call.bar.rejected is not None:
        fields["near_miss"] = pa.bool_()
    if "dictionary" in call.of_model:
        fields["matches"] = pa.list_(pa.struct({"name": text, "label": text, "own": pa.bool_()}))
    found = ner(iter(table[column].to_pylist()), **options)
    return table.append_column(output, pa.array(found, pa.list_(pa.struct(fields))))
