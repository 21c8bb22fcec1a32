"""The outside sources, in a half to choose on and a half to measure on.

Each half has both labels in Spanish, Portuguese and English, and related sources stay together.
Never move a source: what was chosen on one half would then be measured on it.
"""

CHOOSING = (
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
    "mixset",
    "mwahaha_gemini",
    "mwahaha_qwen",
    "ott_reviews",
    "synthpai",
    "tweepfake_bots",
    "tweepfake_humans",
)
FINAL = (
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
