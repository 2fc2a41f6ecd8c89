"""The pipeline in `datasets` and Ray Data, with two workers."""

import json

import pyarrow as pa
import pytest
from processes import network_of_its_own, python

from ener.eval import add_entities

# The first batches have no entities, and the parent has used its threads before it forks.
SETUP = """
import json, sys, torch, modeling_ener
from ener.eval import add_entities
texts, folder, fast = ["so the river rose"] * 8 + ["Ann left Oslo ."] * 4, sys.argv[1], sys.argv[2] == "True"
"""
DATASETS = """
from datasets import Dataset
ner = modeling_ener.load(folder, fast=fast)
ner(texts), torch.ones(10**6).sum()

def find(table):
    torch.ones(10**6).sum()
    return add_entities(table, ner)

data = Dataset.from_dict({"text": texts}).with_format("arrow")
rows = data.map(find, batched=True, batch_size=2, num_proc=2).to_list()
"""
RAY = """
import ray

class Finder:
    def __init__(self):
        self.ner = modeling_ener.load(folder, fast=fast)

    def __call__(self, table):
        return add_entities(table, self.ner)

ray.init(address="local", num_cpus=3, include_dashboard=False, _node_ip_address="127.0.0.1", object_store_memory=10**8)
data = ray.data.from_items([{"text": text} for text in texts], override_num_blocks=6)
rows = data.map_batches(Finder, batch_format="pyarrow", compute=ray.data.ActorPoolStrategy(size=2)).take_all()
rows.sort(key=lambda row: row["text"], reverse=True)
"""
REPORT = 'print(json.dumps([[entity["word"] for entity in row["entities"]] for row in rows]))'


def assert_finds_the_names(engine, folder, fast, **options):
    done = python("-c", SETUP + engine + REPORT, folder, fast, OMP_NUM_THREADS="2", **options)
    (line,) = (line for line in done.stdout.splitlines() if line.startswith("[["))
    assert json.loads(line) == [[]] * 8 + [["Ann", "Oslo"]] * 4


@pytest.mark.parametrize("fast", [False, True])
def test_datasets_map(trained, fast):
    assert_finds_the_names(DATASETS, trained("dictionary"), fast)


def test_ray_data(trained):
    if not (prefix := network_of_its_own()):
        pytest.skip("Ray asks the network which cloud it is on, so it runs only where it can be cut off")
    assert_finds_the_names(RAY, trained("dictionary"), True, prefix=prefix, RAY_USAGE_STATS_ENABLED="0")


@pytest.mark.parametrize("options", [{}, {"near_misses": True, "is_split_into_words": True}])
def test_the_column_holds_every_key(ner, options):
    texts = [text.split() if options else text for text in ("Ann left Oslo .", "Zed Town of Varn")]
    assert add_entities(pa.table({"text": texts}), ner, **options)["entities"].to_pylist() == ner(texts, **options)


@pytest.mark.parametrize(("columns", "cause"), [(["body"], "no column 'text'"), (["text", "entities"], "already")])
def test_no_column_is_guessed_or_replaced(columns, cause):
    with pytest.raises(ValueError, match=cause):
        add_entities(pa.table({name: ["Ann"] for name in columns}), None)
