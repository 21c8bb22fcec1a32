import gc
import weakref

import pytest
import torch

from telescope import UserError
from telescope.models.runtime import Runtime, out_of_memory_as_memory_error


def test_a_failed_batch_is_freed_before_its_halves_are_tried(monkeypatch):
    tensors, alive_at_emptying = [], []
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: alive_at_emptying.append(tensors[0]()))

    @out_of_memory_as_memory_error()
    def run():
        states = torch.zeros(4)
        tensors.append(weakref.ref(states))
        return states, torch.empty(2**60)

    gc.disable()
    try:
        with pytest.raises(MemoryError) as _kept:
            run()
    finally:
        gc.enable()
    assert alive_at_emptying == [None]


@pytest.mark.parametrize(
    ("words", "raised"),
    [
        ("CUDA error: out of memory\nCUDA kernel errors might be reported later", MemoryError),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", MemoryError),
        ("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED", MemoryError),
        ("could not create a primitive", MemoryError),
        ("could not create a memory object", MemoryError),
        ("std::bad_alloc", MemoryError),
        ("could not create a primitive descriptor for the matmul primitive", RuntimeError),
        ("CUDA error: an illegal memory access was encountered", RuntimeError),
    ],
)
def test_a_full_device_is_told_from_a_broken_one(words, raised):
    with pytest.raises(raised), out_of_memory_as_memory_error():
        raise RuntimeError(words)


@pytest.fixture
def old_driver(monkeypatch):
    def init():
        raise RuntimeError(
            "The NVIDIA driver on your system is too old (found version 12040). Please update it."
        )

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "init", init)


def test_auto_says_why_it_passes_over_a_card(old_driver, caplog):
    assert Runtime.choose("auto", "auto").device.type == "cpu"
    assert "too old (found version 12040). This torch is built for CUDA" in caplog.text


def test_a_named_card_that_cannot_be_used_gives_the_cause(old_driver):
    with pytest.raises(UserError, match="driver on your system is too old"):
        Runtime.choose("cuda:99", "auto")


def test_auto_is_silent_on_a_machine_with_no_card(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert Runtime.choose("auto", "auto").device.type == "cpu"
    assert caplog.text == ""


@pytest.mark.parametrize(
    ("built_for", "usable"),
    [
        ("sm_75 sm_80 sm_86 sm_90 sm_100 sm_120", [2, 3, 4, 5]),
        ("sm_50 sm_60 sm_70 sm_75 sm_80 sm_90a", [0, 1, 2, 3, 4]),
        ("sm_86 compute_86", [3, 4, 5]),
        ("sm_100a", []),
        ("gfx90a gfx942", [0, 1, 2, 3, 4, 5]),
    ],
)
def test_auto_takes_only_the_cards_that_torch_has_kernels_for(
    monkeypatch, caplog, built_for, usable
):
    cards = [(6, 0), (7, 0), (7, 5), (8, 9), (9, 0), (12, 0)]  # P100, V100, T4, L4, H100, RTX 5090
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(cards))
    monkeypatch.setattr(torch.cuda, "get_device_capability", cards.__getitem__)
    monkeypatch.setattr(torch.cuda, "get_arch_list", built_for.split)
    monkeypatch.setattr(Runtime, "_on", lambda device, _dtype: device)
    assert Runtime.each("auto", "auto") == ([f"cuda:{index}" for index in usable] or ["cpu"])
    assert caplog.text.count("has no kernels") == len(cards) - len(usable)
