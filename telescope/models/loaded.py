"""Loads each distinct model of a profile once, however many languages and adapters use it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from tokenizers import Tokenizer

from telescope.errors import UserError
from telescope.models.batch_model import BatchModel, TokenIds
from telescope.models.causal.any_causal import AnyCausal
from telescope.models.causal.attention import as_rectangle, text_by_text
from telescope.models.causal.gpu_options import check_names, chosen_options, with_options
from telescope.models.causal.llama_weights import LlamaWeights
from telescope.models.causal.packed_llama import PackedLlama, can_pack
from telescope.models.causal.pair import CausalModel, Pair
from telescope.models.encoder import load_encoders
from telescope.models.loading import load_config, load_model, loading, pinned
from telescope.models.lora import Lora
from telescope.models.runtime import Runtime
from telescope.models.tokenizer import check_tokenizer_fits, load_tokenizer, text_tokens
from telescope.profiles.fingerprint import pair_digest
from telescope.profiles.spec import EncoderSpec, ModelSpec, PairSpec, PartSpec, ProfileSpec, base_of


def place_models(
    pairs: Iterable[PairSpec], runtimes: Sequence[Runtime]
) -> dict[ModelSpec, Runtime]:
    """Pairs take the devices in turn. Those that share a model stay together."""
    families: list[set[ModelSpec]] = []
    for pair in pairs:
        bases = {base_of(pair.observer), base_of(pair.performer)}
        related = [family for family in families if family & bases]
        families = [family for family in families if family not in related]
        families.append(bases.union(*related))
    return {
        base: runtime
        for family, runtime in zip(families, cycle(runtimes), strict=False)
        for base in family
    }


@dataclass(frozen=True)
class _Base:
    """A causal model, as far as it can be checked before its weights are loaded."""

    spec: ModelSpec
    tokenizer: Tokenizer
    config: Any
    llama: LlamaWeights | None

    @classmethod
    def open(cls, spec: ModelSpec) -> "_Base":
        with loading(spec.model):
            llama = LlamaWeights.read(spec)
        tokenizer = load_tokenizer(spec)
        base = cls(spec, tokenizer, llama.config if llama else load_config(spec), llama)
        check_tokenizer_fits(spec, tokenizer, base.text_config.vocab_size)
        return base

    @property
    def text_config(self) -> Any:
        """A model that also reads images nests it."""
        return self.config if self.llama else self.config.get_text_config()

    def load(
        self, adapters: set[str | None], products: str | None, max_tokens: int, runtime: Runtime
    ) -> CausalModel:
        name = self.spec.model
        positions = getattr(self.text_config, "max_position_embeddings", max_tokens)
        if positions < max_tokens:
            raise UserError(f"{name} reads {positions} tokens. Lower max_tokens in profile.toml.")
        loras = {folder: Lora.read(folder) for folder in adapters}
        packs = can_pack(self.config, loras.values())
        if products and not packs:
            raise UserError(
                f"{name} cannot run in {products}, which needs a Llama model with adapters only on"
                " its upper half. Remove `products` from profile.toml, and calibrate again."
            )
        with loading(name):
            if not packs:
                return AnyCausal(self._whole_model(runtime.dtype), loras, runtime)
            # In its stored type, often half the size: each layer is converted as it is packed.
            weights = self.llama or self._whole_model("auto")
            longest = max_tokens + len(self.opening(products))
            return PackedLlama(weights, loras, longest, runtime, int8=products == "int8")

    def opening(self, products: str | None) -> TokenIds:
        """A first token's states are too large for 8 bits, so a control token takes its place."""
        return (getattr(self.config, "bos_token_id", None) or 0,) if products else ()

    def _whole_model(self, dtype: Any) -> Any:
        from transformers import AutoModelForCausalLM

        return load_model(AutoModelForCausalLM, self.spec, dtype=dtype)


class LoadedModels:
    def __init__(
        self, spec: ProfileSpec, device: str, dtype: str, gpu_options: Sequence[str] = ()
    ) -> None:
        check_names(gpu_options)
        runtimes = Runtime.each(device, dtype)
        self.on_gpu = all(runtime.is_cuda for runtime in runtimes)
        pairs = dict.fromkeys(pair for scorer in spec.scorers for pair in scorer.pairs)
        adapters: dict[tuple[ModelSpec, str | None], set[str | None]] = defaultdict(set)
        for pair in pairs:
            for model in (pair.observer, pair.performer):
                adapters[base_of(model), pair.products].add(model.adapter)

        self._bases = {base: _Base.open(base) for base, _ in adapters}
        for pair in pairs:
            self._check_vocabularies(pair)
        places = place_models(pairs, runtimes)
        models = {
            (base, products): self._bases[base].load(used, products, spec.max_tokens, places[base])
            for (base, products), used in adapters.items()
        }

        def loaded(pair: PairSpec) -> Pair:
            observer, performer = base_of(pair.observer), base_of(pair.performer)
            runtime = places[observer]
            exact = pair.model_copy(
                update={"observer": pinned(pair.observer), "performer": pinned(pair.performer)}
            )
            plain = Pair(
                f"{pair_digest(exact)}:{runtime.dtype}",
                self.tokenizer(pair.observer),
                (models[observer, pair.products], models[performer, pair.products]),
                [pair.observer.adapter, pair.performer.adapter],
                spec.max_tokens,
                runtime,
                text_by_text if runtime.device.type == "cpu" else as_rectangle,
                opening=self._bases[observer].opening(pair.products),
            )
            return with_options(plain, chosen_options(gpu_options, runtime))

        self._pairs = {pair: loaded(pair) for pair in pairs}
        encoders = {encoder for scorer in spec.scorers for encoder in scorer.encoders}
        self._encoders = load_encoders(encoders, runtimes[0])

    def tokenizer(self, model: ModelSpec) -> Tokenizer:
        return self._bases[base_of(model)].tokenizer

    def pair(self, pair: PairSpec) -> Pair:
        return self._pairs[pair]

    def encoder(self, encoder: EncoderSpec) -> BatchModel:
        return self._encoders[encoder]

    def of_part(self, part: PartSpec) -> BatchModel | None:
        if part.pair:
            return self.pair(part.pair)
        return self.encoder(part.encoder) if part.encoder else None

    @property
    def batch_models(self) -> list[BatchModel]:
        return [*self._pairs.values(), *self._encoders.values()]

    def _check_vocabularies(self, pair: PairSpec) -> None:
        if base_of(pair.observer) == base_of(pair.performer):
            return
        bases = self._bases[base_of(pair.observer)], self._bases[base_of(pair.performer)]
        # Tuning for chat renames control tokens, so they are left out.
        observer, performer = (
            (base.text_config.vocab_size, text_tokens(base.tokenizer)) for base in bases
        )
        if observer != performer:
            raise UserError(
                f"{pair.observer.model} and {pair.performer.model} have different vocabularies."
                " Pair a model with a tuned version of itself."
            )
