from types import SimpleNamespace

import pytest
import torch

from telescope import UserError
from telescope.models import projection
from telescope.models.loading import loading
from telescope.models.runtime import Runtime

CPU = Runtime.choose("cpu", "float32")


@pytest.mark.parametrize("onednn", [False, True])
def test_weights_too_large_for_memory_are_said_not_to_fit(monkeypatch, onednn):
    monkeypatch.setattr(projection, "suits_onednn", lambda runtime: onednn)
    huge = torch.zeros(1, 1).expand(2**29, 2**29)  # past any address space
    with pytest.raises(UserError, match="does not fit in memory"), loading("huge"):
        projection.stacked([huge], CPU)


@pytest.fixture
def wide_vectors(monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    projection.onednn.cache_clear()
    yield
    projection.onednn.cache_clear()


def assert_projects():
    states, weight, bias = torch.randn(5, 8), torch.randn(3, 8), torch.randn(3)
    found = projection.Projection(weight, bias, CPU)(states)
    torch.testing.assert_close(found, states @ weight.T + bias)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN here")
def test_torch_still_has_the_private_onednn_operators(wide_vectors):
    assert projection.suits_onednn(CPU)
    assert_projects()


@pytest.mark.parametrize(
    "operators",
    [
        SimpleNamespace(),
        SimpleNamespace(
            _reorder_linear_weight=lambda weight, rows: weight,
            _linear_pointwise=lambda states, weight, *_: -states @ weight.T,
        ),
    ],
    ids=["missing", "wrong"],
)
def test_without_those_operators_the_usual_product_runs(wide_vectors, monkeypatch, operators):
    monkeypatch.setattr(torch.ops, "mkldnn", operators)
    assert not projection.suits_onednn(CPU)
    assert_projects()
