import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Chat(BaseHTTPRequestHandler):
    """Gives the server's `answers` in turn, and then its `usual`.

    An answer is a message's content, a status, or a whole body as a dict.
    """

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, self.headers["Authorization"], body))
        self.server.headers.append(self.headers)
        answer = self.server.answers.pop(0) if self.server.answers else self.server.usual
        status, payload = 200, {"choices": [{"message": {"content": answer}}]}
        if isinstance(answer, int):
            status, payload = answer, {"error": f"not with {self.headers['Authorization']}"}
        elif isinstance(answer, dict):
            payload = answer
        self.send_response(status)
        self.send_header("Retry-After", "0.05")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(payload).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """An OpenAI-compatible endpoint on the loopback interface, reached through no proxy."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        server.asked, server.headers, server.answers, server.usual = [], [], [], None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
