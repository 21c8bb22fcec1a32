import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope import UserError
from telescope.files import FileFormat, InputFile, PostColumns, posts_of, read_posts

POSTS = [("007", "NA"), ("8", 'Dijo: "sí, claro"\ny se fue; adiós'), ("9", "null")]
CLEAN = 'id,text\n007,NA\n8,"Dijo: ""sí, claro""\ny se fue; adiós"\n9,null\n'
SEMICOLONS = 'id;text\n007;NA\n8;"Dijo: ""sí, claro""\ny se fue; adiós"\n9;null\n'
JSON_LINES = "".join(json.dumps({"id": name, "text": text}) + "\n" for name, text in POSTS)


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content, columns=None, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        posts = posts_of(InputFile(tmp_path / name, **options), columns or PostColumns())
        return [(post.id, post.text) for post in posts]

    return write_and_read


SAME_POSTS = {
    "clean.csv": CLEAN,
    "semicolons.csv": SEMICOLONS,
    "tabs.tsv": SEMICOLONS.replace("; ", "@").replace(";", "\t").replace("@", "; "),
    "byte-order-mark.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "empty-rows.csv": "\n" + CLEAN.replace("NA\n", "NA\n\n,\n") + ",\n",
    "title.csv": "Posts of March;\n;\n" + SEMICOLONS,
    "excel-hint.csv": "sep=;\n" + SEMICOLONS,
    "capitals.CSV": CLEAN.replace("id,text", "ID, Text"),
    "joined.csv": CLEAN.replace("9,null", "id,text\n9,null"),
    "no-suffix": CLEAN,
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.jsonl": JSON_LINES,
    "lines.txt": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "packed.gz": gzip.compress(JSON_LINES.encode()),
}


@pytest.mark.parametrize("name", SAME_POSTS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, name, capsys):
    assert read(name, SAME_POSTS[name]) == POSTS
    assert capsys.readouterr().err == ""


def test_plain_text_is_a_post_a_line(read):
    assert read("a.txt", 'one, two  \n\n"three\n') == [("1", "one, two"), ("2", '"three')]


def test_format_overrides_the_name(read):
    assert read("a.csv", "text\nb\n", file_format=FileFormat.TEXT) == [("1", "text"), ("2", "b")]


def test_a_column_may_be_a_path_into_json(read):
    columns = PostColumns(text="data.post.text")
    assert read("a.jsonl", '{"data": {"post": {"text": "hi"}}}', columns) == [("1", "hi")]


def test_a_header_matches_however_its_accents_are_coded(read):
    assert read("a.csv", "OPINIO\u0301N\nhi\n", PostColumns(text="opinión")) == [("1", "hi")]


def test_a_language_may_be_a_name_and_an_unknown_one_draws_one_warning(tmp_path, capsys):
    typed = ["ES", "pt-BR", "Ingle\u0301s", "ｅｕ", "", "es.", "es."]
    (tmp_path / "a.csv").write_text("text,lang\n" + "".join(f"a,{t}\n" for t in typed), "utf-8")

    posts = read_posts(tmp_path / "a.csv", PostColumns(language="lang"))

    assert [post.language for post in posts] == ["es", "pt", "en", "eu", None, None, None]
    [warning] = capsys.readouterr().err.splitlines()
    assert "row 6 (line 7): 'es.' is not a language code" in warning


def test_quotes_in_unquoted_tsv_are_text(read):
    assert read("a.tsv", 'id\ttext\n1\t"Go, he said\n2\t"No" I said\n') == [
        ("1", '"Go, he said'),
        ("2", '"No" I said'),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b'2,"never closed', "a quote is not closed"),
        (b"2,one,too many", "it has 3 cells, and the header has 2"),
        (b"2,caf\xe9", "it is not UTF-8"),
    ],
)
def test_a_broken_row_is_named_and_costs_no_other(read, capsys, row, cause):
    assert read("a.csv", b"id,text\n1,a\n" + row + b"\n3,c\n") == [("1", "a"), ("3", "c")]
    assert f"row 2 (line 3) was left out: {cause}" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_when_named(read, encoding):
    assert read("a.csv", CLEAN.encode(encoding), encoding=encoding) == POSTS


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("wide.csv", CLEAN.encode("utf-16"), "--encoding utf-16"),
        ("other.csv", "id,body\n1,a\n", "no column 'text'; it has 'id', 'body'"),
        ("twice.csv", "text,Text\na,b\n", "two columns"),
        ("array.json", '[{"text": "a"}]', "not JSON Lines"),
        ("book.XLSX", b"PK", "export it as CSV"),
        ("cut.csv.gz", gzip.compress(CLEAN.encode())[:-12], "damaged gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_a_file_that_cannot_be_read_gets_its_cause(read, name, content, cause):
    with pytest.raises(UserError, match=cause):
        read(name, content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.csv: No such file"):
        list(read_posts(tmp_path / "absent.csv"))


@given(
    texts=st.lists(st.text('añ ,;\t"\n|\u2028', min_size=1).filter(str.strip), min_size=1),
    delimiter=st.sampled_from(",;"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_reads_back(tmp_path_factory, texts, delimiter, quoting):
    written = io.StringIO()
    writer = csv.writer(written, delimiter=delimiter, quoting=quoting)
    writer.writerows([("id", "text"), *enumerate(texts)])
    file = tmp_path_factory.getbasetemp() / "written.csv"
    file.write_bytes(written.getvalue().encode())

    assert [post.text for post in read_posts(file)] == texts


@given(content=st.lists(st.sampled_from([*'a,"\n\r\t\0{}', "text", "\udce9"])).map("".join))
def test_any_bytes_give_posts_or_a_one_line_error(tmp_path_factory, content):
    file = tmp_path_factory.getbasetemp() / "any"
    file.write_bytes(content.encode(errors="surrogateescape"))
    try:
        assert all("\udce9" not in post.text for post in read_posts(file))
    except UserError as error:
        assert "\n" not in str(error)
