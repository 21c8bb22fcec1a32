import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrate.data.examples import Example, identified_language, read_examples
from calibrate.mirroring.local_model import LocalWriter
from calibrate.mirroring.vetting import fault_of, is_refusal, trimmed
from calibrate.mirroring.writer import Request
from telescope.settings import Settings
from tests.support.synthetic import read_rows, write_rows

# Model-written.
POST = "We stayed {} nights by the harbour and the breakfast was cold every single morning."
REPLY = "Our room faced the old market, and the staff could not have been kinder to the children."


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def mirror(invoke, server, tmp_path, out):
    server.usual = REPLY

    def run(count, *options):
        data = write_rows(
            tmp_path / "posts.jsonl", [{"text": POST.format(n)} for n in range(count)]
        )
        endpoint = "--endpoint", f"http://127.0.0.1:{server.server_port}/v1/", "--model", "m"
        return invoke("mirror", data, "--out", out, *endpoint, "--parallel", 1, *options)

    return run


def test_the_output_is_training_data_in_matched_groups(mirror, server, out):
    server.answers = [f'Sure! Here is a new text:\n\n"**{REPLY}** {REPLY}"']

    assert mirror(3, "--parallel", 3).returncode == 0

    examples = read_examples([out], need_labels=True)
    assert len({example.group for example in examples}) == 3
    for machine, human in zip(examples[::2], examples[1::2], strict=True):
        assert (machine.text, machine.label, machine.language) == (REPLY, "machine", "en")
        assert (human.label, human.group) == ("human", machine.group)
    path, key, body = server.asked[0]
    assert (path, key, body["model"]) == ("/v1/chat/completions", None, "m")
    assert "in English" in body["messages"][0]["content"]


def test_unusable_replies_are_dropped_and_not_asked_for_again(mirror, server, out):
    spanish = "La habitación daba al mercado y el personal fue muy amable con los niños."
    refusal = "I'm sorry, but I can't help with writing a review of a stay that did not happen."
    server.answers = [refusal, None, POST.format("two").upper(), "Nice.", spanish, REPLY[:-10]]

    mirror(7)
    mirror(7)

    faults = ["refusal", "refusal", "copy", "too_short", "other_language", "unfinished"]
    assert [row["mirror"] for row in read_rows(out)] == [*faults, "counterpart", "kept"]
    assert len(server.asked) == 7


def test_a_failed_run_goes_on_where_it_stopped_and_shows_no_key(mirror, server, out, monkeypatch):
    monkeypatch.setenv("CHAT_KEY", "made-up-key")
    server.answers = [429, REPLY, 401]

    failed = mirror(3, "--api-key-env", "CHAT_KEY")

    assert (failed.returncode, len(read_rows(out))) == (2, 2)
    assert server.asked[0][1] == "Bearer made-up-key"
    assert "answered 401" in failed.stderr
    assert "made-up-key" not in failed.stderr
    assert mirror(3).returncode == 0
    assert (len(read_rows(out)), len(server.asked)) == (6, 5)


@pytest.mark.parametrize("lost_bytes", [2, 30, 300])
def test_a_file_cut_short_is_repaired(mirror, out, lost_bytes):
    mirror(3)
    whole = out.read_bytes()
    out.write_bytes(whole[:-lost_bytes])

    mirror(3)

    assert out.read_bytes() == whole


def test_the_model_is_shown_the_authors_own_words(invoke, server, tmp_path, out):
    server.usual, quotation = REPLY, f"<blockquote>{REPLY}</blockquote>"
    rows = [{"text": f"{quotation}<p>{POST}</p>"}, {"text": quotation}]
    endpoint = "--endpoint", f"http://127.0.0.1:{server.server_port}", "--model", "m"

    invoke("mirror", write_rows(tmp_path / "a", rows), "--out", out, *endpoint, "--markup", "html")

    [(_, _, body)] = server.asked
    assert f"\n\n{POST}\n\n" in body["messages"][0]["content"]
    assert [row["text"] for row in read_rows(out)] == [REPLY, POST]


def test_a_redirect_is_not_followed(mirror, server):
    server.answers = [307]

    assert "answered 307" in mirror(1).stderr
    assert len(server.asked) == 1


def test_an_edited_last_row_with_no_line_break_is_kept(mirror, out):
    mirror(1)
    out.write_text(out.read_text().replace('"kept"', '"kept", "checked": true').rstrip())

    mirror(2)

    assert [row.get("checked") for row in read_rows(out)] == [None, True, None, None]


@pytest.mark.parametrize(
    "content", ['{"text": "mine"}\n', "my notes", '{"mirror": "counterpart", "text": "a"}\n' * 2]
)
def test_another_file_is_replaced_only_when_told_to_and_by_a_reply(mirror, server, out, content):
    out.write_text(content)
    server.answers = [401]

    assert "--overwrite" in mirror(1).stderr
    assert mirror(1, "--overwrite").returncode == 2
    assert out.read_text() == content
    assert mirror(2, "--overwrite").returncode == 0
    assert len(read_rows(out)) == 4


