"""`smollm2-1.7b`, with its real weights: 7 GB to download."""

import json
import re
import subprocess
import sys

import pytest

from telescope.profiles.profile import Profile
from tests.support.tiny_models import data_rows

PROFILE = Profile.load("smollm2-1.7b")
PROGRAM = """
import json, sys
from telescope import Detector
from telescope.cli.batch_trials import peak_memory

detector = Detector.load("smollm2-1.7b", device="cpu", markup="plain")
print(json.dumps([[each.score for each in detector.detect(sys.argv[1:])], peak_memory()]))
"""


def test_it_is_pinned_and_calibrated_for_each_of_its_languages():
    assert all(
        re.fullmatch("[0-9a-f]{40}", m.revision) for m in PROFILE.spec.scorers[0].causal_models
    )
    assert PROFILE.thresholds.fingerprint == PROFILE.fingerprint
    for language in PROFILE.spec.languages:
        assert PROFILE.thresholds.band(language, PROFILE.spec.min_tokens).texts >= 99


@pytest.mark.long
@pytest.mark.models
@pytest.mark.timeout(3600)
def test_it_scores_as_the_plain_baseline_does_within_8_gb():
    texts = [row["text"][:160] for row in data_rows("golden.jsonl") if row["language"] == "en"][:3]
    # First, since a child's peak memory starts at its parent's.
    found, peak = json.loads(subprocess.check_output([sys.executable, "-c", PROGRAM, *texts]))
    assert peak < 8e9

    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from tests.support.baseline import plain_scores

    def logits_of(spec):  # one model at a time, since both take 14 GB in float32
        model = AutoModelForCausalLM.from_pretrained(
            spec.model, revision=spec.revision, dtype="float32"
        )
        with torch.inference_mode():
            outputs = {tuple(ids): model(torch.tensor([ids])) for ids in sequences}

        def recalled(input_ids, attention_mask):
            return outputs[tuple(input_ids[0].tolist())]

        recalled.device = "cpu"
        return recalled

    pair = PROFILE.spec.scorers[0].causal_models
    sequences = AutoTokenizer.from_pretrained(pair[0].model, revision=pair[0].revision)(
        texts
    ).input_ids
    models = list(map(logits_of, pair))
    expected = [plain_scores(*models, [ids])[0] for ids in sequences]
    assert found == pytest.approx(expected, abs=1e-4)
