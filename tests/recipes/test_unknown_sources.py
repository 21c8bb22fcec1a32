import pytest

from calibrate.training.excerpts import Excerpt
from calibrate.training.run import TrainingRun
from recipes.unknown_sources import ngrams_without, widened
from telescope.profiles.thresholds import AccountThresholds
from telescope.scoring.parts.ngrams import NgramsPart
from telescope.settings import Settings


def test_a_source_is_read_by_ngrams_that_know_the_others_and_not_its_own_words():
    words = {"farm": "goats and hay", "port": "nets and tides", "bots": "delve and foster"}
    excerpts = [Excerpt(text, name != "bots", "en", name) for name, text in words.items()] * 20
    parts = ngrams_without(["farm", "port"], excerpts, TrainingRun.from_settings(Settings(), 0))

    def logit(source, text):
        models = type("NoModels", (), {"of_part": lambda self, part: None})()
        return NgramsPart(parts[source], models).measure([text], None)[0]["logit"]

    for source, own, others in (("farm", "goats", "nets"), ("port", "nets", "goats")):
        assert logit(source, own) == pytest.approx(logit(source, "unheard"))
        assert logit(source, others) > logit(source, own) + 0.1


def test_a_new_sources_offset_adds_to_the_spread_between_people():
    fitted = AccountThresholds(mean=0.1, between=0.52, within=0.9, threshold=3, authors=300)
    assert widened(fitted) == fitted.model_copy(update={"mean": 0.19, "between": 0.65})
