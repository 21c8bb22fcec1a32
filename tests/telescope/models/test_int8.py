import pytest
import torch

from telescope.models import int8
from telescope.models.runtime import Runtime

CPU = Runtime.choose("cpu", "float32")
on_x86 = pytest.mark.skipif("AVX" not in torch.backends.cpu.get_cpu_capability(), reason="not x86")


def layer_and_states(width):
    torch.manual_seed(0)
    states = torch.randn(9, width)
    states[:, 5] += 30  # as in a real model
    return torch.randn(48, width), torch.randn(48), states


@on_x86
def test_this_torch_still_has_the_private_integer_product():
    assert int8.has_integer_product()


@pytest.mark.parametrize("width", [128, 96, 30])
def test_it_is_close_to_floats_with_or_without_the_integer_product(monkeypatch, width):
    weight, bias, states = layer_and_states(width)
    fast = int8.int8_projection(weight, bias, CPU)(states)
    monkeypatch.setattr(int8, "has_integer_product", lambda: False)
    plain = int8.int8_projection(weight, bias, CPU)(states)
    exact = states @ weight.T + bias
    assert (fast - plain).norm() < (fast - exact).norm() < 0.03 * exact.norm()


def test_it_notices_when_the_integer_product_is_gone(monkeypatch):
    monkeypatch.delattr(type(torch.ops), "__getattr__")
    monkeypatch.delattr(torch.ops, "onednn", raising=False)
    assert not int8.has_integer_product.__wrapped__()


@on_x86
def test_the_order_in_which_a_kernel_adds_changes_no_bit(monkeypatch):
    weight, bias, states = layer_and_states(128)
    project = int8.int8_projection(weight, bias, CPU)
    usual, rotation = project(states), int8._hadamard(64)

    def backwards(rows):
        return (rows.view(-1, 64).flip(1) @ rotation.flip(0)).view(rows.shape)

    assert not torch.equal(backwards(states), int8._turned(states))
    monkeypatch.setattr(int8, "_turned", backwards)
    assert torch.equal(project(states), usual)
