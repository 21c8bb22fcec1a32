"""Reads models and tokenizers from the hub or a folder: safetensors only, and no remote code.

Importing transformers takes seconds, so each function that needs it imports it.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tokenizers import Tokenizer
from tokenizers.pre_tokenizers import ByteLevel

from telescope.errors import UserError
from telescope.models.checkpoint import is_folder, model_file
from telescope.models.runtime import out_of_memory_as_memory_error
from telescope.profiles.spec import ModelSpec

_COMMIT = re.compile("[0-9a-f]{40}")
# transformers rebuilds a tokenizer by rules of its own, so a tokenizer.json may give other tokens.
# These are read directly, and a test compares their tokens with those of transformers.
_SMOLLM2 = {
    ("HuggingFaceTB/SmolLM2-135M", "93efa2f097d58c2a74874c7e644dbc9b0cee75a2"),
    ("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac"),
}


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turns the many ways in which a download or a file can fail into one clear line."""
    try:
        with out_of_memory_as_memory_error():
            yield
    except UserError:
        raise
    except MemoryError:
        raise UserError(
            f"{name} does not fit in memory. Set TELESCOPE_DTYPE=bfloat16, or use a larger device"
            " or a smaller profile."
        ) from None
    except Exception as error:
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)[:200]
        raise UserError(
            f"Cannot load {name} ({cause.rstrip('.')}). Check that a folder or a model on the"
            " hub has that name and safetensors weights, and that the hub can be reached; offline,"
            " see `telescope fetch`."
        ) from error


def pinned(spec: ModelSpec) -> ModelSpec:
    """At the commit that its revision stands for now, since a branch or a tag can move."""
    if is_folder(spec) or _COMMIT.fullmatch(spec.revision or ""):
        return spec
    with loading(spec.model):
        file = model_file(spec, "config.json")
    return spec.model_copy(update={"revision": file.parent.name})


def load_config(spec: ModelSpec) -> Any:
    from transformers import AutoConfig

    with loading(spec.model):
        return AutoConfig.from_pretrained(
            spec.model, revision=spec.revision, trust_remote_code=False
        )


def load_model(auto_class: Any, spec: ModelSpec, **options: Any) -> Any:
    """The base model, on the CPU and without its adapter."""
    spec = pinned(spec)  # on the branch `main`, transformers asks the hub to convert a pickle
    named_weights = getattr(load_config(spec), "transformers_weights", None) or ".safetensors"
    # A config.json may name a kernel on the hub, under either name. None is the library's own.
    for name in ("attn_implementation", "experts_implementation"):
        options[f"_{name}"] = options.setdefault(name, None)
    with loading(spec.model), _no_hub_kernels():
        if not named_weights.endswith((".safetensors", ".safetensors.index.json")):
            raise ValueError(f"its config.json names the weights {named_weights}")
        model = auto_class.from_pretrained(
            spec.model,
            revision=spec.revision,
            use_safetensors=True,
            trust_remote_code=False,
            **{"use_kernels": False} | options,
        )
    return model.eval().requires_grad_(False)


@contextmanager
def _no_hub_kernels() -> Iterator[None]:
    """Some models, such as Mamba, ask for theirs whatever `use_kernels` says."""
    from transformers.integrations import hub_kernels

    def not_found(*_: Any, **__: Any) -> Any:
        raise FileNotFoundError("Telescope fetches no kernels")

    fetch, hub_kernels.get_kernel = hub_kernels.get_kernel, not_found
    try:
        yield
    finally:
        hub_kernels.get_kernel = fetch


def load_tokenizer(spec: ModelSpec) -> Tokenizer:
    """One that reads `<|endoftext|>` in a post as the text that it is."""
    tokenizer: Tokenizer
    with loading(spec.model):
        if (spec.model, spec.revision) in _SMOLLM2:
            tokenizer = Tokenizer.from_file(str(model_file(spec, "tokenizer.json")))
            tokenizer.pre_tokenizer = ByteLevel(add_prefix_space=False)
        else:
            from transformers import AutoTokenizer

            tokenizer = AutoTokenizer.from_pretrained(
                spec.model, revision=spec.revision, trust_remote_code=False
            ).backend_tokenizer
    tokenizer.encode_special_tokens = True
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def text_tokens(tokenizer: Tokenizer) -> dict[str, int]:
    """The vocabulary without its control tokens, which a post never becomes."""
    added = tokenizer.get_added_tokens_decoder()
    control = {number for number, token in added.items() if token.special}
    return {token: at for token, at in tokenizer.get_vocab().items() if at not in control}


def check_tokenizer_fits(spec: ModelSpec, tokenizer: Tokenizer, rows: int) -> None:
    """Else the first post with a token past the model's last row would stop the detector."""
    needed = 1 + max([*text_tokens(tokenizer).values(), *tokenizer.encode("").ids])
    if needed > rows:
        raise UserError(
            f"The tokenizer of {spec.model} has {needed:,} tokens, and the model only {rows:,}."
            " Use the tokenizer that the model was trained with."
        )
