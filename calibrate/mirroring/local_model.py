"""A Hugging Face chat model as the generator."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from calibrate.data.examples import seeded_share
from calibrate.mirroring.writer import Request
from telescope.errors import UserError
from telescope.models.loading import load_model, loading
from telescope.models.runtime import Runtime, out_of_memory_as_memory_error
from telescope.profiles.sources import named_model
from telescope.settings import Settings

_SPARE_TOKENS = 24  # for an opening remark, and for the last sentence to end


class LocalWriter:
    def __init__(self, model: str, settings: Settings, seed: int) -> None:
        spec = named_model(model)
        with loading(model):
            self._tokenizer = AutoTokenizer.from_pretrained(
                spec.model, revision=spec.revision, padding_side="left", trust_remote_code=False
            )
        if not self._tokenizer.chat_template:
            raise UserError(f"{model} has no chat template. Give an instruction-tuned --model.")
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        runtime = Runtime.choose(settings.device, settings.dtype)
        self._model = load_model(AutoModelForCausalLM, spec, dtype=runtime.dtype)
        with loading(model):
            self._model.to(runtime.device)
        self._seed = seed

    def write(self, requests: Sequence[Request]) -> list[str | None]:
        chats = [[{"role": "user", "content": request.prompt}] for request in requests]
        texts = self._tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
        prompts = self._tokenizer(
            texts, add_special_tokens=False, padding=True, return_tensors="pt"
        ).to(self._model.device)
        longest = max(len(self._tokenizer.encode(request.sample)) for request in requests)
        # Seeded by the texts, so that a resumed run does not draw the same numbers again.
        torch.manual_seed(int(seeded_share(self._seed, "mirror", requests[0].prompt) * 2**48))
        try:
            with torch.inference_mode(), out_of_memory_as_memory_error():
                tokens = self._model.generate(
                    prompts.input_ids,
                    attention_mask=prompts.attention_mask,
                    max_new_tokens=longest * 5 // 4 + _SPARE_TOKENS,
                    do_sample=True,
                    temperature=0.8,
                    top_p=0.95,
                    pad_token_id=self._tokenizer.pad_token_id,
                )
        except MemoryError:
            raise UserError("The model ran out of memory. Lower --parallel to go on.") from None
        replies = tokens[:, prompts.input_ids.shape[1] :]
        decoded = self._tokenizer.batch_decode(replies, skip_special_tokens=True)
        # Reasoning that the template began, and the token limit cut off, is not a counterpart.
        opening = "<think>" if str(texts[0]).rstrip().endswith("<think>") else ""
        return [opening + reply for reply in decoded]
