"""Train the default model with `ener train`, and put it in the package. A run that was stopped goes on.

python benchmarks/default_recipe.py DATA WORK
"""

import sys
from pathlib import Path

from default_adapter import pack
from default_data import write_data
from exiting import ExitingBert

from ener.cli.main import main as ener
from modeling_ener import ARCHITECTURES

ENCODER = "FacebookAI/roberta-base"
REVISION = "e2da8e2f811d1448a5b465c236feacd80ffbac7b"
RANK = 32
FLAGS = f"""
    --backbone {ENCODER} --lora-rank {RANK} --augment 0.3
    --architecture dictionary --dictionary-dropout 0.85 --mention-weight 0
    --no-by-sentence --line-breaks --window 256 --stride 32
    --num_train_epochs 3 --learning_rate 4e-4 --per_device_train_batch_size 24
    --eval_strategy no --save_strategy steps --save_steps 250
"""


def main(data: Path, work: Path) -> None:
    if not (work / "model" / "config.json").exists():
        write_data(data, work)
        ARCHITECTURES["dictionary"] = ExitingBert
        files = [work / "train.jsonl", "--dev", work / "dev.jsonl", "--dictionary", work / "scraped.tsv"]
        if ener(["train", *map(str, files), "--output", str(work / "model"), "--resume", *FLAGS.split()]):
            sys.exit(1)
    pack(work / "model", ENCODER, REVISION, RANK, Path(__file__).parents[1] / "modeling_ener")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
