"""`dslim/bert-base-NER` in our pipeline against the same weights read the stock way, on the test sets.

python benchmarks/stock_weights.py DATA
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from common import STOCK, TEST_SETS, documents, measures
from figures import report
from scipy.optimize import minimize_scalar
from transformers import AutoModelForTokenClassification, AutoTokenizer

import modeling_ener
from ener.corpora import Record, read_corpus
from ener.eval import judge, predict
from modeling_ener.batching import length_sorted_batches
from modeling_ener.kernels import fastest_kernels
from modeling_ener.tags import parse_tags, spans_to_tags, tags_to_spans
from modeling_ener.words import in_words, joined_offsets


class Stock:
    """Each word gets the best tag of its first piece, and an entity the mean of its words' probabilities."""

    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(STOCK)
        self.model = AutoModelForTokenClassification.from_pretrained(STOCK)

    def fit_temperature(self, dev: list[Record]) -> float:
        logits = torch.cat(self.logits(dev))
        tags = (spans_to_tags(in_words(r.entities, joined_offsets(r.tokens)), len(r.tokens)) for r in dev)
        gold = torch.tensor([self.model.config.label2id[tag] for row in tags for tag in row])
        fit = minimize_scalar(lambda t: torch.nn.functional.cross_entropy(logits / t, gold).item(), bounds=(0.5, 5))
        return float(fit.x)

    @torch.no_grad()
    def logits(self, records: list[Record]) -> list[torch.Tensor]:
        encoded = self.tokenizer([list(record.tokens) for record in records], is_split_into_words=True)
        rows = {}
        for batch in length_sorted_batches([len(ids) for ids in encoded["input_ids"]], 2048):
            inputs = self.tokenizer.pad({"input_ids": [encoded["input_ids"][i] for i in batch]}, return_tensors="pt")
            with fastest_kernels(self.model.device):
                logits = self.model(**inputs).logits
            for index, row in zip(batch, logits, strict=True):
                firsts = (encoded.word_to_tokens(index, word) for word in range(len(records[index].tokens)))
                rows[index] = row[[tokens.start if tokens else 0 for tokens in firsts]]
        return [rows[index] for index in range(len(records))]

    def entities(self, record: Record, logits: torch.Tensor, temperature: float) -> list[dict]:
        names, words = self.model.config.id2label, joined_offsets(record.tokens)
        tags = parse_tags(names.values())
        probability, best = (logits / temperature).softmax(-1).max(-1)
        return [
            {
                "start": words[a][0],
                "end": words[b - 1][1],
                "entity_group": label,
                "score": probability[a:b].mean().item(),
            }
            for a, b, label in tags_to_spans(tags[names[tag]] for tag in best.tolist())
        ]


def main(data: Path) -> None:
    ner, stock = modeling_ener.load(STOCK), Stock()
    fitted = stock.fit_temperature(read_corpus(data / "conll2003" / "dev.conll"))
    for name in TEST_SETS:
        records = read_corpus(data / name / "test.conll")
        found, logits = predict(ner, records), stock.logits(records)
        outcomes = judge(records, found)
        sides = {"right": outcomes.correct, "wrong": ~outcomes.correct}
        spread = {
            side: np.quantile(outcomes.uncertainty[rows], [0.1, 0.5, 0.9]).tolist() for side, rows in sides.items()
        }
        report("stock_weights", f"{name} ours", measures(records, found) | {"uncertainty_deciles_1_5_9": spread})
        for variant, temperature in {"stock": 1.0, "temperature": fitted}.items():
            found = [stock.entities(*pair, temperature) for pair in zip(records, logits, strict=True)]
            report("stock_weights", f"{name} {variant}", measures(records, found) | {"temperature": temperature})

    sentences = [replace(record, tokens=None) for record in read_corpus(data / "conll2003" / "test.conll")]
    forms = {"sentences": sentences, "documents": documents(sentences), "one-line documents": documents(sentences, " ")}
    for form, records in forms.items():
        report("stock_weights", f"conll2003 as raw {form}", measures(records, predict(ner, records)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
