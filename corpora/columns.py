"""Files with one word on each line: CoNLL and its relatives, and CSV tables."""

import re
from collections.abc import Iterable, Iterator, Sequence

from modeling_ener.files import DataError, Row, Table, find_columns, read_table, uneven_row

from .layout import Layout, find_layout
from .notes import Notes
from .tagged import Tagged, is_tag

DOCUMENT_START = "-DOCSTART-"

_HEADINGS = {
    "word": ("word", "words", "token", "tokens", "form", "text"),
    "tag": ("nertag", "nertags", "ner", "netag", "tag", "tags", "label", "labels", "iob", "bio", "entity"),
    "sentence": ("sentenceid", "sentid", "sentenceidx", "sentencenumber", "sentenceno", "sentence", "sent"),
}


_SPREADSHEET_QUOTES = re.compile(r'""""|\t"O"')
_LONG_SENTENCE = 60  # words

_Word = tuple[int, str, str]  # line number, word, tag


def looks_like_conll(lines: Iterable[str]) -> bool:
    """Whether nearly every line has a tag beside a word, which prose does not."""
    rows = [cells for line in lines if (cells := _split(line)) and not line.startswith("#")]
    tagged = [cells for cells in rows if len(cells) > 1 and any(is_tag(cell) and cell != "I" for cell in cells)]
    even = len({len(cells) for cells in tagged}) < 3
    return even and len(tagged) > max(1, 0.9 * len(rows)) and any("O" in cells for cells in tagged)


def read_conll(name: str, lines: Iterable[str], notes: Notes) -> Iterator[Tagged]:
    """Columns separated by TABs or by spaces."""
    # Tuples of strings, unlike lists, are not searched again and again by the garbage collector.
    rows = [(number, tuple(_split(line))) for number, line in enumerate(lines, 1)]
    top, header = next((row for row in rows if row[1]), (0, ()))
    columns = find_columns(header, _HEADINGS)
    if {"word", "tag"} <= columns.keys() and not header[0].startswith("#") and not any(map(is_tag, header)):
        return _sentences(name, _named_words(name, Table(header, columns, iter(rows[top:]), "\t")), notes)
    return _sentences(name, _unnamed_words(name, rows, notes), notes)


def read_csv(name: str, lines: Iterable[str], notes: Notes) -> Iterator[Tagged]:
    """A table with or without a header."""
    lines = list(lines)
    table = read_table(name, lines, _HEADINGS, need=("word", "tag"))
    if table.header:
        return _sentences(name, _named_words(name, table), notes)
    # Many a .tsv file is CoNLL, whose quotation marks are words.
    if table.separator == "\t" and not any(map(_SPREADSHEET_QUOTES.search, lines)):
        return read_conll(name, lines, notes)
    return _sentences(name, _unnamed_words(name, list(table.rows), notes), notes)


def _split(line: str) -> list[str]:
    """Only TAB and the plain space separate: a no-break or ideographic space is a word."""
    line = line.rstrip(" \t\r\n")
    if "\t" in line:
        if " " not in line and "\t\t" not in line:  # the usual case, three times as fast
            return line.split("\t")
        return [cell.strip(" ") or cell for cell in re.split(r"\t+", line)]
    cells = [cell for cell in line.split(" ") if cell]
    return [" ", *cells] if line.startswith(" ") and len(cells) == 1 and is_tag(cells[0]) else cells


def _named_words(name: str, table: Table) -> Iterator[_Word | None]:
    """The words of a table with a header, and `None` between sentences."""
    word, tag, sentence = table.columns["word"], table.columns["tag"], table.columns.get("sentence")
    rows = list(table.rows)
    filled = [(line, cells) for line, cells in rows if len(cells) > max(word, tag)]
    if any(" " in cells[word] for _, cells in filled) and not any(
        is_tag(cells[tag].partition(" ")[0]) for _, cells in filled
    ):
        raise DataError(f"{name}:{filled[0][0]}: no word is tagged O; expected one word and its tag in each row")
    current = ""
    for line, cells in rows:
        if not cells:
            if sentence is None:
                yield None
            continue
        if len(cells) <= max(word, tag, sentence or 0) or any(cells[len(table.header) :]):
            raise uneven_row(name, line, cells, len(table.header))
        if sentence is not None and cells[sentence] not in ("", current):
            current = cells[sentence]
            yield None
        yield (line, cells[word], cells[tag])


def _unnamed_words(name: str, rows: Sequence[Row], notes: Notes) -> Iterator[_Word | None]:
    """The words of a file without a header, and `None` between sentences."""
    filled = [row for row in rows if row[1] and not _starts_document(row[1][0])]
    plain = [row for row in filled if not row[1][0].startswith("#") or is_tag(row[1][-1])]
    if not plain:
        return
    layout = find_layout(name, plain, notes)
    labels = {cells[layout.tag] for _, cells in plain if len(cells) == layout.width}
    begun = False  # within a sentence, a lone #word has lost its tag and is no comment
    for line, cells in rows:
        if not cells:
            begun = False
            yield None
        elif _starts_document(cells[0]):
            yield (line, DOCUMENT_START, "O")
        elif not _is_comment(cells, layout, labels) or (begun and len(cells) == 1):
            begun = True
            # Columns after the tag are optional. A tag in the last column could be shifted unnoticed.
            spare = max(layout.word, layout.tag) < min(len(cells), layout.width - 1) and is_tag(cells[layout.tag])
            if len(cells) != layout.width and not spare:
                raise uneven_row(name, line, cells, layout.width)
            yield (line, cells[layout.word], cells[layout.tag])


def _is_comment(cells: Sequence[str], layout: Layout, labels: set[str]) -> bool:
    """A line that starts with # is a word, such as a hashtag, when it has a word's columns and a tag."""
    if not cells[0].lstrip("\ufeff").startswith("#"):
        return False
    if len(cells) != layout.width or layout.word != 0 or "=" in cells[2:3]:
        return True
    tag = cells[layout.tag]
    if is_tag(tag) or tag in labels:
        return False
    # With bare labels, a type may occur on hashtags alone.
    return not re.fullmatch(r"#\w+", cells[0]) or any(map(is_tag, labels - {"O"}))


def _starts_document(word: str) -> bool:
    return DOCUMENT_START in word  # joined files leave a byte-order mark before it


def _sentences(name: str, words: Iterable[_Word | None], notes: Notes) -> Iterator[Tagged]:
    words = list(words)
    if len(words) > _LONG_SENTENCE and all(words[1:-1]):
        notes.add(name, "found no sentence breaks, so the whole file is one text")
    sentence: list[_Word] = []
    document: int | None = None
    for word in [*words, None]:
        if word and not _starts_document(word[1]):
            sentence.append(word)
            continue
        if sentence:
            lines, texts, tags = zip(*sentence, strict=True)
            yield Tagged(texts, tags, f"{name}:{lines[0]}", lines, document)
            sentence = []
        if word:
            document = 0 if document is None else document + 1
