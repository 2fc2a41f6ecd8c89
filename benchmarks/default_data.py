"""The data of the default model. No test split is read."""

import gzip
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from random import Random

from common import joined
from four_types import TYPES, in_four_types

from ener.corpora import Record
from ener.corpora.augmentation import Corrupter

TRAINING_DOMAINS = ("crossner-literature", "crossner-music", "crossner-politics")
CALIBRATION_DOMAIN = "crossner-science"
_PASSAGE_WORDS = (30, 130)
_LOWER_CASED = 0.1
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


def training_records(data: Path) -> list[Record]:
    random, (sentences, _) = Random(0), news(data)
    tweets = [t if random.random() < 0.1 else without_last_links(t) for t in in_four_types(data / "twitter", "train")]
    wikipedia = [record for name in TRAINING_DOMAINS for record in in_four_types(data / name, "train", "dev")]
    records = [*sentences, *passages(sentences, random), *tweets, *wikipedia]
    lower = Corrupter([], {"lower": 1})
    return [lower(record, random) if random.random() < _LOWER_CASED else record for record in records]


def calibration_records(data: Path) -> list[Record]:
    """Held-out news, as sentences and as passages, some tweets, and a domain that training leaves out."""
    random, (_, sentences) = Random(0), news(data)
    in_passages = list(passages(sentences, random))
    tweets = random.sample(in_four_types(data / "twitter", "dev"), 200)
    return [*sentences, *in_passages[::4], *tweets, *in_four_types(data / CALIBRATION_DOMAIN, "train", "dev")]


def write_data(data: Path, folder: Path) -> None:
    """`train.jsonl`, `dev.jsonl`, and `scraped.tsv`, whose names teach the model how far to trust such a list."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, records in {"train": training_records(data), "dev": calibration_records(data)}.items():
        rows = ({"text": record.text, "entities": [span._asdict() for span in record.entities]} for record in records)
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with (folder / "scraped.tsv").open("w", encoding="utf-8") as names:
        for path in sorted((data / "gazetteers").glob("*.tsv*")):
            with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
                entries = (line.rstrip("\n").split("\t") for line in lines)
                names.writelines(f"{name}\t{TYPES[label]}\n" for name, label in entries)
