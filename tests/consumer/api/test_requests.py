"""What one request gets: its verdicts, or a refusal that names the cause."""

import json
from contextlib import closing

import pytest

from tests.support.api_server import posts, reply

pytestmark = pytest.mark.slow
TEXT = "Let us delve into it."


def test_verdicts_come_in_order_with_the_posts_own_fields_or_its_place(server):
    sent = [
        {"text": TEXT, "id": "p-17", "language": "pt-BR", "label": "ignored"},
        {"text": "Nothing to see here.", "author": 5, "time": "2026-03-01T12:00:00+01:00"},
        {"text": "", "id": 0, "time": 1_772_362_800_000},
        {"text": "Short.", "id": "", "author": None, "time": None},
    ]
    status, body, _ = server.post({"posts": sent})
    fields = "id", "label", "language", "author", "time"
    assert status == 200
    assert [tuple(map(verdict.get, fields)) for verdict in body["verdicts"]] == [
        ("p-17", "machine", "pt", None, None),
        ("2", "human", "en", "5", "2026-03-01T11:00:00Z"),
        ("0", "undecided", None, None, "2026-03-01T11:00:00Z"),
        ("4", "undecided", None, None, None),
    ]
    assert server.post({"posts": []}).body == {"verdicts": []}


@pytest.mark.parametrize(
    "body",
    [
        b'\xef\xbb\xbf{"posts": [{"text": "We delve, after a mark."}]}',
        b'{"posts": [{"text": "We delve\n over two lines."}]}',
        b'{"posts": [{"text": "We delve with half \\ud83d", "id": "\\ud83d"}]}',
    ],
)
def test_json_that_the_service_reads_is_read(server, body):
    found = server.post(body, **{"Content-Type": "Application/JSON; charset=utf-8"})
    assert found.body["verdicts"][0]["label"] == "machine"


@pytest.mark.parametrize("path", ["/v1/score", "/v1/explain"])
@pytest.mark.parametrize(
    "media_type",
    ["", "text/plain", "text/plain; application/json", "application/x-www-form-urlencoded"],
)
def test_a_body_that_any_web_page_could_send_is_refused(server, path, media_type):
    status, body, headers = server.post(posts("a"), path, **{"Content-Type": media_type})
    assert (status, body["cause"]) == (415, "not_json")
    assert "Access-Control-Allow-Origin" not in headers


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:80", "127.0.0.2:1", "[::1]:9464"])
def test_a_loopback_host_is_answered(server, host):
    assert server.post(posts("a"), Host=host).status == 200


@pytest.mark.parametrize(
    "host", ["site.example", "localhost.site.example", "127.0.0.1.example", "a@localhost", "[", ""]
)
def test_with_no_token_another_host_is_refused_on_every_route(server, host):
    for path in ("/v1/score", "/metrics"):
        status, body, _ = server.post(posts("a"), path, Host=host)
        assert (status, body["cause"]) == (403, "wrong_host")


@pytest.mark.parametrize(
    ("body", "status", "cause", "detail"),
    [
        (b"", 422, "invalid_json", "not JSON"),
        (b'{"posts": [{"text": "secret"', 422, "invalid_json", "column 29"),
        (b'{"posts": "secret \xff"}', 422, "invalid_utf8", "byte 18"),
        (b"[" * 5000, 422, "too_deep", "100 deep"),
        (b'["secret"]', 422, "invalid_request", "The body: Input should be an object"),
        ({"text": "secret"}, 422, "invalid_request", "posts: Field required"),
        ({"posts": ["secret"]}, 422, "invalid_request", "posts[0]: Input should be an object"),
        ({"posts": [{"body": "secret"}]}, 422, "invalid_request", "posts[0].text: Field required"),
        ({"posts": [{"text": "", "id": ["secret"]}]}, 422, "invalid_request", "posts[0].id: "),
        ({"posts": [{"text": "", "time": "secret"}]}, 422, "invalid_request", "time: write a"),
        ({"posts": [{"text": "", "language": "secret" * 11}]}, 422, "invalid_request", "most 64"),
        (posts(*"abcde", text="secret"), 422, "too_many_posts", "5 posts, and the limit is 4"),
        (posts("a", text="secret" * 2000), 413, "too_large", "10,000 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_gets_its_cause_and_is_never_quoted(server, body, status, cause, detail):
    found = server.post(body)
    assert (found.status, found.body["cause"]) == (status, cause)
    assert detail in found.body["detail"]
    assert "secret" not in found.body["detail"] + server.log


def test_a_body_of_exactly_the_limit_is_taken(server):
    body = json.dumps(posts("a")).ljust(10_000)
    assert (server.post(body).status, server.post(body + " ").status) == (200, 413)


@pytest.mark.parametrize(
    ("header", "start"),
    [
        (("Content-Length", 10**10), b""),
        (("Transfer-Encoding", "chunked"), b"2711\r\n" + b" " * 0x2711 + b"\r\n"),
    ],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_it_has_all_been_sent(server, header, start):
    connection = server.connect()
    connection.putrequest("POST", "/v1/score")
    connection.putheader(*header)
    connection.putheader("Content-Type", "application/json")
    connection.endheaders(start)
    assert reply(connection).status == 413


def test_a_wrong_route_or_method_says_what_is_right(server):
    assert server.post({}, "/score").body["cause"] == "not_found"
    with closing(server.connect()) as connection:
        connection.request("GET", "/v1/score?text=secret")
        status, body, headers = reply(connection)
    assert (status, body["detail"], headers["Allow"]) == (405, "This route takes POST.", "POST")
    assert "secret" not in server.log


def test_explain_gives_a_verdict_its_parts_and_its_sentences(server):
    found = server.post({"text": f"Hello there. {TEXT}", "id": "p"}, "/v1/explain").body
    assert (found["verdict"]["id"], found["verdict"]["schema"]) == ("p", 1)
    assert found["parts"] == {"delving": 0.5}
    assert found["sentences"][1] == {"text": TEXT, "span": [13, 34], "effect": 1.0}


def test_requests_and_verdicts_are_counted_and_nothing_of_kafka_is(server):
    def counts():
        return [
            server.metric("telescope_api_requests_total", route="score", status="200"),
            server.metric("telescope_api_requests_total", route="score", status="422"),
            server.metric("telescope_api_request_seconds_count", route="score"),
            server.metric("telescope_posts_total", language="en", label="machine"),
        ]

    before = counts()
    server.post(posts("a", "b", text=TEXT))
    server.post({})
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [1, 1, 1, 2]
    assert "telescope_broker_up" not in server.get("/metrics")[1]
