"""Rows of the base-model kind, which the corpus lacks: small models go on from human openings.

Only in English. Their other languages are faulty, and would teach that a learner is a machine.
"""

import json
from functools import partial
from pathlib import Path
from typing import Any

import regex
import torch
from transformers import AutoModelForCausalLM

from calibrate.data.examples import seeded_share
from calibrate.training.run import TrainingRun
from recipes.open_data import Row, take
from telescope.models.loading import load_model
from telescope.models.tokenizer import load_tokenizer
from telescope.profiles.spec import ModelSpec

GPT2 = ModelSpec(model="openai-community/gpt2", revision="607a30d783dfa663caf39e06633721c8d4cfcd7e")
SMOLLM2 = ModelSpec(
    model="HuggingFaceTB/SmolLM2-135M", revision="93efa2f097d58c2a74874c7e644dbc9b0cee75a2"
)
_TEMPERATURES = (0.7, 0.8, 0.9, 1.0)  # one batch each
_BATCH, _OPENING_TOKENS, _NEW_TOKENS = 100, 6, 42
_SHORTEST = 70  # characters
_FILE = "texts.json"
_WHOLE_SENTENCES = regex.compile(rf".{{{_SHORTEST},}}[.!?](?= |$)")


def continued(rows: list[Row], run: TrainingRun) -> list[Row]:
    """Each shares the group of the human row whose opening it continues."""
    humans = [row for row in rows if (row["label"], row["language"]) == ("human", "en")]
    made = []
    for spec in (GPT2, SMOLLM2):
        humans.sort(key=lambda row: seeded_share(0, spec.model, row["text"]))
        chosen = take(humans, _BATCH * len(_TEMPERATURES), lambda row: row["source"])
        texts = [row["text"] for row in chosen]
        sampling = _TEMPERATURES, _OPENING_TOKENS, _NEW_TOKENS
        job = ["continuations", spec.model_dump(), texts, *sampling]
        folder = run.once(job, partial(_write, spec, texts, run))
        written = json.loads((folder / _FILE).read_bytes())
        made += [
            row | {"text": text, "label": "machine", "source": spec.model}
            for row, text in zip(chosen, map(_tidied, written), strict=True)
            if len(text) >= _SHORTEST
        ]
    return made


def _write(spec: ModelSpec, texts: list[str], run: TrainingRun, folder: Path) -> None:
    dtype = torch.bfloat16 if run.has_fast_bfloat16 else torch.float32
    model: Any = load_model(AutoModelForCausalLM, spec, dtype=dtype)
    tokenizer = load_tokenizer(spec)
    openings = torch.tensor([tokenizer.encode(text).ids[:_OPENING_TOKENS] for text in texts])
    torch.manual_seed(0)
    written = []
    for batch, temperature in zip(openings.split(_BATCH), _TEMPERATURES, strict=True):
        tokens = model.generate(
            batch,
            attention_mask=torch.ones_like(batch),
            max_new_tokens=_NEW_TOKENS,
            do_sample=True,
            temperature=temperature,
            top_k=40,
            pad_token_id=model.config.eos_token_id,
        )
        written += tokenizer.decode_batch(tokens.tolist())
    (folder / _FILE).write_text(json.dumps(written))


def _tidied(text: str) -> str:
    """A cut end would give it away."""
    text = " ".join(text.split())
    whole = _WHOLE_SENTENCES.match(text)
    return whole[0] if whole else text.rsplit(" ", 1)[0]
