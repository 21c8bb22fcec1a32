"""Times the GPU path beside the plain baseline: python -m benchmarks.gpu

The weights are random, in the shape of FLOR-1.3B, so nothing is downloaded.
"""

import random
import time

import torch
import typer
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from tokenizers.pre_tokenizers import Whitespace
from transformers import AutoModelForCausalLM, BloomConfig

from telescope.models.causal.any_causal import AnyCausal
from telescope.models.causal.attention import as_rectangle
from telescope.models.causal.gpu_options import with_options
from telescope.models.causal.pair import Pair
from telescope.models.runtime import Runtime
from telescope.models.warm_up import learn_token_budget
from telescope.monitor import Monitor
from telescope.scoring.runner import BatchRunner, RecentResults
from telescope.settings import BatchLimits
from tests.support import baseline

VOCABULARY, MAX_TOKENS = 50_257, 512


def main(posts: int = 4000, device: str = "cuda", layers: int = 24, width: int = 2048) -> None:
    runtime = Runtime.choose(device, "auto")
    config = BloomConfig(vocab_size=VOCABULARY, hidden_size=width, n_layer=layers, n_head=16)
    torch.manual_seed(0)
    with runtime.device:
        models = [
            AutoModelForCausalLM.from_config(config, dtype=runtime.dtype).eval() for _ in range(2)
        ]
    tokenizer = Tokenizer(WordLevel({str(at): at for at in range(VOCABULARY)}, unk_token="0"))
    tokenizer.pre_tokenizer = Whitespace()
    chance = random.Random(0)
    lengths = [min(MAX_TOKENS, 16 + int(chance.lognormvariate(3.8, 0.8))) for _ in range(posts)]
    texts = [" ".join(map(str, chance.choices(range(VOCABULARY), k=k))) for k in lengths]

    observer, performer = (AnyCausal(model, [], runtime) for model in models)
    pair = Pair(
        "random", tokenizer, (observer, performer), [None, None], MAX_TOKENS, runtime, as_rectangle
    )
    sequences = [pair.tokenise(text) for text in texts]
    size = baseline.best_batch_size(models, sequences[:512])
    plain, _ = baseline.timed(models, sequences, size)
    name = torch.cuda.get_device_name(runtime.device) if runtime.is_cuda else device
    print(f"{name}, {runtime.dtype}: the baseline does {plain:,.0f} tokens/s, in batches of {size}")

    budget = learn_token_budget([pair], MAX_TOKENS) if runtime.is_cuda else None
    runner = BatchRunner(BatchLimits.of(tokens=budget), RecentResults(max_tokens=0), Monitor())
    fused = with_options(pair, ["triton"])
    paths = {"default path": pair} | ({} if fused is pair else {"triton": fused})
    for path, each in paths.items():
        runner.run(each, texts[:64])
        started = time.perf_counter()
        runner.run(each, texts)
        speed = sum(lengths) / (time.perf_counter() - started)
        print(f"{path}: {speed:,.0f} tokens/s, {speed / plain:.2f} times, at {runner.limits}")


if __name__ == "__main__":
    typer.run(main)
