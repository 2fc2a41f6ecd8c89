import io
import json
import os
import shlex
from dataclasses import replace

import pytest
import tiny
from processes import ENER, python, two_processes

import modeling_ener
from ener.cli.formats import WRITERS
from ener.cli.main import main
from ener.cli.parser import build_parser
from ener.corpora import read_corpus
from ener.trainers.doubts import METHODS
from modeling_ener.loss import LOSSES
from modeling_ener.modeling_dictionary import FUSIONS


@pytest.fixture
def ener(capsys, monkeypatch, tmp_path, trained, backbone):
    """Runs a command in a scratch folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(command, stdin="", fails=False):
        names = {"tagger": trained("tagger"), "fused": trained("dictionary"), "bert": backbone()}
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        capsys.readouterr()
        try:
            code = main(shlex.split(command.format(**names)))
        except SystemExit as exit:
            code = exit.code
        out, err = capsys.readouterr()
        assert bool(code) == fails, err
        return err if fails else out

    return run


def test_help_does_not_import_torch():
    imported = python("-X", "importtime", *ENER, "train", "--help").stderr
    assert "argparse" in imported
    assert "torch" not in imported


def test_the_parser_offers_what_the_library_has():
    commands = build_parser()._subparsers._group_actions[0].choices
    choices = {a.dest: list(a.choices or ()) for name in ("train", "select") for a in commands[name]._actions}
    assert (choices["format"], choices["method"]) == (list(WRITERS), [*METHODS, "random"])
    assert choices["architecture"] == list(modeling_ener.ARCHITECTURES)
    assert (choices["loss"], choices["fusion"]) == (list(LOSSES), list(FUSIONS))


def test_predict_prints_a_table(ener):
    header, *rows = (line.split() for line in ener("predict 'Ann left Oslo .' so --model {tagger}").splitlines())
    assert header == ["text", "start", "end", "type", "score", "uncertainty", "word"]
    assert [(row[:4], row[-1]) for row in rows] == [(["1", "0", "3", "PER"], "Ann"), (["1", "9", "13", "LOC"], "Oslo")]


def test_predict_keeps_fields_and_order_and_gives_the_pipelines_entities(ener, trained):
    records = [{"id": 7, "text": "Ann left Oslo ."}, {"text": ""}, {"tokens": ["We", "saw", "Lima"], "entities": []}]
    out = ener("predict --model {tagger} --format jsonl", stdin="\n".join(map(json.dumps, records)))
    expected = modeling_ener.load(trained("tagger"))(records)
    assert list(map(json.loads, out.splitlines())) == [
        r | {"entities": e} for r, e in zip(records, expected, strict=True)
    ]


@pytest.mark.parametrize("format", ["jsonl", "conll"])
def test_what_predict_writes_train_reads(ener, tmp_path, format):
    (tmp_path / "in.txt").write_text("Ann left Oslo .\r\nWe saw Lima and so on\r\n", encoding="utf-8-sig")
    (tmp_path / "out").write_text(ener(f"predict --input in.txt --model {{tagger}} --format {format}"))
    expected = [((0, 3, "PER"), (9, 13, "LOC")), ((7, 11, "LOC"),)]
    assert [record.entities for record in read_corpus(tmp_path / "out")] == expected


def test_predict_takes_a_dictionary(ener, tmp_path):
    (tmp_path / "names.csv").write_text("name,type\nTova,PER\n")
    out = ener("predict 'Tova left Lima .' --model {fused} --dictionary names.csv --format jsonl")
    assert json.loads(out)["entities"][0]["matches"] == [{"name": "Tova", "label": "PER", "own": True}]


def test_train_export_and_evaluate(ener, data, tmp_path):
    flags = "--architecture span --max-width 5 --kl-weight 0 --max_steps 60 --learning_rate 0.01 --save_strategy no"
    assert "F1" in ener(f"train {data} --output model --backbone {{bert}} {flags}")
    config = json.loads((tmp_path / "model" / "config.json").read_text())
    assert config["max_width"] == 5
    assert {"kl_weight": 0, "steps": 60, "learning_rate": 0.01}.items() <= config["training_run"]["settings"].items()
    ener("export --model model --output copy")
    figures = json.loads(ener(f"evaluate {data} --model copy --shifted {data} --json --report report.html"))
    assert figures["f1"] > 0.8
    assert "unc_auc" in figures["shifted"][str(data)]
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "exists" in ener(f"evaluate {data} --model copy --report report.html", fails=True)


def test_calibrate_and_then_predict_with_a_guarantee(ener, tmp_path):
    records = [replace(record, text=f"{record.text} {number}") for number, record in enumerate(tiny.corpus(100))]
    tiny.write_jsonl(tmp_path / "mine.jsonl", records)
    assert "--coverage" in ener("calibrate mine.jsonl --model {tagger} --output mine")
    assert "Oslo" in ener("predict 'Ann left Oslo . 7' --model mine --coverage 0.9")
    assert "the best that it can" in ener("predict x --model mine --precision 0.999", fails=True)


def test_predict_tells_the_quality_beside_its_results(trained, capsys):
    assert main(["predict", "Ann left Oslo .", "--model", str(trained("tagger")), "--format", "html"]) == 0
    out, err = capsys.readouterr()
    assert (out.count("<mark "), out.strip()[-7:]) == (2, "</html>")
    assert "Entities: 2. Expected precision" in err


def test_select_and_audit(ener, tmp_path):
    (tmp_path / "done.conll").write_text("Ann B-LOC\nleft O\nOslo B-LOC\n. O\n\nAsk O\nTova B-PER\n, O\nthen O\ngo O\n")
    out = ener(
        "select - --count 5 --labelled done.conll --model {tagger} --format doccano", "Ann left Oslo .\nWe saw Lima"
    )
    assert json.loads(out) == {"text": "We saw Lima", "label": [[7, 11, "LOC"]]}
    assert "done.conll:1  wrong type: Ann (LOC) -> Ann (PER)" in ener("audit done.conll --model {tagger}")
    assert json.loads(ener("audit done.conll --model {tagger} --format jsonl --count 1"))["suggested"]["word"] == "Ann"


def test_train_under_torchrun(data, backbone, tmp_path):
    flags = ["--output", tmp_path / "model", "--backbone", backbone(), "--max_steps", 4, "--bf16"]
    done = two_processes(*ENER, "train", data, *flags, "--gradient_accumulation_steps", 2)
    assert done.stderr.count("Saved the model") == 1
    assert modeling_ener.load(tmp_path / "model").model.config.training_run["settings"]["batch_size"] == 8 * 2 * 2


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict --input missing.txt", "missing.txt: no such file"),
        ("predict --input bad.jsonl --model {tagger}", "bad.jsonl:2"),
        ("predict x --model ./missing", "no such model folder"),
        ("predict x --model {tagger} --device gpu", "device"),
        ("predict x --model {tagger} --dictionary names.tsv", "dictionary"),
        ("predict x --model {fused} --dictionary names.tsv", "names.tsv:1: the model has no type 'FILM'"),
        ("predict x --colour", "--colour"),
        ("predict x --model {tagger} --precision 0.9", "ener calibrate"),
        ("predict x --recall 0.9 --format conll", "cannot hold near misses"),
        ("calibrate train.jsonl --model {tagger} --output new --rename FILM=LOC", "cannot rename FILM"),
        ("calibrate train.jsonl --model {tagger} --output new --confidence 90", "confidence"),
        ("select train.jsonl --model {tagger} --count 0", "at least 1"),
        ("export --model {tagger} --output {tagger}", "already holds"),
        ("train bad.jsonl --output new", "bad.jsonl:2"),
        ("train train.jsonl --output {tagger}", "already holds"),
        ("train train.jsonl --output new --epochs 3", "--epochs"),
        ("train train.jsonl --output new --backbone {bert} --max-width 3", "max_width"),
        ("train train.jsonl --output new --backbone {bert} --dictionary names.tsv", "cannot use a dictionary"),
        ("train train.jsonl --output new --backbone {bert} --folds 1", "folds"),
    ],
)
def test_a_mistake_gets_one_line(ener, data, tmp_path, command, message):
    tiny.write_jsonl(tmp_path / "bad.jsonl", tiny.corpus(1)).open("a").write("{oops\n")
    (tmp_path / "names.tsv").write_text("Up\tFILM\n")
    (line,) = ener(command, fails=True).splitlines()
    assert message in line
    assert not (tmp_path / "new").exists()


def test_the_name_of_the_output_decides_its_format(ener, tmp_path):
    ener("predict Ann --model {tagger} --output page.HTML")
    assert "<html" in (tmp_path / "page.HTML").read_text()
    assert "--format" in ener("predict Ann --model {tagger} --output table.csv", fails=True)
    assert not (tmp_path / "table.csv").exists()


def test_a_file_is_not_taken_for_a_text(ener, tmp_path):
    for name in ("notes.txt", "Oslo"):
        (tmp_path / name).write_text("Ann left")
    assert "--input" in ener("predict notes.txt --model {tagger}", fails=True)
    assert ener("predict Oslo '" + "Ann left . " * 100 + "' --model {tagger} --format jsonl").count("\n") == 2


def test_a_tracker_that_is_not_installed_is_named(ener, data):
    assert "--report_to clearml" in ener(f"train {data} --output new --report_to clearml", fails=True)


def test_whoever_can_read_a_saved_config_can_read_the_weights(ener, tmp_path):
    before = os.umask(0o022)
    ener("export --model {tagger} --output copy")
    os.umask(before)
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "copy").iterdir()} == {0o644}


def test_the_version(ener):
    assert ener("--version").startswith("ener 0.")
