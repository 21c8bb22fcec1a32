"""Reads models from the hub or a folder: safetensors only, and no remote code.

Importing transformers takes seconds, so each function that needs it imports it.
"""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from telescope.errors import UserError
from telescope.models.checkpoint import (
    WEIGHTS_FILE,
    is_folder,
    model_file,
    optional_file,
    stored_json,
)
from telescope.models.runtime import out_of_memory_as_memory_error
from telescope.profiles.adapter import CONFIG_FILE as ADAPTER_CONFIG_FILE
from telescope.profiles.spec import ModelSpec

_COMMIT = re.compile("[0-9a-f]{40}")
_INDEX_FILE = f"{WEIGHTS_FILE}.index.json"
_CONVERSION = (
    "import sys, transformers as t; [each.from_pretrained(sys.argv[1]).save_pretrained(sys.argv[2])"
    " for each in (t.AutoModelForCausalLM, t.AutoTokenizer)]"
)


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
    config = load_config(spec)
    # A config.json may name a kernel on the hub, under either name. None is the library's own.
    for name in ("attn_implementation", "experts_implementation"):
        options[f"_{name}"] = options.setdefault(name, None)
    with loading(spec.model), _no_hub_kernels():
        _check_weights(spec, getattr(config, "transformers_weights", None))
        model = auto_class.from_pretrained(
            spec.model,
            revision=spec.revision,
            use_safetensors=True,
            trust_remote_code=False,
            **{"use_kernels": False} | options,
        )
    return model.eval().requires_grad_(False)


def _check_weights(spec: ModelSpec, named: str | None) -> None:
    """Whatever `use_safetensors` says, transformers reads a pickle that an index names."""
    if optional_file(spec, ADAPTER_CONFIG_FILE):
        raise UserError(
            f"{spec.model} holds an adapter. In profile.toml, give its base as `model`, and a"
            " folder with only the adapter as `adapter`."
        )
    names = [named or WEIGHTS_FILE]
    if not named and not optional_file(spec, WEIGHTS_FILE):
        names = [_INDEX_FILE]
    if names[0].endswith(".safetensors.index.json"):
        names = list(set(stored_json(spec, names[0]).get("weight_map", {}).values()))
    are_safe = all(name.endswith(".safetensors") and Path(name).name == name for name in names)
    if not (names and are_safe and all(optional_file(spec, name) for name in names)):
        raise no_safetensors(spec.model)


def no_safetensors(name: str) -> UserError:
    return UserError(
        f"Cannot load {name}: its weights are not all here as safetensors, and pickles are never"
        " loaded. Offline, see `telescope fetch`. To convert a model that you trust, run this, and"
        f" name FOLDER in profile.toml: python -c '{_CONVERSION}' {shlex.quote(name)} FOLDER"
    )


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
