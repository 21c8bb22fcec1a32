import numpy as np

from recipes import stream_calibration
from telescope.profiles.thresholds import ThresholdTable


def rows_of(source, label, scores):
    usual = {"source": source, "label": label, "language": "es", "task": "generate", "tokens": 40}
    return [usual | {"score": score} for score in scores]


def test_plainly_generated_posts_cost_no_recall_in_any_column(monkeypatch, capsys):
    monkeypatch.setattr(stream_calibration, "ROUNDS", 1)
    monkeypatch.setattr(stream_calibration, "FOLDS", 2)
    rows = rows_of("forum", "human", np.random.default_rng(0).normal(size=400))
    rows += rows_of("bot", "machine", np.linspace(-9, -7, 30)) + rows_of("bot", "machine", [None])

    stream_calibration.report(rows, ThresholdTable(fingerprint="", objective="fpr", languages={}))

    mean = capsys.readouterr().out.splitlines()[-1].removeprefix("mean of 1 sources").split()
    assert mean[1::2] == ["100.0%"] * 6
    assert all(float(fpr.removesuffix("%")) < 3 for fpr in mean[::2])
