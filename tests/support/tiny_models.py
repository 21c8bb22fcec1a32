"""Small, randomly initialised models, so that a whole path runs in a moment and needs no hub."""

import json
from pathlib import Path
from statistics import median

LANGUAGES = ["es", "ca", "gl", "eu", "pt", "en"]
DATA = Path(__file__).parents[1] / "data"
VOCABULARY = 1500  # more than one tile, and not a whole number of them


def data_rows(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").split("\n") if line]


def sample_texts():
    return [row["text"] for row in data_rows("golden.jsonl")]


def write_tokenizer(folder, texts=None):
    from tokenizers import ByteLevelBPETokenizer
    from transformers import PreTrainedTokenizerFast

    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator(
        texts or sample_texts(), VOCABULARY, show_progress=False, special_tokens=["<|endoftext|>"]
    )
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=bpe._tokenizer, eos_token="<|endoftext|>")
    tokenizer.save_pretrained(folder)


def write_model(folder, kind="llama", seed=0, dtype="float32", shard_size="1GB", **settings):
    """`settings` go into its config."""
    import torch
    from transformers import AutoConfig, AutoModel, AutoModelForCausalLM

    shape = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 4}
    shape |= {
        "llama": {"intermediate_size": 64, "num_key_value_heads": 2},
        "gemma2": {"intermediate_size": 64, "head_dim": 8, "final_logit_softcapping": 2.0},
        "bert": {"intermediate_size": 64, "initializer_range": 0.05},
        "electra": {"intermediate_size": 64, "initializer_range": 0.05},
        "xlm-roberta": {"intermediate_size": 64, "pad_token_id": 0, "initializer_range": 0.05},
    }.get(kind, {})
    shape = {"vocab_size": VOCABULARY, "initializer_range": 0.2} | shape | settings
    if kind == "gemma3":  # it also reads images, so it nests its text model's config
        small = {"intermediate_size": 64, "head_dim": 8, "num_key_value_heads": 2}
        vision = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
        shape = {"text_config": shape | small, "vision_config": vision | {"intermediate_size": 8}}
    config = AutoConfig.for_model(kind, **shape)
    torch.manual_seed(seed)
    auto = AutoModel if kind in ("bert", "electra", "xlm-roberta") else AutoModelForCausalLM
    auto.from_config(config, dtype=dtype).save_pretrained(folder, max_shard_size=shard_size)
    write_tokenizer(folder)
    return Path(folder)


def write_spec(folder, pairs, **settings):
    """An uncalibrated profile. A model is a folder, or a table as in `profile.toml`."""
    import tomli_w

    def table(model):
        return model if isinstance(model, dict) else {"model": str(model)}

    scorer = {
        "languages": LANGUAGES,
        "pairs": [{"observer": table(first), "performer": table(last)} for first, last in pairs],
    }
    Path(folder).mkdir(parents=True, exist_ok=True)
    spec = tomli_w.dumps({"format": 1, **settings, "scorers": [scorer]})
    Path(folder, "profile.toml").write_text(spec, "utf-8")
    return Path(folder)


def write_tiny_profile(folder):
    """Calibrated so that about half of all texts are flagged."""
    from telescope import Detector
    from telescope.profiles.profile import Profile
    from telescope.profiles.thresholds import Band, ThresholdTable

    folder = Path(folder)
    pair = "observer", "performer"
    for seed, role in enumerate(pair, 1):
        write_model(folder / role, seed=seed)
    profile = Profile.load(write_spec(folder, [pair]))
    verdicts = Detector.load(folder).detect(sample_texts())
    scores = [verdict.binoculars for verdict in verdicts if verdict.binoculars]
    band = Band(min_tokens=0, threshold=median(scores), texts=len(scores), human_scores=scores)
    table = ThresholdTable(
        fingerprint=profile.fingerprint,
        objective="fpr",
        fpr=0.5,
        languages={language: [band] for language in LANGUAGES},
    )
    profile.save(folder, table)
    return folder
