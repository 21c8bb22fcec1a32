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


@pytest.mark.parametrize(("dtype", "zero"), [(torch.int8, 0), (torch.uint8, 128)])
def test_rounding_by_addition_gives_the_nearest_level_and_the_even_one_at_a_tie(dtype, zero):
    rows = torch.cat([torch.arange(-254, 255)[None] / 2, torch.randn(50, 509), torch.zeros(1, 509)])
    levels, unit = int8._as_bytes(rows.clone(), 127, dtype)
    assert torch.equal(levels.float() - zero, (rows / unit).round())


@on_x86
def test_batches_of_any_size_need_few_kernels_and_give_each_token_the_same_result(monkeypatch):
    rows, product = set(), int8._integer_product

    def noting(*weights):
        multiply = product(*weights)
        return lambda levels: rows.add(len(levels)) or multiply(levels)

    assert int8.has_integer_product()
    monkeypatch.setattr(int8, "_integer_product", noting)
    project, states = int8.int8_projection(torch.randn(8, 16), None, CPU), torch.randn(1024, 16)
    whole = project(states)
    for count in range(1, 1024, 7):
        assert torch.equal(project(states[:count]), whole[:count])
    assert len(rows) == 16
