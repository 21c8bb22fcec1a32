import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pyarrow
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from telescope import UserError
from telescope.files import FileFormat, InputFile, PostFields, posts_of, read_posts
from tests.support.hostile_files import parquet, workbook

POSTS = [("007", "NA"), ("8", 'Dijo: "sí, claro"\ny se fue; adiós'), ("9", "null")]
CLEAN = 'id,text\n007,NA\n8,"Dijo: ""sí, claro""\ny se fue; adiós"\n9,null\n'
SEMICOLONS = 'id;text\n007;NA\n8;"Dijo: ""sí, claro""\ny se fue; adiós"\n9;null\n'
JSON_LINES = "".join(json.dumps({"id": name, "text": text}) + "\n" for name, text in POSTS)
RECORDS = [{"id": name, "text": text} for name, text in POSTS]
SPARK = CLEAN.replace('""', '\\"')
R = '"id","text"\n"1","007","NA"\n"2","8","Dijo: \\"sí, claro\\"\ny se fue; adiós"\n"3",9,"null"\n'
AWKWARD = Path(__file__).parents[2] / "data" / "awkward-files"


def zstd_with_a_long_window(content):
    """As Reddit's dumps are packed. A stream of unknown size keeps the window that was asked."""
    parameters = zstandard.ZstdCompressionParameters(window_log=31)
    packer = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    packed = packer.compress(content) + packer.flush()
    assert zstandard.get_frame_parameters(packed).window_size == 2**31
    return packed


def archive(kind, content=JSON_LINES):
    written = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(written, "w") as packed:
            packed.writestr("a.csv", CLEAN)
    else:
        with tarfile.open(fileobj=written, mode="w:gz") as packed:
            (entry := tarfile.TarInfo("posts")).size = len(content)
            packed.addfile(entry, io.BytesIO(content.encode()))
    return written.getvalue()


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content, columns=None, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        posts = posts_of(InputFile(tmp_path / name, **options), columns or PostFields())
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
    "unpacked-by-a-browser.jsonl.gz": JSON_LINES,
    "packed.csv.bz2": bz2.compress(CLEAN.encode()),
    "packed.xz": lzma.compress(JSON_LINES.encode()),
    "RC_2024-03.zst": zstd_with_a_long_window(JSON_LINES.encode()),
    "commas.jsonl": JSON_LINES.replace("\n", ",\n"),
    "array.json": json.dumps(RECORDS),
    "indented-array": "\n" + json.dumps(RECORDS, indent=2),
    "array.json.gz": gzip.compress(json.dumps(RECORDS).encode()),
    "from-jq.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "script.js": f"const posts = {json.dumps(RECORDS)};\n",
    "spark.csv": SPARK,
    "spark.tsv": SPARK.replace(", ", "@").replace(",", "\t").replace("@", ", "),
    "r.csv": R,
    "r-default.txt": R.replace('",', '" ').replace("9,", "9 "),
    "r-write-csv.csv": '"",' + R.replace('\\"', '""'),
    "posts.parquet": parquet(pyarrow.Table.from_pylist(RECORDS)),
    "parquet.gz": gzip.compress(parquet(pyarrow.Table.from_pylist(RECORDS))),
    "book.XLSX": workbook(posts=[["March"], [], ["id", "text"], *POSTS[:2], [9, "null"]], empty=[]),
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
    columns = PostFields(text="data.post.text")
    assert read("a.jsonl", '{"data": {"post": {"text": "hi"}}}', columns) == [("1", "hi")]


def test_a_header_matches_however_its_accents_are_coded(read):
    assert read("a.csv", "OPINIO\u0301N\nhi\n", PostFields(text="opinión")) == [("1", "hi")]


