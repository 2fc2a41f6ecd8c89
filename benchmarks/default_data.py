"""The data of the default model. No test split is read."""

import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path
from random import Random
from zlib import crc32

from common import joined
from four_types import TYPES, in_four_types

from ener.corpora import Record
from ener.corpora.augmentation import Corrupter
from modeling_ener.spans import Span

TRAINING_DOMAINS = ("crossner-literature", "crossner-music", "crossner-politics")
CALIBRATION_DOMAIN = "crossner-science"
_PASSAGE_WORDS = (30, 130)
_LOWER_CASED, _RENAMED, _LINKED = 0.25, 0.25, 0.03  # the shares of texts that get such a copy
_NAME_WORDS = 4
_LAST_LINKS = re.compile(r"( https?://\S+)+$")


def news(data: Path) -> tuple[list[Record], list[Record]]:
    """CoNLL-2003 train with every other dev document, and the rest of dev."""
    dev = in_four_types(data / "conll2003", "dev")
    trained = [replace(record, document=-record.document) for record in dev if record.document % 2]
    return in_four_types(data / "conll2003", "train") + trained, [r for r in dev if not r.document % 2]


def passages(sentences: list[Record], random: Random) -> Iterator[Record]:
    """Each document in runs of a few sentences, most with a sentence on each line."""
    for _, document in groupby(sentences, key=lambda record: record.document):
        left, separator = list(document), random.choice("\n\n ")
        while left:
            wanted, run = random.randint(*_PASSAGE_WORDS), []
            while left and sum(len(record.tokens) for record in run) < wanted:
                run.append(left.pop(0))
            yield joined(run, separator)


def without_last_links(tweet: Record) -> Record:
    """A link costs as many tokens as the tweet, and a few teach all that there is to learn."""
    text = _LAST_LINKS.sub("", tweet.text)
    return Record(text, tuple(span for span in tweet.entities if span.end <= len(text)))


@cache
def listed_names(data: Path) -> dict[str, list[tuple[str, str]]]:
    """The public lists in three parts that share no name: to stay a list, and for `renamed` in training and in dev."""
    parts = defaultdict(list)
    for path in sorted((data / "gazetteers").glob("*.tsv*")):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
            for name, label in (line.rstrip("\n").split("\t") for line in lines):
                part = {0: "train", 1: "dev"}.get(crc32(name.lower().encode()) % 20, "scraped")
                parts[part].append((name, TYPES[label]))
    return parts


def renamed(records: list[Record], names: list[tuple[str, str]], random: Random) -> Iterator[Record]:
    """Copies in which each entity is a listed name of its type. Unlike a corrupted name, it looks like a real one."""
    by_type = defaultdict(list)
    for name, label in names:
        if name[0].isupper() and len(name.split()) <= _NAME_WORDS:
            by_type[label].append(name)
    for record in records:
        text, entities, done = "", [], 0
        for start, end, label in record.entities:
            name = random.choice(by_type[label])
            if label == "PER" and " " not in record.text[start:end]:
                name = name.split()[-1]
            text += record.text[done:start] + name
            entities.append(Span(len(text) - len(name), len(text), label))
            done = end
        yield Record(text + record.text[done:], tuple(entities))


def some(records: list[Record], share: float, random: Random) -> list[Record]:
    return random.sample(records, round(share * len(records)))


def training_records(data: Path) -> list[Record]:
    random, (sentences, _), tweets = Random(0), news(data), in_four_types(data / "twitter", "train")
    links = [link[0] for tweet in tweets if (link := _LAST_LINKS.search(tweet.text))]
    tweets = [tweet if random.random() < 0.1 else without_last_links(tweet) for tweet in tweets]
    wikipedia = [record for name in TRAINING_DOMAINS for record in in_four_types(data / name, "train", "dev")]
    records, lower = [*sentences, *passages(sentences, random), *tweets, *wikipedia], Corrupter([], {"lower": 1})
    return [
        *records,
        *(lower(record, random) for record in some(records, _LOWER_CASED, random)),
        *renamed(some(sentences, _RENAMED, random), listed_names(data)["train"], random),
        # Or a link would mark a text as a tweet, whose labels leave more out.
        *(Record(r.text + random.choice(links), r.entities) for r in some(sentences + wikipedia, _LINKED, random)),
    ]


def calibration_records(data: Path) -> list[Record]:
    """Held-out news, as sentences, as passages and renamed, some tweets, and a domain that training leaves out."""
    random, (_, sentences) = Random(0), news(data)
    return [
        *sentences,
        *list(passages(sentences, random))[::4],
        *random.sample(in_four_types(data / "twitter", "dev"), 200),
        *renamed(some(sentences, _RENAMED, random), listed_names(data)["dev"], random),
        *in_four_types(data / CALIBRATION_DOMAIN, "train", "dev"),
    ]


def write_data(data: Path, folder: Path) -> None:
    """`train.jsonl`, `dev.jsonl`, and `scraped.tsv`, whose names teach the model how far to trust such a list."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, records in {"train": training_records(data), "dev": calibration_records(data)}.items():
        rows = ({"text": record.text, "entities": [span._asdict() for span in record.entities]} for record in records)
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    lines = (f"{name}\t{label}\n" for name, label in listed_names(data)["scraped"])
    (folder / "scraped.tsv").write_text("".join(lines), encoding="utf-8")
