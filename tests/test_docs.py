"""Each page's examples, from top to bottom in an empty folder, with tiny models in place of the Hub's."""

import io
import re
import shlex
from contextlib import redirect_stdout
from pathlib import Path

import pytest
import tiny
from datasets import Dataset, DatasetDict

import modeling_ener
from ener.cli.main import main
from ener.corpora import write_conll
from ener.trainers.recipe import DEFAULT_BACKBONES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```|^\|[^|]*\| `(ener [^`]*)`", re.DOTALL | re.MULTILINE)
LAUNCHER = re.compile(r"^(\./run ener|(torchrun|accelerate) .* -m ener\.cli)")  # several processes have their own tests


def write_labelled(name, size, rename=None):
    records = [tiny.Record(f"{r.text} {index}", r.entities) for index, r in enumerate(tiny.corpus(size))]
    labels = {"ORG": rename or "ORG"}
    found = [[{"start": a, "end": b, "entity_group": labels.get(t, t)} for a, b, t in r.entities] for r in records]
    with Path(name).open("w") as out:
        write_conll(zip(records, found, strict=True), out)


@pytest.fixture
def stand_ins(trained, backbone, tmp_path, monkeypatch):
    """The files that the pages speak of, and for each name on the Hub, what takes its place."""
    default = trained("like the default")
    monkeypatch.chdir(tmp_path)
    for name, size in {"train.conll": 100, "test.conll": 20, "sample.conll": 900}.items():
        write_labelled(name, size)
    write_labelled("tweets.conll", 200, "OTHER")
    for name in ("notes.txt", "pool.txt"):
        Path(name).write_text("Ann left Oslo .\n\nWe saw Lima and so on\n")
    for name in ("records.jsonl", "done.jsonl"):
        tiny.write_jsonl(Path(name), tiny.corpus(3))
    for name in ("names.csv", "public.csv"):
        Path(name).write_text("name,type\nVrolkzen,LOC\n")
    rows = Dataset.from_dict({"tokens": [["Ann", "left"]] * 4, "ner_tags": [["B-PER", "O"]] * 4})
    DatasetDict(train=rows, validation=rows).save_to_disk("dataset")
    monkeypatch.setattr("modeling_ener.loading.load_default", lambda: modeling_ener.load(default).model)
    monkeypatch.setattr("ener.cli.push.push", lambda model, *_, **__: modeling_ener.load(model))
    monkeypatch.setattr("datasets.load_dataset", DatasetDict.load_from_disk)
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.setattr("ener.trainers.recipe._MAX_EPOCHS", 3)
    for architecture in ("tagger", "dictionary"):
        monkeypatch.setitem(DEFAULT_BACKBONES, architecture, backbone())
    return {
        "sentence-transformers/all-MiniLM-L6-v2": backbone(),
        "FacebookAI/roberta-base": backbone(),
        "dslim/distilbert-NER": backbone(labels=("O", "B-LOC")),
        "owner/dataset:config": "dataset",
        "owner/dataset": "dataset",
        "MISC": "ORG",
    }


def run_command(line, monkeypatch):
    if piped := re.match(r"cat (\S+) \| (.*)", line):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path(piped[1]).read_bytes())))
        line = piped[2]
    command, _, target = LAUNCHER.sub("ener", line).partition(" > ")
    program, *arguments = shlex.split(command)
    assert program == "ener"
    with redirect_stdout(io.StringIO()) as out:
        assert main(arguments) == 0, line
    if target:
        Path(target).write_text(out.getvalue(), encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_examples_run(page, stand_ins, monkeypatch):
    text, names = page.read_text(encoding="utf-8"), {}
    for name, stand_in in stand_ins.items():
        text = text.replace(name, str(stand_in))
    for language, code, in_table in EXAMPLE.findall(text):
        if language != "python":
            for line in (code or in_table).splitlines():
                if line != "./run pytest":
                    run_command(line, monkeypatch)
        elif "import ray" in code:  # it runs in tests/eval/test_arrow.py, cut off from the network
            compile(code, page.name, "exec")
        else:
            exec(code, names)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "model_cards" / "default.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_no_two_examples_write_the_same_file():
    examples = (code + in_table for page in PAGES for _, code, in_table in EXAMPLE.findall(page.read_text("utf-8")))
    outputs = re.findall(r"(?:--output|--report| >) (\S+)", "\n".join(examples))
    assert [name for name in outputs if outputs.count(name) > 1] == []
