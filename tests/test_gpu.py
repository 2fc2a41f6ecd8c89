"""Each architecture on a GPU, in each precision. The other tests use a GPU too, where there is one."""

import pytest
import tiny
import torch

import modeling_ener
from ener.trainers import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
TEXTS = [record.text for record in tiny.corpus(20, 2)]


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [({}, 1e-3), ({"fast": True}, 0.02), ({"dtype": "float16"}, 0.02), ({"dtype": "bfloat16"}, 0.1)],
    ids=["float32", "fast", "float16", "bfloat16"],
)
def test_a_gpu_finds_what_the_cpu_finds(trained, kind, options, tolerance):
    on_gpu, on_cpu = modeling_ener.load(trained(kind), **options), modeling_ener.load(trained(kind), device="cpu")
    assert on_gpu.model.device.type == "cuda"
    assert any(on_cpu(TEXTS))
    for found, expected in zip(on_gpu(TEXTS), on_cpu(TEXTS), strict=True):
        tiny.assert_same(found, expected, tolerance)


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
@pytest.mark.parametrize("architecture", modeling_ener.ARCHITECTURES)
def test_it_learns_in_mixed_precision(backbone_for, architecture, precision, tmp_path):
    recipe = {"num_train_epochs": 5, "learning_rate": 6e-3, "augment": 0, precision: True}
    evaluation = train(
        tiny.corpus(400), tmp_path, architecture=architecture, backbone=backbone_for(architecture), **recipe
    )
    assert evaluation.to_dict()["f1"] > 0.8
