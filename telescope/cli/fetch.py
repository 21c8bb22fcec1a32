"""`telescope fetch`."""

from pathlib import Path

from telescope.cli.options import ProfileOption
from telescope.cli.terminal import note
from telescope.profiles.fingerprint import MODEL_FILE_SUFFIXES
from telescope.profiles.profile import Profile
from telescope.settings import Settings


def fetch(profile: ProfileOption = None) -> None:
    """Download a profile's models into HF_HOME, to copy to a host with no internet."""
    spec = Profile.load(Settings.load(profile=profile).profile).spec
    models = [
        model for scorer in spec.scorers for model in (*scorer.causal_models, *scorer.encoders)
    ]
    on_hub = [model for model in models if not Path(model.model).is_absolute()]

    from huggingface_hub import constants, snapshot_download

    from telescope.models.loading import loading, no_safetensors

    for name, revision in dict.fromkeys((model.model, model.revision) for model in on_hub):
        with loading(name):
            folder = snapshot_download(
                name,
                revision=revision,
                allow_patterns=[f"*{suffix}" for suffix in MODEL_FILE_SUFFIXES],
                ignore_patterns=["*/*"],  # exports for other runtimes
            )
        if not any(Path(folder).glob("*.safetensors")):
            raise no_safetensors(name)
        print(folder)
    note(
        f"Copy {constants.HF_HOME} to the other host, and there set HF_HOME and HF_HUB_OFFLINE=1."
        if on_hub
        else "This profile's models are all local folders: there is nothing to download."
    )
