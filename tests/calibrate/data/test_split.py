from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrate.data.examples import Example
from calibrate.data.splitting import split_examples
from telescope.text.sameness import text_key
from tests.support.failing_writes import FAULTS, assert_one_plain_line, fail_each_write
from tests.support.synthetic import read_rows, text_rows, write_rows

SHARES = {"train": 0.6, "calibration": 0.2, "test": 0.2}
EXAMPLES = st.builds(
    Example,
    text=st.text("aAb ", min_size=1, max_size=4),
    label=st.sampled_from(["human", "machine"]),
    language=st.sampled_from(["es", "eu"]),
    group=st.none() | st.text("xyz", min_size=1, max_size=2),
)


@given(st.lists(EXAMPLES), st.integers(0, 9))
def test_no_row_is_lost_and_no_group_or_text_is_in_two_parts(examples, seed):
    parts = split_examples(examples, SHARES, seed).values()

    assert sorted(id(row) for part in parts for row in part) == sorted(map(id, examples))
    for tie in (lambda row: row.group, lambda row: text_key(row.text)):
        homes = Counter(value for part in parts for value in set(map(tie, part)) - {None})
        assert set(homes.values()) <= {1}


def test_each_part_gets_its_share_of_every_language_and_label(invoke, tmp_path):
    data = write_rows(tmp_path / "a.jsonl", text_rows(100, "es") + text_rows(10, "eu", seed=1))

    for folder, seed in (("first", 1), ("again", 1), ("other", 2)):
        assert invoke("split", data, "--out", tmp_path / folder, "--seed", seed).returncode == 0

    test = read_rows(tmp_path / "first/test.jsonl")
    assert Counter((row["language"], row["label"]) for row in test) == {
        ("es", "human"): 10,
        ("es", "machine"): 10,
        ("eu", "human"): 1,
        ("eu", "machine"): 1,
    }
    assert test == read_rows(tmp_path / "again/test.jsonl")
    assert test != read_rows(tmp_path / "other/test.jsonl")


def test_copies_that_differ_in_case_spacing_or_coding_stay_together():
    copies = [Example(text) for text in ("Qué día", "QUÉ  DÍA", "Que\u0301\xa0di\u0301a")]

    assert sorted(map(len, split_examples(copies, SHARES).values())) == [0, 0, 3]


def test_an_input_is_not_overwritten(invoke, tmp_path):
    data = write_rows(tmp_path / "train.jsonl", text_rows(20))

    result = invoke("split", data, "--out", tmp_path)

    assert (result.returncode, len(read_rows(data))) == (2, 20)
    assert "would be overwritten" in result.stderr


def test_one_group_cannot_be_split(invoke, tmp_path):
    data = write_rows(tmp_path / "a.jsonl", [row | {"group": "g"} for row in text_rows(20)])

    result = invoke("split", data, "--out", tmp_path / "parts")

    assert result.returncode == 2
    assert "too few separate groups" in result.stderr


def test_other_parts_are_replaced_only_when_told_to_and_then_all_or_none(invoke, tmp_path):
    command = "split", write_rows(tmp_path / "a.jsonl", text_rows(20)), "--out", tmp_path
    train, test = tmp_path / "train.jsonl", tmp_path / "test.jsonl"
    assert invoke(*command).returncode == invoke(*command).returncode == 0
    assert invoke(*command, "--seed", 1).returncode == 2
    edited = test.read_text() + '{"text": "one more"}\n'
    test.write_text(edited)
    train.unlink()

    assert "test.jsonl holds something else" in invoke(*command).stderr

    assert (train.exists(), test.read_text()) == (False, edited)
    assert invoke(*command, "--overwrite").returncode == 0
    assert len(read_rows(test)) == 4


def test_copies_in_other_markup_stay_together_and_keep_it(invoke, tmp_path):
    texts = [tags.format(row["text"]) for row in text_rows(20) for tags in ("<p>{}</p>", "{}<br>")]
    data = write_rows(tmp_path / "a.jsonl", [{"text": text} for text in texts])

    assert invoke("split", data, "--out", tmp_path, "--markup", "html").returncode == 0

    parts = [{row["text"] for row in read_rows(tmp_path / f"{part}.jsonl")} for part in SHARES]
    assert set().union(*parts) == set(texts)
    for part in parts:
        assert [text in part for text in texts[::2]] == [text in part for text in texts[1::2]]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_write_leaves_one_whole_split_and_one_plain_line(invoke, tmp_path, fault):
    data, out = write_rows(tmp_path / "a.jsonl", text_rows(20)), tmp_path / "parts"
    command = "split", data, "--out", out, "--overwrite", "--markup", "plain"
    invoke(*command)

    assert_one_plain_line(fail_each_write(out, lambda: invoke(*command, "--seed", 1), fault))
