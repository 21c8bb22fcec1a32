"""Times the GPU paths beside plain transformers: python -m benchmarks.gpu

The weights are random, so nothing is downloaded. Their shapes are those of FLOR-1.3B for the
general path, and of the base models of `default` for the packed ones. A path's limit is
the speed at which the device would do its linear layers alone, at the rate of one large product.
"""

import json
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import repeat
from typing import Annotated, Any

import torch
import typer
from safetensors.torch import save_file
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from tokenizers.pre_tokenizers import Whitespace
from torch import nn
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, PreTrainedTokenizerFast

from calibrate.training.encoder import mean_states
from telescope.models.batch_model import BatchModel, TokenIds
from telescope.models.causal.any_causal import AnyCausal
from telescope.models.causal.attention import as_rectangle
from telescope.models.causal.gpu_options import OPTIONS, with_options
from telescope.models.causal.packed_llama import PackedLlama
from telescope.models.causal.pair import CausalModel, Pair
from telescope.models.encoder import load_encoders
from telescope.models.lora import NO_ADAPTER, Lora
from telescope.models.runtime import Runtime
from telescope.models.warm_up import learn_token_budget
from telescope.profiles.adapter import CONFIG_FILE, WEIGHTS_FILE
from telescope.profiles.spec import EncoderSpec
from telescope.scoring.runner import BatchRunner
from telescope.settings import BatchLimits
from tests.support import baseline

MAX_TOKENS = 512
ENCODER_BATCH_SIZE = 64  # of the encoder's baseline
SHAPES = {
    "bloom": {"hidden_size": 2048, "num_hidden_layers": 24, "num_attention_heads": 16},
    "llama": {
        "hidden_size": 576,
        "intermediate_size": 1536,
        "num_hidden_layers": 30,
        "num_attention_heads": 9,
        "num_key_value_heads": 3,
    },
    "xlm-roberta": {"num_hidden_layers": 12, "max_position_embeddings": MAX_TOKENS + 2},
}
MINIATURE = {"hidden_size": 72, "intermediate_size": 64, "num_hidden_layers": 2}


