"""Time and memory, as ratios within one run. Run it on an idle machine; it trains the small models that it lacks.

python benchmarks/speed.py DATA MODELS [PART]...

The peers need `pip install onnx onnxruntime`, and spaCy joins them if its `en_core_web_sm` is installed.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

import peers
import training_speed
from common import MINILM, documents, seconds
from dictionary import pipeline as dictionary_pipeline
from figures import report
from presets import SMALL, Experiment
from trained_models import model_folder

import modeling_ener
from ener.corpora import read_corpus
from ener.eval import audit, evaluate
from ener.trainers import calibrate, select, train

SHORT = "Marie Curie left Warsaw."


def texts_of(corpus: Path, count: int) -> list[str]:
    return [record.text for record in Random(0).sample(read_corpus(corpus), count)]


def documents_of(corpus: Path, count: int) -> list[str]:
    return [record.text for record in Random(0).sample(documents(read_corpus(corpus)), count)]


def race(name: str, runners: dict[str, Any], inputs: Any, rounds: int = 1) -> None:
    """The median time of each runner, once it is warm. They take turns, so that a busy moment harms all alike."""
    for runner in runners.values():
        runner([SHORT])
    times = [{who: seconds(runner, inputs) for who, runner in runners.items()} for _ in range(rounds)]
    report("speed", name, {who: median(row[who] for row in times) for who in runners})


def command(*arguments: Any) -> dict[str, float]:
    """The time and the peak memory of `ener` in a fresh process. Linux only."""
    # The system's own account of a child starts from its parent's peak.
    script = "import sys; from ener.cli.main import main; assert not main(); sys.stderr.write(open(%r).read())"
    words = [sys.executable, "-c", script % "/proc/self/status", *map(str, arguments)]
    began = time.perf_counter()
    status = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True).stderr
    return {"seconds": time.perf_counter() - began, "megabytes": int(status.split("VmHWM:")[1].split()[0]) / 1024}


def write_texts(path: Path, texts: Any) -> Path:
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def against_peers(data: Path, models: Path, scratch: Path) -> None:
    ours = {"ours": modeling_ener.load(), "ours, fast": modeling_ener.load(fast=True)}
    stock = peers.as_stock(ours["ours"].model, scratch)
    runners = peers.stock_pipelines(stock) | {"ONNX Runtime": peers.onnx_runtime(stock)} | ours | peers.other_tools()
    race("peers, one short text", runners, [SHORT], rounds=21)
    for corpus in ("conll2003", "wikigold", "twitter"):
        race(f"peers, 300 texts of {corpus}", runners, texts_of(data / corpus / "test.conll", 300))
    race("peers, 20 documents of wikigold", runners, documents_of(data / "wikigold" / "test.conll", 20))


def encoder_share(data: Path, models: Path, scratch: Path) -> None:
    ner, marks, texts = modeling_ener.load(), [], texts_of(data / "conll2003" / "test.conll", 300)
    ner.model.backbone.register_forward_pre_hook(lambda *_: marks.append(-time.perf_counter()))
    ner.model.backbone.register_forward_hook(lambda *_: marks.append(time.perf_counter()))
    total = seconds(ner, texts)
    report("speed", "encoder share", {"share": sum(marks) / total})


def architectures(data: Path, models: Path, scratch: Path) -> None:
    corpus = data / "conll2003" / "test.conll"
    inputs = {"short": [SHORT], "sentences": texts_of(corpus, 300), "documents": documents_of(corpus, 15)}
    folders = {name: model_folder(data, models, name) for name in ("tagger", "span", "pointer")}
    fused = dictionary_pipeline(Experiment(data, models / SMALL.name, SMALL), "full")
    for name, folder in (folders | {"dictionary": fused.model.name_or_path, "default": None}).items():
        runners = {"plain": modeling_ener.load(folder), "fast": modeling_ener.load(folder, fast=True)}
        flags = ["--format", "jsonl", *(["--model", folder] if folder else [])]
        for kind, texts in inputs.items():
            race(f"pipeline, {name}, {kind}", runners, texts, rounds=11 if kind == "short" else 1)
            path = write_texts(scratch / "texts.jsonl", texts)
            report("speed", f"command, {name}, {kind}", command("predict", "--input", path, *flags))
    report("speed", "command, default, fast", command("predict", SHORT, "--fast"))


def growth(data: Path, models: Path, scratch: Path) -> None:
    """Each feature on some input and on ten times as much, with the small tagger."""
    folder, records = model_folder(data, models, "tagger"), read_corpus(data / "conll2003" / "train.conll")
    ner, sample = modeling_ener.load(folder), Random(0).sample(records, 200)
    corpus = (data / "conll2003" / "dev.conll").read_text()

    def reading(some: list[Any]) -> None:
        (scratch / "copies.conll").write_text(corpus * (len(some) // len(sample)))
        read_corpus(scratch / "copies.conll")

    recipe = {"backbone": MINILM, "dev": sample[:50], "num_train_epochs": 1, "per_device_train_batch_size": 32}
    features: dict[str, Callable[[list[Any]], object]] = {
        "predict, sentences": lambda some: ner([record.text for record in some]),
        "predict, one long text": lambda some: ner(" ".join(record.text for record in some)),
        "read": reading,
        "evaluate": lambda some: evaluate(ner, some).to_dict(),
        "calibrate": lambda some: calibrate(folder, some, scratch / "calibrated", overwrite=True),
        "select": lambda some: select(ner, some, 20),
        "audit": lambda some: audit(ner, some),
        "train": lambda some: train(some, scratch / "trained", overwrite=True, disable_tqdm=True, **recipe),
    }
    ner([record.text for record in sample])
    for name, feature in features.items():
        report(
            "speed", f"growth, {name}", {"once": seconds(feature, sample), "ten times": seconds(feature, sample * 10)}
        )


def streaming(data: Path, models: Path, scratch: Path) -> None:
    sentences = [record.text for record in read_corpus(data / "conll2003" / "train.conll")]
    flags = ("--model", model_folder(data, models, "tagger"), "--format", "jsonl", "--fast")
    for count in (4_000, 40_000):
        path = write_texts(scratch / "texts.jsonl", islice(cycle(sentences), count))
        report("speed", f"streaming, predict, {count}", command("predict", "--input", path, *flags))
        report("speed", f"streaming, select, {count}", command("select", path, "--count", 200, *flags))


def training(data: Path, models: Path, scratch: Path) -> None:
    training_speed.compare(data)


PARTS = {part.__name__: part for part in (against_peers, encoder_share, architectures, growth, streaming, training)}

if __name__ == "__main__":
    for part_name in sys.argv[3:] or PARTS:
        with tempfile.TemporaryDirectory() as temporary:
            PARTS[part_name](Path(sys.argv[1]), Path(sys.argv[2]), Path(temporary))
