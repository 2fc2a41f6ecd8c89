"""Train models with the default recipe, and measure them on test sets. A run that was stopped goes on.

python benchmarks/trained_models.py DATA MODELS [RUN]...
"""

import sys
from pathlib import Path
from typing import Any

from common import MINILM, measures, report

import modeling_ener
from ener.corpora import read_corpus
from ener.eval import predict
from ener.trainers import train

BART = "facebook/bart-base"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SHIFTED = ("conll2003-typos", "conll2003-oov", "wikigold")

# The data set of each run, and what it changes of the defaults.
RUNS: dict[str, tuple[str, dict[str, Any]]] = {
    "tagger": ("conll2003", {}),
    "tagger-softmax": ("conll2003", {"loss": "softmax"}),
    "span": ("conll2003", {"architecture": "span"}),
    "pointer": ("conll2003", {"architecture": "pointer", "backbone": BART}),
    "crossner-music": ("crossner-music", {}),
    "resume-zh": ("resume-zh", {"backbone": MULTILINGUAL}),
    "genia-tagger": ("genia-small", {}),
    "genia-span": ("genia-small", {"architecture": "span"}),
    "genia-pointer": ("genia-small", {"architecture": "pointer", "backbone": BART}),
}


def main(data: Path, models: Path, names: list[str]) -> None:
    for name in names or RUNS:
        corpus, changes = RUNS[name]
        if not (models / name / "config.json").exists():
            train(data / corpus, models / name, resume=True, disable_tqdm=True, **{"backbone": MINILM} | changes)
        ner = modeling_ener.load(models / name)
        for test in (corpus, *(SHIFTED if corpus == "conll2003" else ())):
            records = read_corpus(data / test, split="test")
            report("trained_models", f"{name} on {test}", measures(records, predict(ner, records)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
