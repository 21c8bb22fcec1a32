"""A model hub on loopback, which serves folders as models and notes what it is asked for."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

_FILE = re.compile(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")
_LISTING = re.compile(r"/api/models/([^/]+/[^/]+)(?:/(revision|tree)/([^/]+)(/.*)?)?")


class LocalHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.commits = {}  # (model, revision): (commit, files)
        self.requests = []

    def publish(self, model, folder):
        """Moves the model's main branch to the folder's files, and returns the commit."""
        files = {file.name: file.read_bytes() for file in sorted(Path(folder).iterdir())}
        commit = hashlib.sha1(b"".join(files.values())).hexdigest()
        self.commits[model, "main"] = self.commits[model, commit] = commit, files
        return commit

    def environment(self, home):
        """For a process that knows no other hub, and keeps its downloads in `home`."""
        return {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(Path(home, "hub")),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.requests.append(path)
        match = _FILE.fullmatch(path) or _LISTING.fullmatch(path)
        revision = match and (match[2] if match.re is _FILE else match[3] or "main")
        if not match or (match[1], revision) not in self.server.commits:
            return self._reply(404, b"", {"X-Error-Code": "RepoNotFound"})
        commit, files = self.server.commits[match[1], revision]
        headers = {"X-Repo-Commit": commit}
        if match.re is _FILE and match[3] in files:
            body = files[match[3]]
        elif match.re is _FILE or match[4]:
            return self._reply(404, b"", headers | {"X-Error-Code": "EntryNotFound"})
        elif match[2] == "tree":
            entries = [
                {"type": "file", "path": name, "size": len(data), "oid": _digest(data)}
                for name, data in files.items()
            ]
            body = json.dumps(entries).encode()
        else:
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": match[1], "sha": commit, "siblings": siblings}).encode()
        return self._reply(200, body, headers | {"ETag": f'"{_digest(body)}"'})

    do_HEAD = do_POST = do_GET

    def _reply(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _digest(data):
    return hashlib.sha1(data).hexdigest()


@contextmanager
def local_hub():
    with LocalHub() as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()
