from functools import cache

import pytest
import tiny
import torch
from huggingface_hub import constants
from hypothesis import settings

import modeling_ener
from ener.trainers import train

READING = {"line_breaks": True, "by_sentence": False, "stride": 4}

torch.set_num_threads(1)  # tiny models only lose by more
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def graph_cache(tmp_path_factory):
    """Keeps converted graphs out of the user's own cache, in this process and in those that it starts."""
    folder = tmp_path_factory.mktemp("assets")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "HF_ASSETS_CACHE", str(folder))
        patch.setenv("HF_ASSETS_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """Makes the folder of a tiny encoder, once for each set of arguments."""
    return cache(lambda *args, **options: tiny.save_backbone(tmp_path_factory.mktemp("backbone"), *args, **options))


@pytest.fixture(scope="session")
def backbone_for(backbone):
    return lambda architecture, **options: backbone("bart" if architecture == "pointer" else "bert", **options)


@pytest.fixture(scope="session")
def trained(backbone, backbone_for, tmp_path_factory):
    """Makes the folder of a model that has learnt the tiny corpus, once for each kind."""

    @cache
    def make(kind):
        folder = tmp_path_factory.mktemp(kind)
        options = {
            "ensemble": {"architecture": "span", "folds": 2, "num_train_epochs": 10},
            "dictionary": {"architecture": "dictionary", "dictionary": {"Oslo": "LOC", "Ann": ["PER", "LOC"]}},
            "like the default": {"architecture": "dictionary", "backbone": backbone("roberta"), "settings": READING},
        }.get(kind, {"architecture": kind})
        recipe = {"num_train_epochs": 5, "learning_rate": 6e-3, "augment": 0, "bf16": False, "save_strategy": "no"}
        train(tiny.corpus(400), folder, dev=tiny.corpus(20, 1), **{"backbone": backbone_for(kind)} | recipe | options)
        return folder

    return make


@pytest.fixture(scope="session", params=[*modeling_ener.ARCHITECTURES, "ensemble"])
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def ner(trained, kind):
    """The pipeline of each kind of model in turn."""
    return modeling_ener.load(trained(kind))


@pytest.fixture
def data(tmp_path):
    return tiny.write_jsonl(tmp_path / "train.jsonl", tiny.corpus(40))
