import os
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from telescope.models.batch import TokenBatch
from telescope.models.batch_model import awaited
from telescope.models.causal import gpu_options
from telescope.models.causal.attention import as_rectangle, text_by_text, variable_length
from telescope.models.loaded import LoadedModels
from telescope.models.runtime import Runtime
from telescope.profiles.profile import Profile
from tests.support.tiny_models import sample_texts


def pair_of(profile, device="cpu", options=()):
    spec = Profile.load(profile).spec
    return LoadedModels(spec, device, "auto", options).pair(spec.scorers[0].pairs[0])


def test_the_attention_of_a_gpu_equals_that_of_a_cpu(tiny_profile):
    pair = pair_of(tiny_profile)
    batch = [pair.tokenise(text) for text in sample_texts()[:4]]
    found = awaited(replace(pair, attend=as_rectangle).run(batch))
    np.testing.assert_allclose(np.hstack(found), np.hstack(awaited(pair.run(batch))), atol=1e-3)


def test_attention_never_takes_the_kernel_that_plans_for_each_shape(tiny_profile):
    allowed = set()

    def attend(*parts):
        allowed.add(torch.backends.cuda.cudnn_sdp_enabled())
        return text_by_text(*parts)

    replace(pair_of(tiny_profile), attend=attend).run([(1, 2, 3)])
    assert allowed == {False}
    assert torch.backends.cuda.cudnn_sdp_enabled()  # a host's own models are left alone


def test_variable_length_attention_is_called_as_torch_expects():
    batch = TokenBatch.of([(1, 2, 3), (4, 5)], torch.device("meta"))
    query, key = (
        torch.empty(5, heads, 64, dtype=torch.bfloat16, device="meta") for heads in (4, 2)
    )
    assert variable_length(query, key, key, batch).shape == query.shape


@pytest.mark.slow
def test_the_triton_reduction_equals_the_plain_one_in_the_interpreter():
    pytest.importorskip("triton")
    check = """
import torch
from telescope.models.causal.reduction import tile_sums
from telescope.models.causal.triton_reduction import fused_tile_sums
torch.manual_seed(0)
for width, shift, dtype in [(3, 0, torch.float), (2500, -90, torch.float), (1024, 60, torch.half)]:
    observer, performer = (torch.randn(2, 5, width + 7) * 6 + shift).to(dtype)[..., :width]
    expected = tile_sums(observer, performer)
    torch.testing.assert_close(fused_tile_sums(observer, performer), expected, rtol=1e-4, atol=1e-4)
"""
    env = os.environ | {"TRITON_INTERPRET": "1"}
    finished = subprocess.run(
        [sys.executable, "-c", check], env=env, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr


def test_an_option_that_cannot_run_steps_down_with_a_warning(tiny_profile, caplog):
    assert pair_of(tiny_profile, options=["varlen"]).attend is text_by_text
    assert "varlen is off: it does not run here" in caplog.text


@pytest.mark.parametrize("factor", [-1.0, float("nan")])
def test_an_option_that_is_wrong_steps_down_with_a_warning(
    tiny_profile, caplog, monkeypatch, factor
):
    monkeypatch.setattr(
        gpu_options, "variable_length", lambda *parts: factor * text_by_text(*parts)
    )
    assert pair_of(tiny_profile, options=["varlen"]).attend is text_by_text
    assert "varlen is off: it is wrong" in caplog.text


def test_an_option_that_agrees_is_kept(tiny_profile, monkeypatch):
    monkeypatch.setattr(gpu_options, "variable_length", as_rectangle)
    assert pair_of(tiny_profile, options=["varlen"]).attend is as_rectangle


@pytest.mark.parametrize(
    ("named", "device", "dtype", "chosen"),
    [
        ([], "cuda", torch.bfloat16, ["varlen", "triton"]),
        ([], "cuda", torch.float32, ["triton"]),
        ([], "cpu", torch.bfloat16, []),
        (["none"], "cuda", torch.bfloat16, []),
        (["varlen"], "cuda", torch.bfloat16, ["varlen"]),
    ],
)
def test_a_card_gets_every_option_unless_some_are_named(named, device, dtype, chosen):
    gpu_options.check_names(named)
    assert gpu_options.chosen_options(named, Runtime(torch.device(device), dtype)) == chosen


@pytest.mark.gpu
def test_every_option_passes_its_check_on_a_card(caplog):
    assert pair_of("default", "cuda", list(gpu_options.OPTIONS)).attend is variable_length
    assert "is off" not in caplog.text


@pytest.mark.slow
def test_the_gpu_benchmark_runs_in_miniature():
    options = ["--posts=4", "--device=cpu", "--miniature"]
    printed = subprocess.check_output([sys.executable, "-m", "benchmarks.gpu", *options], text=True)
    for path in ("packed pair, no option", "general pair, no option", "encoder, int8"):
        assert re.search(rf"{path}: [\d,]+ tokens/s", printed)