def test_a_language_may_be_a_name_and_an_unknown_one_draws_one_warning(tmp_path, capsys):
    typed = ["ES", "pt-BR", "Ingle\u0301s", "ｅｕ", "", "es.", "es."]
    (tmp_path / "a.csv").write_text("text,lang\n" + "".join(f"a,{t}\n" for t in typed), "utf-8")

    posts = read_posts(tmp_path / "a.csv", PostFields(language="lang"))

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
        ("wide.csv", CLEAN.encode("utf-16"), "Line 1 .* --encoding"),
        ("other.csv", "id,body\n1,a\n", "no column 'text'; it has 'id', 'body'"),
        ("twice.csv", "text,Text\na,b\n", "two columns"),
        ("wide.jsonl", JSON_LINES.encode("utf-16"), "Line 1 .* --encoding"),
        ("other.txt", "id,body\n1,a\n", "no column 'text'; it has 'id', 'body'"),
        ("other.xlsx", workbook(a=[["id", "body"], [1, "a"]]), "it has 'id', 'body'"),
        ("wrapped.json", json.dumps({"data": RECORDS}), "--rows: 'data'"),
        ("cut.json", json.dumps(RECORDS, indent=2)[:-9], "from line 10 on"),
        ("fenced.json", f"```json\n{json.dumps(RECORDS)}\n```", "Line 1: .* Markdown fence"),
        ("unclosed.json", json.dumps(RECORDS)[:-1], "cut short"),
        ("strings.json", '["a", "b"]', "export it as CSV or JSON"),
        ("book.XLSX", b"PK", "export it as CSV"),
        ("posts.zip", archive("zip"), "Unpack it"),
        ("posts.tgz", archive("tar"), "Unpack it"),
        ("table.tgz", archive("tar", CLEAN), "Unpack it"),
        ("twice.gz", gzip.compress(gzip.compress(CLEAN.encode())), "Unpack"),
        ("posts.lz4", b'\x04"M\x18d@\xa7\x0a\0\0\x80one post\n', "Unpack"),
        ("feed.txt", '<?xml version="1.0"?>\n<posts>\n', "XML"),
        ("dump.txt", '<posts>\n<row Body="a, text, b"/>\n', "XML"),
        ("code.txt", "window.posts = load();\n", "JavaScript"),
        ("python.txt", "{'text': 'a'}\n", "data of a kind"),
        ("cut.parquet", SAME_POSTS["posts.parquet"][:-9], "damaged Parquet"),
        ("cut.xlsx", SAME_POSTS["book.XLSX"][:-99], "damaged workbook"),
        *[
            (f"cut-{name}", SAME_POSTS[name][:-9], "cut or damaged")
            for name in ("packed.csv.bz2", "packed.xz", "RC_2024-03.zst")
        ],
        ("cut.csv.gz", gzip.compress(CLEAN.encode())[:-12], "damaged gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_a_file_that_cannot_be_read_gets_its_cause(read, name, content, cause):
    with pytest.raises(UserError, match=cause):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "column"),
    [
        *[(name, "text") for name in ("array.json", "posts.jsonl.bz2")],
        *[(name, "text") for name in ("r-write-table.csv", "spark.csv")],
        ("string-in-string.jsonl", "from_json(payload).text"),
        ("tweets.js", "tweet.full_text"),
    ],
)
def test_an_export_gives_the_clean_posts_or_names_the_column_that_does(name, column, capsys):
    own_id = column.replace("full_text", "id_str").replace("text", "id")
    posts = read_posts(AWKWARD / name, PostFields(column, own_id))
    assert list(posts) == list(read_posts(AWKWARD / "clean.jsonl"))
    assert capsys.readouterr().err == ""
    if column != "text":
        with pytest.raises(UserError) as refused:
            list(read_posts(AWKWARD / name))
        assert repr(column) in str(refused.value)


@pytest.mark.parametrize(
    "first",
    [
        (AWKWARD / "two-posts.txt").read_text("utf-8").splitlines()[0],
        "<p>Hola</p>",
        "<3 gracias",
        "[foto] qué día",
        "Gracias",
        '"Hi" she said by text "bye"',
    ],
)
def test_prose_is_not_taken_for_another_format(read, first):
    assert read("a.txt", f"{first}\nYes, Sam, thanks.\n") == [
        ("1", first),
        ("2", "Yes, Sam, thanks."),
    ]


def test_a_backslash_is_text_in_a_file_that_doubles_its_quotes(read):
    assert read("a.csv", 'id,text\n1,"a, C:\\"\n2,"\\""\\\\"\n') == [
        ("1", "a, C:\\"),
        ("2", '\\"\\\\'),
    ]


