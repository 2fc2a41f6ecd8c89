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
        with _OneDnnLinear():
            torch.testing.assert_close(layer(strided), expected)
