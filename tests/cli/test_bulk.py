"""Long runs: whole outputs, resuming, and several processes."""

import json
import sys

import pytest
import tiny
from filelock import FileLock
from processes import ENER, two_processes

from ener.cli.formats import WRITERS
from ener.cli.main import main


@pytest.fixture
def source(tmp_path):
    rows = ({"id": index, "text": record.text} for index, record in enumerate(tiny.corpus(25)))
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / "in.jsonl"


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out [1].jsonl"


@pytest.fixture
def command(trained, source, output):
    return ["predict", "--model", str(trained("tagger")), "--input", str(source), "--output", str(output)]


@pytest.fixture
def unfinished(command, output, monkeypatch):
    """What a run leaves when it is stopped after ten records."""
    write = WRITERS["jsonl"]

    def stopping(pairs, out):
        write((pair for pair, _ in zip(pairs, range(10), strict=False)), out)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setitem(WRITERS, "jsonl", stopping)
        assert main(command) == 130
    assert not output.exists()
    (partial,) = output.parent.glob("*.partial")
    return partial


def assert_whole(output):
    rows = [json.loads(line) for line in output.read_text().splitlines()]
    assert [row["id"] for row in rows] == list(range(25))
    for row, record in zip(rows, tiny.corpus(25), strict=True):
        assert (
            tiny.spans(row["entities"])
            == [tuple(span) for span in record.entities][: 1 if "Bank" in record.text else 2]
        )
    assert {path.name for path in output.parent.iterdir()} == {"in.jsonl", output.name}


@pytest.mark.parametrize("cut", [0, 1, 30, 10**6])
def test_a_run_that_was_cut_anywhere_goes_on(command, unfinished, output, cut, capsys):
    unfinished.write_bytes(unfinished.read_bytes()[: -cut or None])
    kept = unfinished.read_bytes().count(b"\n")
    assert main([*command, "--resume"]) == 0
    assert_whole(output)
    assert f"Texts: {25 - kept}." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "give --resume"),
        (["--resume", "--min-score", "0.5"], "other settings"),
        (["--resume", "--fast"], "other settings"),
    ],
)
def test_unfinished_work_is_neither_lost_nor_mixed(command, unfinished, flags, cause, capsys):
    before = unfinished.read_bytes()
    assert main([*command, *flags]) == 1
    assert cause in capsys.readouterr().err
    assert unfinished.read_bytes() == before


def test_another_input_cannot_resume_it(command, unfinished, source, capsys):
    source.write_text(source.read_text().replace('"id": 4,', '"id": 40,'))
    assert main([*command, "--resume"]) == 1
    assert ":5: this was written for another input" in capsys.readouterr().err


def test_only_overwrite_replaces_anything(command, unfinished, output):
    output.write_text("mine")
    assert main([*command, "--resume"]) == 1
    assert output.read_text() == "mine"
    assert main([*command, "--overwrite", "--min-score", "0.01"]) == 0
    assert_whole(output)


def test_two_runs_cannot_write_one_file(command, output, capsys):
    with FileLock(f"{output}.lock"):
        assert main(command) == 1
    assert "another process" in capsys.readouterr().err


def test_two_processes_finish_one_file_in_order(command, unfinished, output):
    done = two_processes(*ENER, *command, "--resume")
    assert_whole(output)
    assert done.stderr.count("Texts: 15.") == 1


def test_processes_with_inputs_of_their_own_each_do_theirs(trained, tmp_path):
    for rank, text in enumerate(("Ann left Oslo .", "We saw Lima and so on")):
        (tmp_path / f"{rank}.txt").write_text(text)
    line = '"$0" -m ener.cli predict --model "$1" --input "$2/$RANK.txt" > "$2/$RANK.out"'
    two_processes("--no-python", "sh", "-c", line, sys.executable, trained("tagger"), tmp_path)
    assert [(tmp_path / f"{rank}.out").read_text().split()[-1] for rank in (0, 1)] == ["Oslo", "Lima"]


def test_a_run_that_fails_at_once_leaves_nothing_in_the_way(command, source, output):
    whole = source.read_text()
    source.write_text('{"body": 1}\n')
    assert main(command) == 1
    source.write_text(whole)
    assert main(command) == 0
    assert_whole(output)
