"""Starting, stopping and reloading."""

import signal
import socket

import pytest

from consumer.api.process import listen_for_callers
from consumer.api.settings import ApiSettings
from consumer.runtime.listening import listen
from telescope import UserError
from tests.support.api_server import posts, reply

slow = pytest.mark.slow


@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
def test_without_a_token_it_refuses_to_listen_beyond_loopback(host, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda address, family: socket.socket())
    with pytest.raises(UserError, match="Set TELESCOPE_API_TOKEN"):
        listen_for_callers(ApiSettings(http_host=host))
    listen_for_callers(ApiSettings(http_host=host, api_token="sesame")).close()


def test_a_port_in_use_is_named():
    with listen(ApiSettings(http_host="localhost", http_port=0)) as first:
        port = first.getsockname()[1]
        with pytest.raises(UserError, match=rf"Cannot listen on 127.0.0.1:{port}: Address already"):
            listen(ApiSettings(http_port=port))


@pytest.mark.parametrize("token", [" ", "two words", "contraseña"])
def test_a_token_that_no_header_can_carry_is_refused_unquoted(token):
    with pytest.raises(UserError, match=r"^TELESCOPE_API_TOKEN is not valid: .*no spaces\.$"):
        ApiSettings.load(api_token=token)


def test_a_profile_that_does_not_load_ends_it_with_one_line(run_cli):
    done = run_cli("serve", "--profile", "nothing", "--port", 0)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: ")
    assert "Traceback" not in done.stderr


@slow
def test_while_the_models_load_it_is_alive_but_not_ready_and_stops_at_once(serve):
    server = serve("hold_loading", ready=False)
    assert server.get("/readyz") == (503, "the models are loading\n")
    assert server.get("/healthz")[0] == server.get("/")[0] == 200
    status, body, headers = server.post(posts("a"))
    assert (status, body["cause"], headers["Retry-After"]) == (503, "loading", "5")
    assert server.stop() == 0


@slow
def test_sigterm_finishes_what_was_accepted_and_takes_no_more(serve):
    server = serve("hold", window_size=1)
    accepted = [server.send(posts(name)) for name in "abc"]
    idle = server.connect()
    idle.connect()
    server.wait_until_queued(3)
    server.process.terminate()
    assert idle.sock.recv(1) == b""
    with pytest.raises(ConnectionRefusedError):
        server.post(posts("late"))
    server.clear("hold")
    assert [reply(each).body["verdicts"][0]["id"] for each in accepted] == list("abc")
    assert server.exit_status() == 0
    assert server.events("stopped")


@slow
def test_a_hung_detector_fails_the_probe_and_cannot_hold_up_the_exit(serve):
    server = serve("hang", stall_seconds=0.2, drain_seconds=0.2)
    accepted = server.send(posts("a"))
    server.wait_for(lambda: server.get("/healthz")[0] == 503, "the probe to fail")
    assert server.stop() == 0
    assert reply(accepted).body["cause"] == "stopping"


@slow
def test_sighup_reloads_between_calls_and_keeps_the_old_profile_if_the_new_is_bad(serve):
    server = serve("hold")
    before = server.send(posts("a"))
    server.wait_until_holding()
    server.set("profile", "second")
    server.process.send_signal(signal.SIGHUP)
    after = server.send(posts("b"))
    server.wait_until_queued(2)
    server.clear("hold")
    profiles = [reply(each).body["verdicts"][0]["profile"] for each in (before, after)]
    assert profiles == ["cheap", "second"]

    server.set("profile", "")
    server.process.send_signal(signal.SIGHUP)
    assert server.wait_for_event("profile_refused")["keeping"] == "second"
    assert server.post(posts("c")).body["verdicts"][0]["profile"] == "second"
    for outcome in ("loaded", "refused"):
        assert server.metric("telescope_profile_reloads_total", outcome=outcome) == 1


@slow
def test_a_detector_that_keeps_failing_fails_the_probe_until_it_works(server):
    assert {server.post(posts("a", text="poison")).status for _ in range(3)} == {500}
    assert server.get("/healthz") == (503, "the detector has failed 3 times in a row\n")
    assert server.post(posts("a")).status == server.get("/healthz")[0] == 200
