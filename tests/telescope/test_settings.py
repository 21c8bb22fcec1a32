import pytest

from telescope.errors import UserError
from telescope.settings import Settings

LINES = "TELESCOPE_TEXT_FIELD=opinión\r\nTELESCOPE_SUMMARY_LANGUAGE=EU\r\n"


@pytest.fixture
def env_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".env"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_env_file_from_windows_is_read_from_its_first_line(env_file, encoding):
    env_file.write_bytes(LINES.encode(encoding))
    settings = Settings.load()
    assert (settings.text_field, settings.summary_language) == ("opinión", "eu")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_an_env_file_in_another_encoding_gets_one_line(env_file, invoke, encoding):
    env_file.write_bytes(LINES.encode(encoding))
    result = invoke("score", "posts.csv")
    assert result.returncode == 2
    assert result.stderr == "Error: The file .env is not in UTF-8. Save it as UTF-8.\n"


def test_a_summary_is_in_one_of_the_six_languages():
    with pytest.raises(UserError, match=r"TELESCOPE_SUMMARY_LANGUAGE .* 'gl'"):
        Settings.load(summary_language="fr")
