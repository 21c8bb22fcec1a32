import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Chat(BaseHTTPRequestHandler):
    """Gives the server's `answers` in turn, each a reply or a status, and then its `usual`."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, self.headers["Authorization"], body))
        answer = self.server.answers.pop(0) if self.server.answers else self.server.usual
        status, payload = 200, {"choices": [{"message": {"content": answer}}]}
        if isinstance(answer, int):
            status, payload = answer, {"error": f"not with {self.headers['Authorization']}"}
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(payload).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    """An OpenAI-compatible endpoint on the loopback interface."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        server.asked, server.answers, server.usual = [], [], None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
