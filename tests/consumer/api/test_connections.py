"""Callers who stall, idle, or do not speak HTTP cost the others nothing."""

import json
import random
import resource
import socket
from contextlib import ExitStack, suppress

import pytest

from tests.support.api_server import posts, reply

pytestmark = pytest.mark.slow
HEAD = b"POST /v1/score HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n"


@pytest.fixture
def dial():
    with ExitStack() as opened:

        def dial(server, data=b""):
            caller = opened.enter_context(socket.create_connection(("127.0.0.1", server.port), 60))
            caller.sendall(data)
            return caller

        yield dial


def read_to_the_end(caller):
    data = b""
    with suppress(ConnectionError):
        while chunk := caller.recv(65536):
            data += chunk
    return data


def dropped(server, cause):
    return server.metric("telescope_api_dropped_connections_total", cause=cause)


def test_stalled_uploads_give_way_to_new_ones(server, dial):
    stalled = HEAD + b"Content-Length: 10000\r\n\r\n" + b" " * 9999
    oldest = dial(server, stalled)
    server.get("/healthz")
    newest = [dial(server, stalled) for _ in range(15)][-1]
    server.get("/healthz")
    assert server.post(json.dumps(posts("a")).ljust(10_000)).status == 200
    assert oldest.recv(65536).startswith(b"HTTP/1.1 429")
    newest.sendall(b" ")
    assert newest.recv(65536).startswith(b"HTTP/1.1 422")


def test_a_connection_is_closed_if_it_stalls_anywhere_but_not_while_it_waits_its_turn(serve, dial):
    server = serve("hold", api_upload_seconds=1)
    waiting = server.send(posts("a"))
    server.wait_until_holding()
    silent, half_a_head = dial(server), dial(server, HEAD)
    half_a_body = dial(server, HEAD + b"Content-Length: 100\r\n\r\n{")
    assert read_to_the_end(silent) == read_to_the_end(half_a_head) == b""
    assert b"upload_too_slow" in read_to_the_end(half_a_body)
    assert dropped(server, "idle") == 2
    server.clear("hold")
    assert reply(waiting).status == 200


def test_at_the_limit_idle_connections_give_way_and_files_never_run_out(serve, dial):
    server = serve("hold", api_max_connections=20)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (148, 148))
    waiting = server.send(posts("a"))
    server.wait_until_holding()
    idle = [dial(server) for _ in range(400)]
    assert dropped(server, "limit") >= 380
    assert read_to_the_end(idle[0]) == b""
    server.clear("hold")
    assert reply(waiting).status == server.post(posts("b")).status == 200
    assert '"error"' not in server.log


def test_what_is_not_http_is_counted_and_not_logged(server, dial):
    rng, log, before = random.Random(0), server.log, dropped(server, "malformed")
    assert read_to_the_end(dial(server, b"\x16\x03\x01 hello\r\n\r\n")).startswith(b"HTTP/1.1 400")
    answered = dial(server, HEAD.replace(b"/v1/", b"/v0/") + CHUNKED)
    assert answered.recv(65536).startswith(b"HTTP/1.1 404")
    answered.sendall(b"no size\r\n")
    read_to_the_end(answered)
    for method in (b"POST", b"HEAD", b"GET", b"CONNECT"):
        read_to_the_end(dial(server, HEAD.replace(b"POST", method) + CHUNKED + b"no size\r\n"))
    assert dropped(server, "malformed") == before + 6
    for _ in range(300):
        request = bytearray(HEAD + CHUNKED + b'c\r\n{"posts":[]}\r\n0\r\n\r\n')
        request[rng.randrange(len(request))] = rng.randrange(256)
        caller = dial(server, request)
        caller.shutdown(socket.SHUT_WR)
        read_to_the_end(caller)
    assert server.log == log