def test_two_stray_quotes_that_join_rows_draw_a_warning(read, capsys):
    read("a.csv", 'id,text\n1,"a\n2,b\n3,c"\n')
    assert "look like rows, up to line 4" in capsys.readouterr().err


def test_an_extra_cell_is_a_row_name_only_if_the_first_row_has_one(read, capsys):
    assert read("a.csv", '"id","text"\n"1","a"\n"2","b","c"\n') == [("1", "a")]
    assert "it has 3 cells" in capsys.readouterr().err


def test_an_array_keeps_its_line_numbers_and_what_only_python_writes(read, capsys):
    records = [{"text": "a\ud83d", "n": float("nan")}, 7, {"text": "b", "id": 10**20}]
    assert read("a.json", json.dumps(records, indent=1)) == [("1", "a\ufffd"), (str(10**20), "b")]
    assert "row 2 (line 6) was left out: it is not a JSON object" in capsys.readouterr().err


@pytest.mark.parametrize("indent", [None, 1])
def test_a_long_array_is_streamed_whole(tmp_path, monkeypatch, indent):
    monkeypatch.setattr("telescope.files.formats.opening.MAX_RECORD_BYTES", 1000)
    texts = [f'{number} "],[{{' * (number % 9) for number in range(5000)]
    (tmp_path / "a.json").write_text(json.dumps([{"text": text} for text in texts], indent=indent))
    posts = posts_of(file := InputFile(tmp_path / "a.json"), PostFields())

    assert next(posts).text == texts[0]
    assert file.share_read < 0.5
    assert [post.text for post in posts] == texts[1:]


@pytest.mark.parametrize(("name", "row"), [("a.jsonl", '{"text": "%s"}\n'), ("a.txt", "%s\n")])
def test_a_line_past_the_limit_costs_no_other(read, capsys, name, row):
    content = row % "a" + row % ("b" * 9_000_000) + row % "c"
    assert read(name, content) == [("1", "a"), ("3", "c")]
    assert "row 2 (line 2) was left out: it is longer than" in capsys.readouterr().err


def test_every_sheet_with_the_column_is_read_and_named(read, capsys):
    book = workbook(notes=[["Read me"]], may=[["text"], ['a, "b"']], june=[["n", "text"], [1, 2.5]])
    assert read("a.xlsx", book) == [("1", 'a, "b"'), ("2", "2.5")]
    assert "sheet 'june', one of 3" in capsys.readouterr().err


def test_typed_values_arrive_as_json_would_hold_them(tmp_path):
    time = datetime(2024, 3, 5, 18, 30, tzinfo=UTC)
    nanoseconds = pyarrow.array([1709663400 * 10**9 + 1], pyarrow.timestamp("ns", "UTC"))
    columns = {"text": [b"hola"], "at": nanoseconds, "user": [{"id": 7}], "n": [float("nan")]}
    (tmp_path / "a.parquet").write_bytes(parquet(pyarrow.table(columns)))
    rows = [["text", "at", "user"], ["hola", time.replace(tzinfo=None), 7]]
    (tmp_path / "a.xlsx").write_bytes(workbook(posts=rows))

    [post] = read_posts(tmp_path / "a.parquet", PostFields(author="user.id", time="at", keep=["n"]))
    assert (post.text, post.author, post.time, post.fields) == ("hola", "7", time, {"n": None})
    [post] = read_posts(tmp_path / "a.xlsx", PostFields(author="user", time="at"))
    assert (post.text, post.author, post.time) == ("hola", "7", time)


@given(texts=st.lists(st.text('añ ,"\n', min_size=1).filter(str.strip), max_size=5))
def test_what_spark_wrote_reads_back(tmp_path_factory, texts):
    texts = ['"sí", dijo \\o/', *texts]
    escaped = (text.replace("\\", "\\\\").replace('"', '\\"') for text in texts)
    file = tmp_path_factory.getbasetemp() / "spark.csv"
    file.write_bytes(("id,text\n" + "".join(f'1,"{text}"\n' for text in escaped)).encode())

    assert [post.text for post in read_posts(file)] == texts


def test_a_field_that_no_post_has_draws_a_warning(read, capsys):
    assert read("a.jsonl", JSON_LINES, PostFields(author="user", keep=["id"])) == POSTS
    assert "has 'user'. Check the column's name" in capsys.readouterr().err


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
