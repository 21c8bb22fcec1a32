import csv

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from telescope.errors import UserError
from telescope.files.decisions import Decision, guarded, read_decisions

HEADER = "post_id,decision,kind,chance\n"


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "d.csv").write_text(text, "utf-8")
        return read_decisions(tmp_path / "d.csv")

    return run


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "p-1,machine,account,\np-2,human,audit,0.005\n",
        "\ufeffPost ID;Decision;Kind;Chance\r\np-1;Machine;Account;\r\n;;\r\np-2;HUMAN;Audit;0,005",
        "March\n" + HEADER + "p-1,machine,account,\np-2,human,audit,0.5%\np-3,,post,\n",
        HEADER + "p-2,human,audit,5E-03\n" + HEADER + "p-1,machine,account,\np-2,human,account,\n",
    ],
)
def test_the_file_reads_the_same_after_a_spreadsheet_or_joined_to_another(read, text):
    assert dict(read(text)) == {
        "p-1": Decision("machine", "account"),
        "p-2": Decision("human", "audit", 0.005),
    }


@pytest.mark.parametrize("chance", ["0", "2", "nan", "often"])
def test_a_row_with_an_impossible_chance_is_left_out_by_name(read, capsys, chance):
    assert list(read(HEADER + f"p-1,human,audit,{chance}\np-2,human,post,\n")) == ["p-2"]
    assert f"its chance, '{chance}'" in capsys.readouterr().err


def test_a_file_with_nothing_decided_is_empty_and_cannot_be_joined(read):
    assert not read(HEADER)
    with pytest.raises(UserError, match="no rows with a decision"):
        read(HEADER + "p-1,,post,\n").for_posts(["p-1"])


@pytest.mark.parametrize(
    "post", ["=1+1", "+1", "-1", "@a", "\t=a", "007", "1234567890123456789", "3-4", "1e5", "'=a"]
)
def test_an_id_that_a_spreadsheet_would_run_or_rewrite_is_guarded(post):
    assert guarded(post) == f"'{post}"


@pytest.mark.parametrize("post", ["p-17", "17", "0", "3fa9", "at://did:plc:a/b", "'tis"])
def test_other_ids_are_written_as_they_are(post):
    assert guarded(post) == post


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sets(st.text("'=-@01.e a,\"ñ", min_size=1, max_size=4).map(str.rstrip), min_size=1))
@example({"=a", "'=a", "''=a", "1", "'1", "1.77E+18"})
def test_every_id_survives_the_round_trip(tmp_path_factory, posts):
    decided = {post: ["human", "machine"][n % 2] for n, post in enumerate(sorted(posts - {""}))}
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [(guarded(post), truth) for post, truth in decided.items()]
        csv.writer(file).writerows([("post_id", "decision"), *rows])

    assert {post: each.truth for post, each in read_decisions(path).items()} == decided
