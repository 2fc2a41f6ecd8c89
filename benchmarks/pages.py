"""Write the results page and the default model's card from the files in `results/`.

python benchmarks/pages.py
"""

from pathlib import Path

import published
from figures import Figures, verdict
from jinja2 import Environment, FileSystemLoader, StrictUndefined

ROOT = Path(__file__).parents[1]
PAGES = {"results.md.jinja": ROOT / "docs" / "results.md", "default.md.jinja": ROOT / "model_cards" / "default.md"}
BENCHMARKS = """
    cases decisions default_model dictionary e_ner early_exit selection speed speed_avx2 stock_weights
    trained_models training_speed
"""


def rendered(template: str) -> str:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.globals |= {name: Figures(name) for name in BENCHMARKS.split()}
    environment.globals |= {"published": published, "verdict": verdict}
    return environment.get_template(template).render()


if __name__ == "__main__":
    for name, page in PAGES.items():
        page.write_text(rendered(name), encoding="utf-8")
