"""Many callers at once: shared batches, a full queue, and callers who go."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api_server import posts, reply

pytestmark = pytest.mark.slow


def hold(server, *requests):
    """The detector is busy with the first request, and the others wait behind it, in order."""
    server.set("hold")
    connections, queued = [], 0
    for request in requests:
        connections.append(server.send(request))
        server.wait_until_queued(queued := queued + len(request["posts"]))
        server.wait_until_holding()
    return connections


def last_calls(server, count):
    return list(map(json.loads, (server.folder / "detected").read_text().splitlines()[-count:]))


def ids(connection):
    return [verdict["id"] for verdict in reply(connection).body["verdicts"]]


def test_callers_that_wait_together_share_one_call_and_get_their_own_verdicts(server):
    waiting = hold(server, posts("a"), posts("b", None), posts(None), posts("c"))
    server.clear("hold")
    assert list(map(ids, waiting)) == [["a"], ["b", "2"], ["1"], ["c"]]
    assert last_calls(server, 2) == [["a"], ["b", "2", "1", "c"]]


def test_a_full_queue_refuses_at_once_and_loses_nothing_that_it_accepted(server):
    waiting = hold(server, posts(*"abcd"), posts("e"))
    status, body, headers = server.post(posts("f", "g"))
    assert (status, body["cause"], headers["Retry-After"]) == (429, "queue_full", "1")
    assert "5 posts are in its queue, and the limit is 6" in body["detail"]
    assert server.get("/readyz")[0] == server.get("/healthz")[0] == 200
    server.clear("hold")
    assert list(map(ids, waiting)) == [list("abcd"), ["e"]]
    assert server.post(posts("f", "g")).status == 200


def test_large_requests_are_admitted_by_tokens_and_leave_room_for_small_ones(serve):
    server = serve(api_queue_tokens=100_000)
    large = posts(*range(200), text="word " * 240)  # 80,000 tokens
    small = [posts("one"), posts("a", "few", "more", text="word " * 500)]
    waiting = hold(server, large, *small)
    assert server.metric("telescope_api_queue_tokens") == 80_000 + 16 + 3 * 833
    status, body, _ = server.post(large)
    assert (status, body["cause"]) == (429, "queue_full")
    assert "80,000 tokens are in its queue, and the limit is 100,000" in body["detail"]
    server.clear("hold")
    assert [len(ids(each)) for each in waiting] == [200, 1, 3]
    assert last_calls(server, 1000)[:2] == [["0", "1"], ["one"]]
    assert server.metric("telescope_stage_seconds_count", stage="waiting") == 3


def test_a_waiting_call_whose_caller_has_gone_is_never_scored(server):
    first, gone, last = hold(server, posts("a"), posts("gone", "too"), posts("c"))
    gone.close()
    server.wait_until_queued(2)
    server.clear("hold")
    assert (ids(first), ids(last)) == (["a"], ["c"])
    assert last_calls(server, 2) == [["a"], ["c"]]


def test_scoring_stops_for_a_caller_who_has_gone(server):
    before = server.metric("telescope_api_requests_total", status="499")
    gone, stays = hold(server, posts("gone", "too"), posts("stays"))
    gone.close()
    server.wait_for(lambda: server.has("stopped"), "the detector to stop")
    server.clear("hold")
    assert ids(stays) == ["stays"]
    assert ["gone", "too"] not in last_calls(server, 2)
    assert server.metric("telescope_api_requests_total", status="499") == before + 1


def test_a_post_that_breaks_the_detector_fails_only_its_own_request(server):
    waiting = hold(server, posts("a"), posts("b"), posts("c", text="secret poison"), posts("d"))
    server.clear("hold")
    assert [reply(connection).status for connection in waiting] == [200, 200, 500, 200]
    assert server.wait_for_event("scorer_failed")["error"] == "KeyError"
    assert "secret" not in server.log
    assert server.get("/healthz")[0] == 200


def test_memory_stays_flat_under_overload(serve):
    server = serve("hold")
    body = json.dumps(posts("large", text="word " * 200_000))
    accepted = server.send(body)
    server.wait_until_queued(1)

    def flood():
        with ThreadPoolExecutor(8) as callers:
            found = list(callers.map(server.post, [body] * 50))
        assert {(each.status, each.body["cause"]) for each in found} == {(429, "queue_full")}
        return server.metric("process_resident_memory_bytes")

    before = server.metric("process_resident_memory_bytes")
    assert max(flood(), flood()) - before < 40 * len(body)  # of the 100 bodies that were sent
    server.clear("hold")
    assert reply(accepted).status == 200
    assert server.post(body).status == 200
