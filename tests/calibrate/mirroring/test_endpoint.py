"""Where the texts and the key go: a server and a proxy on the loopback interface."""

import os
import select
import shutil
import socket
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from calibrate.mirroring.endpoint import EndpointWriter
from calibrate.mirroring.writer import Request
from telescope.errors import UserError


def ask(server, key=None, scheme="http", path="/v1"):
    writer = EndpointWriter(f"{scheme}://127.0.0.1:{server.server_port}{path}", "m", key, 1)
    return writer.write([Request("Write.", "A post.")])


class Tunnel(BaseHTTPRequestHandler):
    """Notes where it was asked to go, and always goes to the test's own server."""

    def do_CONNECT(self):
        self.server.asked.append((self.path, self.headers["Authorization"]))
        with socket.create_connection(self.server.target) as upstream:
            self.send_response(200)
            self.end_headers()
            other = {upstream: self.connection, self.connection: upstream}
            while ready := select.select(other, [], [], 10)[0]:
                if not (data := ready[0].recv(65536)):
                    break
                other[ready[0]].sendall(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(server, tmp_path, monkeypatch):
    """Also puts `server` behind TLS, with a certificate that the client trusts."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = (
        "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
        " -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with ThreadingHTTPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.asked, proxy.target = [], server.server_address
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy.server_port}")
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        yield proxy
        proxy.shutdown()


def test_https_goes_through_the_proxy_which_sees_no_key(server, proxy, monkeypatch):
    server.usual = "A reply."

    assert ask(server, "made-up-key", "https") == ["A reply."]
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert ask(server, "made-up-key", "https") == ["A reply."]

    assert proxy.asked == [(f"127.0.0.1:{server.server_port}", None)]


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(server, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "gopher://me:made-up-password@127.0.0.1:1")

    with pytest.raises(UserError, match="HTTPS_PROXY") as raised:
        ask(server)

    assert "made-up-password" not in str(raised.value)


@pytest.mark.parametrize("key", [None, "named-key"])
def test_no_openai_variable_changes_a_request(server, monkeypatch, key):
    ask(server, key)
    names = "API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"
    variables = {f"OPENAI_{name}": "ambient" for name in names} | {
        "OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}/ambient",
        "OPENAI_CUSTOM_HEADERS": "X-Team: ambient\nAuthorization: Bearer ambient",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    ask(server, key)

    assert server.asked[0] == server.asked[1]
    assert server.headers[0].items() == server.headers[1].items()
    assert server.headers[1]["Authorization"] == (key and f"Bearer {key}")
    assert variables.items() <= os.environ.items()


def test_a_fraction_of_a_second_in_retry_after_is_waited_for(server, monkeypatch):
    server.answers, waits = [529, "A reply."], []
    monkeypatch.setattr(time, "sleep", waits.append)

    assert ask(server) == ["A reply."]
    assert waits == [pytest.approx(0.05)]


def test_a_server_that_has_gone_is_named(server, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    server.shutdown()
    server.server_close()

    with pytest.raises(UserError, match=r"does not answer \(ConnectError\)"):
        ask(server)


def test_a_whole_address_keeps_its_query(server):
    ask(server, path="/deployments/m/chat/completions?api-version=1")

    assert server.asked[0][0] == "/deployments/m/chat/completions?api-version=1"


@pytest.mark.parametrize(
    "endpoint",
    ["localhost:8000", "http://me:key@localhost", "http://localhost:port", "http://[", ""],
)
def test_what_is_no_plain_address_is_refused(endpoint):
    with pytest.raises(UserError, match="not a plain URL"):
        EndpointWriter(endpoint, "m", None, 1)