@pytest.mark.parametrize(
    "answer", [400, 413, {"choices": []}, {"choices": [{"message": None}]}, {"error": "busy"}]
)
def test_a_rejected_text_does_not_end_the_run_and_is_asked_for_again(mirror, server, out, answer):
    server.answers = [answer]

    first = mirror(3)

    assert (first.returncode, len(read_rows(out))) == (0, 4)
    assert "Left out 1 texts" in first.stderr
    assert (mirror(3).returncode, len(read_rows(out)), len(server.asked)) == (0, 6, 4)


@pytest.mark.parametrize(("count", "asked"), [(2, 2), (50, 20)])
def test_a_server_that_rejects_every_text_stops_the_run(mirror, server, out, count, asked):
    server.usual = 400

    finished = mirror(count)

    assert (finished.returncode, len(server.asked), out.exists()) == (2, asked, False)
    assert "answered 400" in finished.stderr


@pytest.mark.parametrize(
    "answers",
    [
        [f"I can't write a copy, so I need a new hotel.\n</think>\n\n{REPLY}"],
        [f"<think>A hotel, then.</think>{REPLY}"],
        [[{"type": "thinking", "thinking": "A hotel."}, {"type": "text", "text": REPLY}]],
        [[{"type": "text", "text": REPLY[:30]}, {"type": "text", "text": REPLY[30:]}]],
        [429, 529, 503, REPLY],
    ],
    ids=["closing tag alone", "both tags", "reasoning part", "two parts", "retried"],
)
def test_the_counterpart_is_the_text_however_it_comes(mirror, server, out, answers):
    server.answers, server.usual = list(answers), None

    mirror(1)

    assert read_rows(out)[0]["text"] == REPLY


@pytest.mark.slow
def test_a_misspelt_model_folder_is_not_tried_on_the_hub(invoke, tiny_profile, tmp_path, out):
    data = write_rows(tmp_path / "posts.jsonl", [{"text": POST}])

    finished = invoke("mirror", data, "--out", out, "--model", tiny_profile / "obsrever")

    assert f"Did you mean {tiny_profile / 'observer'}?" in finished.stderr


def test_quotes_go_even_where_a_remark_follows_them():
    assert trimmed(f'"{REPLY}" I hope that this is what you were looking for.', POST) == REPLY


def test_a_light_rewording_is_a_copy_and_a_stock_phrase_is_not():
    reworded = (
        "We were at the harbour for three nights, and breakfast was cold every single morning."
    )
    echo = "Our room faced the old market, and the breakfast was served until noon on the terrace."

    assert [fault_of(text, POST.format(3), "en") for text in (reworded, echo)] == ["copy", None]


def test_an_apology_is_no_refusal():
    assert not is_refusal("I'm sorry, but I can't help laughing at this hotel.", POST)
    assert is_refusal("Lo siento, no puedo ayudarte con esa petición.", POST)


@given(st.text('a .:\n"*#<think>'), st.text("ab .\n", min_size=1).filter(str.strip))
def test_a_counterpart_is_never_much_longer_than_its_original(reply, sample):
    assert len(trimmed(reply, sample)) <= 1.25 * len(sample) + 1


@pytest.mark.slow
def test_a_local_model_needs_a_chat_template_and_repeats_itself_by_seed(
    invoke, tiny_profile, tmp_path, out
):
    model = shutil.copytree(tiny_profile / "observer", tmp_path / "chat")
    data = write_rows(tmp_path / "posts.jsonl", [{"text": POST}])
    assert "no chat template" in invoke("mirror", data, "--out", out, "--model", model).stderr
    (model / "chat_template.jinja").write_text("{{ messages[0].content }}")
    requests = [Request.to_mirror(Example(text)) for text in (POST, "Cold toast.")]

    first, again, other = (
        LocalWriter(str(model), Settings(), seed).write(requests) for seed in (0, 0, 1)
    )

    assert first == again != other
    assert all(reply and "Here is a text" not in reply for reply in first)
    (model / "chat_template.jinja").write_text("{{ messages[0].content }}<think>")
    [reasoning] = LocalWriter(str(model), Settings(), 0).write(requests[:1])
    assert trimmed(reasoning, POST) == ""


@pytest.mark.models
def test_a_real_chat_model_answers_each_request_of_a_padded_batch():
    posts = POST.format(2), "The keeper saved two penalties."
    writer = LocalWriter("HuggingFaceTB/SmolLM2-135M-Instruct", Settings(), seed=0)

    replies = writer.write([Request.to_mirror(Example(post, language="en")) for post in posts])

    assert [identified_language(reply) for reply in replies] == ["en", "en"]
    assert not any("<|" in reply or "Here is a text:" in reply for reply in replies)
