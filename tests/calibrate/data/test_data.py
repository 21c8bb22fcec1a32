import pytest

from calibrate.data.cropping import LONGEST, SHORTEST, cropped
from calibrate.data.examples import DataOptions, Example, read_examples, sample
from telescope import UserError
from tests.support.synthetic import text_rows, write_rows


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        (tmp_path / "data.csv").write_text(content, "utf-8")
        return read_examples([tmp_path / "data.csv"], DataOptions(**options))

    return write_and_read


def test_labels_and_languages_are_read_in_any_spelling(read):
    examples = read("Text,LABEL,Language\nNA, Human ,ES\nb,GENERATED,pt-BR\nc,machine,Galego\n")

    assert [(each.text, each.label, each.language) for each in examples] == [
        ("NA", "human", "es"),
        ("b", "machine", "pt"),
        ("c", "machine", "gl"),
    ]


def test_zero_and_one_are_never_guessed(read):
    content = "text,label\na,0\nb,1.0\n"

    with pytest.raises(UserError, match="--machine-label"):
        read(content)
    assert [each.label for each in read(content, machine_labels=["0"])] == ["machine", "human"]
    assert [each.label for each in read(content, machine_labels=["1"])] == ["human", "machine"]
    assert read("text,label\na,0\n", machine_labels=["1"])[0].label == "human"


@pytest.mark.parametrize("labels", [("human", "gpt", "llama"), ("0", "gpt", "llama"), ("1", "1")])
def test_a_label_that_was_not_named_does_not_become_human(read, labels):
    with pytest.raises(UserError, match="Cannot tell"):
        read("text,label\n" + "".join(f"a,{label}\n" for label in labels), machine_labels=["gpt"])


def test_a_row_without_a_label_is_named_and_many_stop_the_run(read, capsys):
    assert len(read("text,label\na,human\nb,\nc,machine\n")) == 2
    assert "row 2 (line 3) was left out: it has no label" in capsys.readouterr().err
    with pytest.raises(UserError, match="2 of the 3 rows"):
        read("text,label\na,human\nb,\nc,\n")


def test_a_written_example_reads_back_without_options(read, tmp_path):
    [example] = read(
        "body,class,label,id\nhi,human,spam,007\n", text_column="body", label_column="class"
    )

    [again] = read_examples([write_rows(tmp_path / "again.jsonl", [example.to_record()])])

    assert again == Example("hi", "human", id="007", columns={"original_label": "spam"})


def test_a_larger_limit_keeps_the_rows_of_a_smaller_one_in_any_order(capsys):
    examples = [
        Example(row["text"], language=name) for name in ("es", "en") for row in text_rows(30)
    ]

    few, more = sample(examples, 5), sample(examples[::-1], 20)

    assert few == more[:5] + more[20:25]
    assert "Left out: en 25, es 25" in capsys.readouterr().err


def test_cropping_cuts_its_share_at_a_word():
    examples = [Example(f"{number} " + "word " * 100) for number in range(400)]

    cut = [after.text for each in examples if (after := cropped(each, 0.25, seed=0)) != each]

    assert 70 < len(cut) < 130
    assert all(SHORTEST - 5 <= len(text) <= LONGEST and text.endswith(" word") for text in cut)
