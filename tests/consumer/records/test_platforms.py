"""The platforms' settings read a file of events as they read a topic."""

import shutil

import pytest

from consumer.records.reader import PassedOver, Record, RecordReader
from consumer.settings import ServiceSettings
from telescope import Post
from telescope.files import EventRules, InputFile, PostFields
from telescope.files.posts import posts_and_deletions
from tests.support.instance import ROOT

SETTINGS = sorted((ROOT / "examples" / "platforms").glob("*.env"))


def comparable(item):
    if isinstance(item, Post):
        return item.id, item.text, item.language, item.author, item.time, item.fields
    return item


@pytest.mark.parametrize("file", SETTINGS, ids=lambda file: file.stem)
def test_a_copied_env_file_reads_the_sample_file_as_it_reads_records(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(file, ".env")
    settings, events = ServiceSettings.load(), file.with_suffix(".jsonl")
    reader = RecordReader(settings, pytest.fail)
    lines = events.read_bytes().splitlines()
    read = [reader.read(Record("posts", 0, 0, 0, None, line, [])) for line in lines]
    rules = EventRules.from_settings(settings)
    of_file = posts_and_deletions(InputFile(events), PostFields.from_settings(settings), rules)

    expected = [comparable(each) for each in read if each != PassedOver()]
    assert list(map(comparable, of_file)) == expected != []
    assert f"platforms/{file.name}" in (ROOT / "docs" / "platforms.md").read_text("utf-8")
