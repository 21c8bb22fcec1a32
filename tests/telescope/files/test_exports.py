"""What spreadsheets and chat programs do to dates, ids and texts."""

import io
import json
from datetime import UTC, date, datetime

import pytest
import xlsxwriter

from telescope import UserError
from telescope.files import InputFile, PostFields, posts_of
from tests.support.hostile_files import workbook

FIFTH, LATER = datetime(2024, 3, 5, 18, 30, tzinfo=UTC), datetime(2024, 3, 25, tzinfo=UTC)


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content, **fields):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(posts_of(InputFile(tmp_path / name), PostFields(**fields)))

    return write_and_read


@pytest.fixture
def times(read):
    def of(*written):
        table = "text;at\n" + "".join(f"a;{time}\n" for time in written)
        return [post.time for post in read("a.csv", table, time="at")]

    return of


@pytest.mark.parametrize(
    ("fifth", "later"),
    [
        ("05/03/2024 18:30", "25/03/2024"),
        ("3/5/2024 6:30 PM", "3/25/2024 12:00 AM"),
        ("5.3.24, 18:30", "25.3.24"),
        ("18:30 05-03-2024", "25-03-2024"),
        ("45356.7708333333", "45376"),
    ],
)
def test_any_row_of_a_column_settles_the_order_of_its_dates(times, capsys, fifth, later):
    assert times(fifth, "", fifth, later, fifth) == [FIFTH, None, FIFTH, LATER, FIFTH]
    assert times(later, fifth) == [LATER, FIFTH]
    assert capsys.readouterr().err == ""


def test_dates_that_read_one_way_need_no_order(times):
    same_both_ways = datetime(2024, 3, 3, tzinfo=UTC)
    read = times("03/03/2024", "2024-03-05 18:30", "25/03/2024", "03/25/2024")
    assert read == [same_both_ways, FIFTH, LATER, LATER]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (["2024-03-25", "05/03/2024"], "'05/03/2024' on line 3 may have its day or its month"),
        (["25/03/2024", "05/03/2024", "03/25/2024"], "line 2 has its day first and .* line 4"),
    ],
)
def test_dates_whose_order_no_row_settles_are_refused(times, written, cause):
    with pytest.raises(UserError, match=cause):
        times(*written)


def test_a_workbooks_date_cells_are_read_however_they_are_shown(read, capsys):
    with xlsxwriter.Workbook(written := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, ["text", "at"])
        for row, shown in enumerate(["dd/mm/yyyy hh:mm", "m/d/yy", 22, "General"], 3):
            sheet.write(row, 1, "a")
            sheet.write(row, 2, FIFTH.replace(tzinfo=None), book.add_format({"num_format": shown}))
        sheet.write_row(7, 1, ["a", date(2024, 3, 25)], book.add_format({"num_format": 14}))
        sheet.write(9, 1, 7, book.add_format())
        sheet.write(50_000, 30, "a note, far from the table")

    posts = read("a.xlsx", written.getvalue(), time="at")

    assert [post.time for post in posts] == [*[FIFTH] * 4, LATER, None]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("column", ["id", "author"])
@pytest.mark.parametrize("rounded", ["1.77E+18", "1,77E+18", "2E+17", 1.77e18, 1234567890123456])
def test_ids_that_a_spreadsheet_rounded_are_refused(read, column, rounded):
    rows = [[], ["", "text", "who"], ["", "a", rounded]]
    name, content = "a.csv", f"\ntext;who\na;{rounded}\n"
    if not isinstance(rounded, str):
        name, content = "a.xlsx", workbook(posts=rows)
    with pytest.raises(UserError, match=r"line 3\): a spreadsheet has rounded 'who'"):
        read(name, content, **{column: "who"})


def test_long_ids_that_are_whole_and_names_like_numbers_stay(read):
    ids = ["1221876543210987777", "1e18", 999_999_999_999_999]
    posts = read("a.xlsx", workbook(posts=[["id", "text"], *([each, "a"] for each in ids)]))
    assert [post.id for post in posts] == list(map(str, ids))


def test_a_text_in_pieces_is_joined_and_many_posts_are_not(read, capsys):
    pieces = ["Ven a ", {"type": "bold", "text": "Oporto"}, "."]
    assert read("a.json", json.dumps([{"text": pieces}]))[0].text == "Ven a Oporto."
    chat = json.dumps({"messages": [{"text": "a"}, {"text": "b"}]})
    assert read("a.json", chat, text="messages[].text") == []
    assert "is not a string" in capsys.readouterr().err


def test_a_table_in_another_encoding_stops_at_its_first_accent(invoke, tmp_path):
    table = "id,text\n" + "1,a\n" * 5000 + "2,café\n3,c\n"
    (tmp_path / "a.csv").write_bytes(table.encode("cp1252"))

    result = invoke("split", tmp_path / "a.csv", "--out", tmp_path / "out")

    assert (result.returncode, (tmp_path / "out").exists()) == (2, False)
    assert result.stderr.startswith("Error: Line 5002 of ")
    assert "--encoding" in result.stderr
