"""Refit the calibration that ships for `dslim/bert-base-NER`, on CoNLL-2003 dev and a corrupted copy of it.

python benchmarks/stock_calibration.py DATA
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from common import STOCK

import modeling_ener
from ener.corpora import read_corpus
from ener.eval.predictions import find_candidates
from ener.trainers.calibrating import fit_calibration, with_corrupted
from modeling_ener.loading import STOCK_MODEL_FILE

TARGET = Path(__file__).parents[1] / "modeling_ener" / STOCK_MODEL_FILE.name


def main(data: Path) -> None:
    records = with_corrupted(read_corpus(data / "conll2003" / "dev.conll"))
    found = find_candidates(modeling_ener.load(STOCK), records)
    calibration = fit_calibration(
        records, found, "CoNLL-2003 dev (English news) and a corrupted copy of it", len(records) // 2
    )
    known = json.loads(TARGET.read_text(encoding="utf-8"))
    known["settings"]["calibration"] = asdict(calibration)
    TARGET.write_text(json.dumps(known, indent=2) + "\n", encoding="utf-8")
    print(calibration)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