@dataclass
class Bench:
    runtime: Runtime
    posts: int
    miniature: bool

    def __post_init__(self) -> None:
        self.words = words = 2000 if self.miniature else 50_000
        self.tokenizer = Tokenizer(WordLevel({str(at): at for at in range(words)}, unk_token="0"))
        self.tokenizer.pre_tokenizer = Whitespace()
        chance = random.Random(0)
        lengths = (16 + int(chance.lognormvariate(3.8, 0.8)) for _ in range(self.posts))
        self.sequences: list[TokenIds] = [
            tuple(chance.choices(range(2, words), k=min(MAX_TOKENS, length))) for length in lengths
        ]
        self.operations_per_second = self._product_rate(64 if self.miniature else 8192)
        print(f"One large product: {self.operations_per_second / 1e12:,.0f} TFLOP/s")

    def _product_rate(self, size: int) -> float:
        square = torch.randn(size, size, device=self.runtime.device, dtype=self.runtime.dtype)
        seconds = median(
            repeat(lambda: [square @ square for _ in range(10)][-1][0, 0].item(), number=1)
        )
        return 10 * 2 * size**3 / seconds

    def random_model(self, auto_class: Any, kind: str) -> Any:
        shape = SHAPES[kind] | {"vocab_size": self.words}
        if self.miniature:
            shape |= MINIATURE | {"num_attention_heads": 9}
        with self.runtime.device:
            config = AutoConfig.for_model(kind, **shape)
            return auto_class.from_config(config, dtype=self.runtime.dtype).eval()

    def general_pair(self) -> None:
        plain = [self.random_model(AutoModelForCausalLM, "bloom") for _ in range(2)]
        observer, performer = (
            AnyCausal(model, {None: NO_ADAPTER}, self.runtime) for model in plain
        )
        models = observer, performer
        self._compare_pair("general pair", plain, models, [None, None], _linear_weights(*plain))

    def packed_pair(self) -> None:
        plain = self.random_model(AutoModelForCausalLM, "llama")
        depth = plain.config.num_hidden_layers
        # One adapted weight is enough: from its layer up, each adapter has layers of its own.
        shared = depth - max(1, depth // 10)
        module = f"model.layers.{shared}.self_attn.o_proj"
        down = torch.randn(16, plain.config.hidden_size, device=self.runtime.device)
        adapters: dict[str | None, Lora] = {
            name: Lora({module: (down, down.T)}, scale)
            for name, scale in (("human", 0.001), ("machine", -0.001))
        }
        packed = PackedLlama(plain, adapters, MAX_TOKENS, self.runtime, int8=True)
        weights = _linear_weights(plain, plain.model.layers[shared:], plain.lm_head)
        self._compare_pair("packed pair", [plain, plain], (packed, packed), [*adapters], weights)

    @torch.no_grad()
    def encoder(self) -> None:
        plain = self.random_model(AutoModel, "xlm-roberta")

        def plain_speed(texts: Sequence[TokenIds]) -> float:
            started = time.perf_counter()
            for at in range(0, len(texts), ENCODER_BATCH_SIZE):
                mean_states(plain, texts[at : at + ENCODER_BATCH_SIZE], self.runtime.device).cpu()
            return sum(map(len, texts)) / (time.perf_counter() - started)

        plain_speed(self.sequences[:ENCODER_BATCH_SIZE])
        speed = plain_speed(self.sequences)
        print(f"encoder, baseline: {speed:,.0f} tokens/s, in batches of {ENCODER_BATCH_SIZE}")
        with TemporaryDirectory() as folder:
            plain.save_pretrained(folder)
            PreTrainedTokenizerFast(tokenizer_object=self.tokenizer).save_pretrained(folder)
            adapter = Path(folder, "adapter")
            adapter.mkdir()
            config = {"peft_type": "LORA", "lora_alpha": 1, "r": 1}
            (adapter / CONFIG_FILE).write_text(json.dumps(config))
            save_file({}, adapter / WEIGHTS_FILE)
            layers = plain.config.num_hidden_layers
            for states in ("float", "int8"):
                spec = EncoderSpec(model=folder, adapter=str(adapter), layers=layers, states=states)
                encoder = load_encoders([spec], self.runtime)[spec]
                self._time(f"encoder, {states}", encoder, speed, _linear_weights(plain.encoder))

    def _compare_pair(
        self,
        name: str,
        plain: list[Any],
        models: tuple[CausalModel, CausalModel],
        adapters: list[str | None],
        weights: int,
    ) -> None:
        size = baseline.best_batch_size(plain, self.sequences[:1024], smallest=16)
        speed, _ = baseline.timed(plain, self.sequences, size)
        print(f"{name}, baseline: {speed:,.0f} tokens/s, in batches of {size}")
        pair = Pair(name, self.tokenizer, models, adapters, MAX_TOKENS, self.runtime, as_rectangle)
        self._time(f"{name}, no option", pair, speed, weights)
        usable = [*OPTIONS] if isinstance(models[0], PackedLlama) else ["triton"]
        for count in range(len(usable)):
            for options in combinations(usable, count + 1):
                if (faster := with_options(pair, options)) is not pair:
                    self._time(f"{name}, {' and '.join(options)}", faster, speed, weights)

    def _time(self, name: str, model: BatchModel, baseline_speed: float, weights: int) -> None:
        budget = learn_token_budget([model], MAX_TOKENS) if self.runtime.is_cuda else None
        runner = BatchRunner.uncached(BatchLimits.of(tokens=budget))
        texts = [" ".join(map(str, ids)) for ids in self.sequences]
        seconds = median(repeat(lambda: runner.run(model, texts), number=1, repeat=3))
        speed = sum(map(len, self.sequences)) / seconds
        times, share = speed / baseline_speed, 2 * weights * speed / self.operations_per_second
        print(f"{name}: {speed:,.0f} tokens/s, {times:.2f} times, {share:.0%} of the limit")


def _linear_weights(*models: nn.Module) -> int:
    layers = (layer for model in models for layer in model.modules())
    return sum(layer.weight.numel() for layer in layers if isinstance(layer, nn.Linear))


def main(
    posts: int = 4000,
    device: str = "cuda",
    miniature: Annotated[bool, typer.Option(help="Tiny models, to check the benchmark.")] = False,
) -> None:
    runtime = Runtime.choose(device, "auto")
    print(torch.cuda.get_device_name(runtime.device) if runtime.is_cuda else device, runtime.dtype)
    torch.manual_seed(0)
    bench = Bench(runtime, posts, miniature)
    bench.packed_pair()
    bench.encoder()
    bench.general_pair()


if __name__ == "__main__":
    typer.run(main)
