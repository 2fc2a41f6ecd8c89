"""One epoch against the stock recipe, on the same encoder, data, batch size and learning rate."""

import tempfile
from pathlib import Path
from random import Random
from typing import Any

from common import MINILM, measures
from figures import report
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    Trainer,
    TrainingArguments,
    set_seed,
)

import modeling_ener
from ener.corpora import Record, read_corpus
from ener.eval import predict
from ener.trainers import EvidentialTrainer
from modeling_ener import EvidentialForTokenClassification, EvidentialTaggerConfig
from modeling_ener.tags import spans_to_tags
from modeling_ener.words import in_words, joined_offsets

TYPES = ["LOC", "MISC", "ORG", "PER"]
SHARED = {"num_train_epochs": 1, "learning_rate": 2e-4, "save_strategy": "no", "disable_tqdm": True}


def stock(records: list[Record], folder: str, **arguments: Any) -> float:
    labels = EvidentialTaggerConfig.labels_for(TYPES)
    tokenizer = AutoTokenizer.from_pretrained(MINILM)
    model = AutoModelForTokenClassification.from_pretrained(MINILM, id2label=dict(enumerate(labels)))

    def encoded(record: Record) -> dict[str, Any]:
        tags = spans_to_tags(in_words(record.entities, joined_offsets(record.tokens)), len(record.tokens))
        row = tokenizer(list(record.tokens), is_split_into_words=True)
        words = row.word_ids()
        pairs = zip([None, *words], words, strict=False)
        return {**row, "labels": [-100 if word in (None, last) else labels.index(tags[word]) for last, word in pairs]}

    trainer = Trainer(
        model,
        TrainingArguments(folder, **arguments),
        data_collator=DataCollatorForTokenClassification(tokenizer),
        train_dataset=list(map(encoded, records)),
        processing_class=tokenizer,
    )
    elapsed = trainer.train().metrics["train_runtime"]
    trainer.save_model()
    return elapsed


def ours(records: list[Record], folder: str, **arguments: Any) -> float:
    model = EvidentialForTokenClassification.from_backbone(MINILM, TYPES)
    arguments |= {"output_dir": folder}
    trainer = EvidentialTrainer(model, arguments, train_dataset=records, eval_dataset=records[:50])
    elapsed = trainer.train().metrics["train_runtime"]
    trainer.save_model()
    return elapsed


def compare(data: Path) -> None:
    records = Random(0).sample(read_corpus(data / "conll2003" / "train.conll"), 2400)
    dev = read_corpus(data / "conll2003" / "dev.conll")
    for batch_size in (32, 8):
        figures = {}
        for recipe in (stock, ours):
            with tempfile.TemporaryDirectory() as folder:
                set_seed(0)
                elapsed = recipe(records, folder, per_device_train_batch_size=batch_size, **SHARED)
                f1 = measures(dev, predict(modeling_ener.load(folder), dev))["f1"]
            figures[recipe.__name__] = {"seconds": elapsed, "dev_f1": f1}
        ratio = figures["stock"]["seconds"] / figures["ours"]["seconds"]
        report("training_speed", f"batches of {batch_size}", figures | {"ratio": ratio})
