import pytest

from telescope import UserError
from telescope.profiles.profile import Profile
from telescope.profiles.sources import named_model
from tests.support.tiny_models import write_spec


@pytest.fixture
def folder(tmp_path):
    for name in ("observer", "models/performer"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "config.json").touch()
    return tmp_path


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("obsrever", "Did you mean .*observer"),
        ("models/performr", "Did you mean .*performer"),
        ("./elsewhere", "Check the path"),
        ("../a/b", "Check the path"),
        ("/no/such/folder", "Check the path"),
    ],
)
def test_a_misspelt_folder_is_not_tried_on_the_hub(folder, typed, advice):
    with pytest.raises(UserError, match=f"no model folder .*{advice}"):
        Profile.load(write_spec(folder, [("observer", typed)]))


def test_a_command_takes_a_folder_an_id_or_an_id_with_its_revision(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert named_model("observer").model == str(folder / "observer")
    assert named_model("gpt2").model == "gpt2"
    assert named_model("a/b@v1").model_dump(exclude_none=True) == {"model": "a/b", "revision": "v1"}
