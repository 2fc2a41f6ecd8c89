"""What an entry's keys mean, in our JSON Lines, tagged datasets, doccano, Prodigy and Label Studio."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from modeling_ener.files import DataError
from modeling_ener.words import joined_offsets

from .entries import Entry
from .notes import Notes
from .offsets import Mention, match_quotes, match_words, to_spans
from .records import Record
from .tagged import Tagged

# `entities` comes first, since predictions are written beside whatever labels the input had.
LABEL_KEYS = ("entities", "ner_tags", "tags", "spans", "labels", "label", "annotations", "completions", "ner")


def _first(fields: Mapping[str, Any], *keys: str) -> Any:
    """Datasets fill absent keys with None, so that counts as absent."""
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _as_list(value: Any) -> list[Any] | None:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else None


def _words(fields: Mapping[str, Any]) -> tuple[str, ...] | None:
    """Prodigy's tokens are objects, and only restate its text."""
    words = _as_list(_first(fields, "tokens", "words"))
    return tuple(words) if words is not None and all(isinstance(word, str) for word in words) else None


def _text(fields: Mapping[str, Any]) -> Any:
    text = _first(fields, "text", "data")  # `data` is Label Studio's task, and the text of older doccano exports
    if isinstance(text, Mapping):
        strings = [value for value in text.values() if isinstance(value, str)]
        return text.get("text", max(strings, key=len, default=None))
    return text


def unlabelled_record(entry: Entry) -> Record:
    """An entry's text. Its words are kept only if the text is those words joined by spaces."""
    source, fields = entry
    text, words = _text(fields), _words(fields)
    if words is not None and (not isinstance(text, str) or text == " ".join(words)):
        return Record(" ".join(words), tokens=words, source=source, fields=fields)
    if not isinstance(text, str):
        found = ", ".join(f"{key!r} ({type(value).__name__})" for key, value in fields.items()) or "no keys"
        raise DataError(f"{source}: needs 'text' (a string) or 'tokens' (a list of strings), but has {found:.200}")
    return Record(text, source=source, fields=fields)


def has_labels(entry: Entry) -> bool:
    return "answer" in entry.fields or _first(entry.fields, *LABEL_KEYS) is not None


def labelled_record(entry: Entry, notes: Notes) -> Record | Tagged | None:
    """An entry with its labels, or None if it was rejected or never annotated."""
    source, fields = entry
    record = unlabelled_record(entry)
    if fields.get("answer") in ("reject", "ignore"):
        notes.add(source, f"skipped a text whose answer is {fields['answer']!r}")
        return None
    key = _label_key(fields, notes, source)
    items = _items(entry, key) if key else []
    words = _words(fields)
    if key != "entities" and words is not None and items and all(isinstance(item, str | Real) for item in items):
        if len(items) != len(words):
            raise DataError(f"{source}: {len(words)} tokens but {len(items)} tags in {key!r}")
        return Tagged(words, [str(item).strip() for item in items], source, fields=fields)
    if key in ("annotations", "completions") and isinstance(fields.get("data"), Mapping):
        results = _label_studio_results(items, source, notes)
        if results is None:
            return None
        items = results
    mentions = [mention for item in items for mention in _mentions(item, record, notes)]
    doccano = any(_is_doccano(key, item) for item in items)
    matched = match_words(record.text, mentions, notes) if doccano else match_quotes(record.text, mentions)
    return replace(record, entities=to_spans(record.text, matched, notes, joined_offsets(record.tokens or ())))


def _label_key(fields: Mapping[str, Any], notes: Notes, source: str) -> str | None:
    keys = [key for key in LABEL_KEYS if fields.get(key) is not None]
    if not keys and "answer" not in fields:  # Prodigy leaves out `spans` when there are none
        notes.add(source, "a text has no 'entities' and was read as having none")
    # Beside a text, `tags` is more likely its topics.
    if len(keys) > 1 and keys[0] == "tags" and _words(fields) is None:
        return keys[1]
    return keys[0] if keys else None


def _items(entry: Entry, key: str) -> list[Any]:
    value = entry.fields[key]
    if isinstance(value, Mapping):  # datasets can store a list of objects as an object of lists
        columns = [_as_list(column) for column in value.values()]
        lists = [column for column in columns if column is not None]
        if len(lists) == len(columns) and len(set(map(len, lists))) == 1:
            return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
    items = _as_list(value)
    if items is None:
        raise DataError(f"{entry.source}: {key!r} must be a list of entities or tags, but is {value!r:.40}")
    if not items and key in ("ner_tags", "tags") and _words(entry.fields):
        raise DataError(f"{entry.source}: there are tokens but no tags in {key!r}")
    return items


def _is_doccano(key: str | None, item: Any) -> bool:
    return "start_offset" in item if isinstance(item, Mapping) else key in ("label", "labels")


def _label_studio_results(annotations: Sequence[Any], source: str, notes: Notes) -> list[Any] | None:
    """The spans of the task's ground truth, or else of its last annotation."""
    if not all(isinstance(one, Mapping) and isinstance(one.get("result", []), list) for one in annotations):
        raise DataError(f"{source}: each Label Studio annotation must be an object with a list as its 'result'")
    done = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    if not done:
        notes.add(source, "skipped a task that has no finished annotation")
        return None
    notes.add(source, "skipped a further annotation of a task; the ground truth or the last is used", len(done) - 1)
    chosen = next((annotation for annotation in done if annotation.get("ground_truth")), done[-1])
    values = [result.get("value") if isinstance(result, Mapping) else None for result in chosen.get("result", [])]
    spans = [value for value in values if isinstance(value, Mapping) and value.get("labels")]
    notes.add(source, "skipped a result that is not a labelled span", len(values) - len(spans))
    return spans


def _mentions(item: Any, record: Record, notes: Notes) -> list[Mention]:
    """One for each label of an entity, which is an object or a list of start, end and label."""
    fields = (
        item if isinstance(item, Mapping) else dict(zip(("start", "end", "label"), _as_list(item) or (), strict=False))
    )
    if fields.get("answer") in ("reject", "ignore"):
        notes.add(record.source, "skipped an entity that was rejected or ignored")
        return []
    if fields.get("near_miss"):
        notes.add(record.source, "skipped a near miss; to keep one, remove its 'near_miss'")
        return []
    start, end = _offset(_first(fields, "start", "start_offset")), _offset(_first(fields, "end", "end_offset"))
    label = _first(fields, "label", "entity_group", "labels", "type")
    labels = _as_list(label) or [label]
    if start is None or end is None or not all(isinstance(name, str) and name.strip() for name in labels):
        raise DataError(
            f"{record.source}: an entity needs whole numbers 'start' and 'end' and a 'label' name, but is {item!r:.80}"
        )
    # People correct a prediction's offsets and leave its word, and other pipelines rebuild the word from pieces.
    if fields.get("word") not in (None, record.text[start:end]):
        notes.add(record.source, "an entity's 'word' is not the text at its offsets; the offsets were used")
    quote = fields["text"] if isinstance(fields.get("text"), str) else None
    return [Mention(start, end, name.strip(), record.source, quote) for name in labels]


def _offset(value: Any) -> int | None:
    """Spreadsheets and data frames turn 5 into "5" or 5.0."""
    digits = str(value).removesuffix(".0")
    return int(digits) if len(digits) < 20 and digits.removeprefix("-").isdecimal() else None
