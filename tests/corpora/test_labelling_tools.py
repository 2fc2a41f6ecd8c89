import io
import json

from ener.corpora import Record, read_corpus, write_doccano, write_jsonl, write_label_studio

TEXT = "😀 Ann left Oslo"
RECORD = Record(TEXT, fields={"id": 7, "text": TEXT, "entities": [{"start": 0, "end": 1, "label": "OLD"}]})
ANN = {"start": 2, "end": 5, "word": "Ann", "entity_group": "PER", "score": 0.5}


def written(writer, pairs):
    writer(pairs, out := io.StringIO())
    return out.getvalue()


def test_doccano_tasks_come_back_with_their_corrections():
    task = json.loads(written(write_doccano, [(RECORD, [ANN])]))
    assert task == {"id": 7, "text": TEXT, "label": [[2, 5, "PER"]]}
    task["label"].append([11, 15, "LOC"])
    assert read_corpus([task])[0].entities == ((2, 5, "PER"), (11, 15, "LOC"))


def test_label_studio_tasks_come_back_as_annotations():
    first, second = json.loads(written(write_label_studio, [(RECORD, [ANN]), (Record("so"), [])]))
    assert first["data"] == {"id": 7, "text": TEXT}
    (region,) = first["predictions"][0]["result"]
    assert (region["from_name"], region["to_name"], region["type"]) == ("label", "text", "labels")
    export = [{"data": task["data"], "annotations": task["predictions"]} for task in (first, second)]
    assert [record.entities for record in read_corpus(export)] == [((2, 5, "PER"),), ()]
    assert json.loads(written(write_label_studio, [])) == []


def test_near_misses_are_not_read_back_as_labels():
    entities = [ANN | {"near_miss": False}, ANN | {"entity_group": "LOC", "near_miss": True}]
    assert read_corpus([json.loads(written(write_jsonl, [(RECORD, entities)]))])[0].entities == ((2, 5, "PER"),)
