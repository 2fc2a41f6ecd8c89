"""Time and memory, as ratios within one run. Run it on an idle machine, after the benchmarks that train models.

python benchmarks/speed.py DATA MODELS [PART]...
"""

import json
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from common import STOCK, documents, report, seconds
from transformers import pipeline

import modeling_ener
from ener.corpora import read_corpus


def texts_of(corpus: Path, count: int) -> list[str]:
    return [record.text for record in Random(0).sample(read_corpus(corpus), count)]


def race(name: str, runners: dict[str, Any], inputs: Any, rounds: int = 3) -> None:
    """The median time of each runner. They take turns, so that a busy moment harms all alike."""
    times = [{who: seconds(runner, inputs) for who, runner in runners.items()} for _ in range(rounds)]
    medians = {who: median(row[who] for row in times) for who in runners}
    first, second = medians.values()
    report("speed", name, {"seconds": medians, "ratio": first / second})


def command(*arguments: Any) -> dict[str, float]:
    """The time and the peak memory of `ener` in a fresh process. Linux only."""
    # The system's own account of a child starts from its parent's peak.
    script = "import sys; from ener.cli.main import main; assert not main(); sys.stderr.write(open(%r).read())"
    words = [sys.executable, "-c", script % "/proc/self/status", *map(str, arguments)]
    began = time.perf_counter()
    status = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True).stderr
    return {"seconds": time.perf_counter() - began, "megabytes": int(status.split("VmHWM:")[1].split()[0]) / 1024}


def against_stock(data: Path, models: Path) -> None:
    runners = {"stock": pipeline("ner", model=STOCK, aggregation_strategy="first"), "ours": modeling_ener.load(STOCK)}
    race("one short text", runners, "Marie Curie left Warsaw.", rounds=31)
    for corpus in ("conll2003", "wikigold", "twitter"):
        race(f"300 texts of {corpus}", runners, texts_of(data / corpus / "test.conll", 300), rounds=1)


def scaling(data: Path, models: Path) -> None:
    sentences = [record.text for record in read_corpus(data / "conll2003" / "train.conll")]
    flags = ("--model", models / "tagger", "--format", "jsonl")
    report("speed", "command, one short text", command("predict", "Marie Curie left Warsaw.", *flags))
    with tempfile.TemporaryDirectory() as folder:
        document, records = Path(folder, "document.txt"), Path(folder, "records.jsonl")
        for size in (100_000, 1_000_000):
            document.write_text(" ".join(sentences)[:size])
            figures = command("predict", "--input", document, "--unit", "file", *flags)
            report("speed", f"command, {size:,} characters", figures)
        for count in (4_000, 40_000):
            records.write_text("".join(json.dumps({"text": text}) + "\n" for text in islice(cycle(sentences), count)))
            report("speed", f"command, {count:,} records", command("predict", "--input", records, *flags))
            report("speed", f"select, {count:,} records", command("select", records, "--count", 200, *flags))


def reading(data: Path, models: Path) -> None:
    text = (data / "conll2003" / "train.conll").read_text()
    with tempfile.TemporaryDirectory() as folder:
        files = {copies: Path(folder, f"{copies}.conll") for copies in (10, 1)}
        for copies, path in files.items():
            path.write_text(text * copies)
        runners = {f"{copies} times": lambda _, path=path: read_corpus(path) for copies, path in files.items()}
        race("reading CoNLL-2003 train", runners, None, rounds=1)


def architectures(data: Path, models: Path) -> None:
    corpus = data / "conll2003" / "test.conll"
    long_texts = [record.text for record in documents(read_corpus(corpus))[:20]]
    for name, baseline in {"span": models / "tagger", "pointer": STOCK}.items():
        runners = {name: modeling_ener.load(models / name), "tagger": modeling_ener.load(baseline)}
        race(f"{name}, 400 sentences", runners, texts_of(corpus, 400))
        race(f"{name}, 20 documents", runners, long_texts)


def dictionary(data: Path, models: Path) -> None:
    folders = {"dictionary": models / "multiconer-full", "tagger": models / "multiconer-plain"}
    for name, folder in folders.items():
        report("speed", f"loading, {name}", command("predict", "--model", folder, "up"))
    runners = {name: modeling_ener.load(folder) for name, folder in folders.items()}
    race("dictionary, 800 sentences", runners, texts_of(data / "multiconer-en" / "dev.conll", 800))


PARTS = {part.__name__: part for part in (against_stock, scaling, reading, architectures, dictionary)}

if __name__ == "__main__":
    for name in sys.argv[3:] or PARTS:
        PARTS[name](Path(sys.argv[1]), Path(sys.argv[2]))
