import pytest
import torch

from modeling_ener.kernels import _OneDnnLinear


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
@pytest.mark.parametrize("bias", [True, False])
def test_onednn_gives_the_same_products(bias):
    torch.manual_seed(0)
    layer, strided = torch.nn.Linear(256, 300, bias), torch.randn(5, 3, 512).transpose(0, 1)[..., ::2]
    with torch.no_grad():
        expected = layer(strided)
        with _OneDnnLinear(max_rows=15):
            torch.testing.assert_close(layer(strided), expected)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
@pytest.mark.parametrize(("rows", "by_onednn"), [(4, True), (5, False)])
def test_onednn_takes_only_so_many_rows(rows, by_onednn):
    with torch.no_grad(), torch.profiler.profile() as calls, _OneDnnLinear(max_rows=4):
        torch.nn.Linear(256, 300)(torch.zeros(1, rows, 256))
    assert any("_linear_pointwise" in call.name for call in calls.events()) == by_onednn
