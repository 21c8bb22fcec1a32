"""Loads each distinct model of a profile once, however many languages and adapters use it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import cycle

from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM

from telescope.errors import UserError
from telescope.models.batch_model import BatchModel
from telescope.models.causal.any_causal import AnyCausal
from telescope.models.causal.attention import as_rectangle, text_by_text
from telescope.models.causal.gpu_options import check_names, with_options
from telescope.models.causal.packed_llama import PackedLlama, can_pack
from telescope.models.causal.pair import CausalModel, Pair
from telescope.models.encoder import load_encoders
from telescope.models.loading import load_config, load_model, load_tokenizer, loading, pinned
from telescope.models.lora import NO_ADAPTER, Lora
from telescope.models.runtime import Runtime
from telescope.profiles.fingerprint import pair_digest
from telescope.profiles.spec import EncoderSpec, ModelSpec, PairSpec, PartSpec, ProfileSpec


def base_of(spec: ModelSpec) -> ModelSpec:
    return ModelSpec(model=spec.model, revision=spec.revision)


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


class LoadedModels:
    def __init__(
        self, spec: ProfileSpec, device: str, dtype: str, gpu_options: Sequence[str] = ()
    ) -> None:
        check_names(gpu_options)
        runtimes = Runtime.each(device, dtype)
        self.on_gpu = all(runtime.is_cuda for runtime in runtimes)
        pairs = dict.fromkeys(pair for scorer in spec.scorers for pair in scorer.pairs)
        adapters: dict[ModelSpec, set[str | None]] = defaultdict(set)
        for scorer in spec.scorers:
            for model in scorer.causal_models:
                adapters[base_of(model)].add(model.adapter)

        self._tokenizers = {base: load_tokenizer(base) for base in adapters}
        for pair in pairs:
            self._check_vocabularies(pair)
        places = place_models(pairs, runtimes)
        models = {
            base: _load_causal(base, used, spec.max_tokens, places[base])
            for base, used in adapters.items()
        }

        def loaded(pair: PairSpec) -> Pair:
            runtime = places[base_of(pair.observer)]
            exact = PairSpec(observer=pinned(pair.observer), performer=pinned(pair.performer))
            return Pair(
                f"{pair_digest(exact)}:{runtime.dtype}",
                self.tokenizer(pair.observer),
                (models[base_of(pair.observer)], models[base_of(pair.performer)]),
                [pair.observer.adapter, pair.performer.adapter],
                spec.max_tokens,
                runtime,
                text_by_text if runtime.device.type == "cpu" else as_rectangle,
            )

        self._pairs = {pair: with_options(loaded(pair), gpu_options) for pair in pairs}
        encoders = {encoder for scorer in spec.scorers for encoder in scorer.encoders}
        self._encoders = load_encoders(encoders, runtimes[0])

    def tokenizer(self, model: ModelSpec) -> Tokenizer:
        return self._tokenizers[base_of(model)]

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
        # Tuning for chat renames control tokens, which a post never becomes.
        observer, performer = (
            (load_config(model).vocab_size, _text_tokens(self.tokenizer(model)))
            for model in (pair.observer, pair.performer)
        )
        if observer != performer:
            raise UserError(
                f"{pair.observer.model} and {pair.performer.model} have different vocabularies."
                " Pair a model with a tuned version of itself."
            )


def _text_tokens(tokenizer: Tokenizer) -> dict[str, int]:
    added = tokenizer.get_added_tokens_decoder()
    control = {number for number, token in added.items() if token.special}
    return {token: at for token, at in tokenizer.get_vocab().items() if at not in control}


def _load_causal(
    base: ModelSpec, adapters: set[str | None], max_tokens: int, runtime: Runtime
) -> CausalModel:
    config = load_config(base)
    positions = getattr(config, "max_position_embeddings", max_tokens)
    if positions < max_tokens:
        raise UserError(f"{base.model} reads {positions} tokens. Lower max_tokens in profile.toml.")
    loras = {folder: Lora.read(folder) for folder in sorted(filter(None, adapters))}
    with loading(base.model):
        if not can_pack(config, loras):
            model = load_model(AutoModelForCausalLM, base, dtype=runtime.dtype)
            return AnyCausal(model, list(loras), runtime)
        # In its stored type, often half the size: each layer is converted as it is packed.
        model = load_model(AutoModelForCausalLM, base, dtype="auto")
        used = {folder: loras.get(folder or "") or NO_ADAPTER for folder in adapters}
        return PackedLlama(model, used, max_tokens, runtime)
