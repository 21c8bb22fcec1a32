"""Reads models and tokenizers from the hub or a folder: safetensors only, and no remote code."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoTokenizer

from telescope.errors import UserError
from telescope.models.runtime import out_of_memory_as_memory_error
from telescope.profiles.spec import ModelSpec

_COMMIT = re.compile("[0-9a-f]{40}")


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
    if Path(spec.model).is_absolute() or _COMMIT.fullmatch(spec.revision or ""):
        return spec
    with loading(spec.model):
        file = hf_hub_download(spec.model, "config.json", revision=spec.revision)
    return spec.model_copy(update={"revision": Path(file).parent.name})


def load_config(spec: ModelSpec) -> Any:
    with loading(spec.model):
        return AutoConfig.from_pretrained(
            spec.model, revision=spec.revision, trust_remote_code=False
        )


def load_model(auto_class: Any, spec: ModelSpec, **options: Any) -> Any:
    """The base model, on the CPU and without its adapter."""
    with loading(spec.model):
        model = auto_class.from_pretrained(
            spec.model,
            revision=spec.revision,
            use_safetensors=True,
            trust_remote_code=False,
            **options,
        )
    return model.eval().requires_grad_(False)


def load_tokenizer(spec: ModelSpec) -> Tokenizer:
    """One that reads `<|endoftext|>` in a post as the text that it is."""
    with loading(spec.model):
        tokenizer: Tokenizer = AutoTokenizer.from_pretrained(
            spec.model, revision=spec.revision, trust_remote_code=False
        ).backend_tokenizer
    tokenizer.encode_special_tokens = True
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer
