"""Which sources are trained on, which `default` is chosen on, and which it is tested on.

Related sources stay together. Never move one: what was chosen on it would then be tested on it.
"""

from typing import Any

# A fifth of `open/`. A trial of `default` does not read them.
LEFT_OUT = (
    "airline_customers",
    "airline_replies",
    "baul_blog",
    "bright_sides",
    "casimedicos",
    "charity_appeals",
    "cocotrip",
    "dantestocks",
    "gemini_blog",
    "gemini_digests",
    "hoaxes_es",
    "ihesi_tips",
    "ihesi_towns",
    "imagined_citizens",
    "m_ifeval_es",
    "m_ifeval_posts",
    "mood_tweets",
    "pompeu",
    "press_es",
    "pyladies_blog",
    "rappterbook",
    "social_comments",
    "softcatala_articles",
    "softcatala_programs",
    "ukp_arguments",
    "veritas_answers",
    "written",
)

# `unseen/` in two halves, each with both labels in Spanish, Portuguese and English.
VALIDATION = (
    "absapt",
    "aindustriosa",
    "alba",
    "author_mimic",
    "bhtc",
    "caricature_tweets",
    "cuquet_blog",
    "dacsa_summaries",
    "emoevent",
    "errezetak",
    "fake_reviews_ptbr",
    "fortuna_tweets",
    "gobierto",
    "haggling",
    "mixset",
    "mwahaha_gemini",
    "mwahaha_qwen",
    "ott_reviews",
    "synthpai",
    "tweepfake_bots",
    "tweepfake_humans",
)
TEST = (
    "alpaca_eval_posts",
    "autextification_reviews",
    "bias_bench_replies",
    "bias_bench_users",
    "botornot_bots",
    "fake_br",
    "fake_news_ptbr",
    "fakebr_journalists",
    "gogoratzen",
    "gum_wikihow",
    "learner_essays",
    "mosaic",
    "mozilla_www",
    "news_comments_en",
    "politicians_ar",
    "pythonclub",
    "rnicolas",
    "showerthoughts",
    "stackexchange",
)


def is_by_base_model(row: dict[str, Any]) -> bool:
    """Of `unseen/`: a continuation by BLOOM, or by a GPT-3 that was never tuned on instructions."""
    return (row.get("generator") or "").startswith(("bloom-", "gpt-3-"))
