import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope import UserError
from telescope.files import InputFile

POSTS = [{"id": 1, "text": "uno"}, {"id": 2, "text": "dos"}]
CHAT = {"guild": {"roles": [{"n": 1}], "tags": ["a"]}, "messages": POSTS, "count": 2}
any_json = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text('a"\\[]{},:\n'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('a"[{.'), inner),
    max_leaves=8,
)


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, rows=None, name="a.json"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [row.values for row in InputFile(tmp_path / name, rows=rows).rows("text")]

    return write_and_read


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (json.dumps(CHAT), "messages"),
        (json.dumps(CHAT, indent=2), "Messages[]"),
        (gzip.compress(json.dumps(CHAT).encode()), "messages"),
        (f"var chat = {json.dumps(CHAT)};", "messages"),
        (json.dumps({"data": {"the posts": POSTS}}), 'data."the posts"'),
        ("".join(json.dumps({"data": [post]}) + "\n" for post in POSTS), "data"),
        (json.dumps([{"data": [post]} for post in POSTS]), "data"),
        (json.dumps({"list": [{"n": 0}, *({"in": [post]} for post in POSTS)]}), "list[].in"),
    ],
)
def test_rows_names_the_list_of_posts_inside_an_object(read, capsys, content, rows):
    assert read(content, rows) == POSTS
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("size", ["small", "many", "long"])
def test_without_it_the_refusal_names_the_lists(read, monkeypatch, indent, size):
    monkeypatch.setattr("telescope.events.decoding.MAX_CONTAINERS", 100)
    posts = {"small": POSTS, "many": [{}] * 101, "long": [{"text": "a" * 9000}] * 1000}[size]
    with pytest.raises(UserError, match=r"--rows: 'guild\.roles', 'messages'"):
        read(json.dumps(CHAT | {"messages": posts}, indent=indent))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(CHAT), "no list 'posts'; its lists are 'guild.roles', 'messages'"),
        (json.dumps({"posts": 2}), "no list 'posts'; it has none"),
        (json.dumps({"posts": POSTS}, indent=1)[:-9], "from line 7 on: .* cut short"),
        (json.dumps({"posts": POSTS})[:-1], "cut short"),
        ('{"a": ' * 200, "nested over 100 deep"),
        ("id,text\n1,a\n", "is not JSON"),
    ],
)
def test_a_wrong_list_or_a_broken_document_gets_its_cause(read, content, cause):
    with pytest.raises(UserError, match=cause):
        read(content, "posts")


@given(before=any_json, after=any_json, indent=st.sampled_from([None, 0, 2]))
def test_nothing_around_the_list_changes_it(tmp_path_factory, before, after, indent):
    file = tmp_path_factory.getbasetemp() / "around.json"
    file.write_text(json.dumps({"a": before, "posts": POSTS, "z": after}, indent=indent))
    assert [row.values for row in InputFile(file, rows="posts").rows("text")] == POSTS


@pytest.mark.parametrize("indent", [None, 1])
def test_an_object_larger_than_a_row_may_be_is_streamed(tmp_path, monkeypatch, indent):
    for module in ("opening", "json_document"):
        monkeypatch.setattr(f"telescope.files.formats.{module}.MAX_RECORD_BYTES", 999)
    posts = [{"text": f"{number}"} for number in range(9000)]
    skipped = [0, [number * 1.5e300 for number in range(2000)]]
    (tmp_path / "a").write_text(json.dumps({"a": skipped, "posts": posts}, indent=indent))
    rows = (file := InputFile(tmp_path / "a", rows="posts")).rows("text")

    assert next(rows).values == posts[0]
    assert file.share_read < 0.5
    assert [row.values for row in rows] == posts[1:]
