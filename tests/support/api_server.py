"""One process of the HTTP API, and a client for it."""

import http.client
import json
from contextlib import closing
from functools import cached_property
from typing import Any, NamedTuple

from tests.support.instance import Instance


class Reply(NamedTuple):
    status: int
    body: Any
    headers: http.client.HTTPMessage


class ApiServer(Instance):
    def __init__(self, folder, *controls, command=None, **settings):
        """Runs `rigged_api`, which says what `controls` can be, unless given a `command`."""
        settings = {"http_port": 0} | settings
        environment = {f"TELESCOPE_{name.upper()}": str(to) for name, to in settings.items()}
        command = command or ["tests.support.rigged_api", folder]
        super().__init__(folder, environment, controls, command)

    @cached_property
    def port(self):
        return self.wait_for_event("listening")["http_port"]

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def wait_until_ready(self):
        self.wait_for(lambda: self.get("/readyz")[0] == 200, "readiness")
        return self

    def wait_until_queued(self, posts):
        self.wait_for(lambda: self.metric("telescope_api_queue_posts") == posts, f"{posts} queued")

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def get(self, path):
        with closing(self.connect()) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def send(self, body, path="/v1/score", **headers):
        """Does not wait: give the connection to `reply`, or close it. A dict is sent as JSON."""
        connection = self.connect()
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request("POST", path, content, {"Content-Type": "application/json"} | headers)
        return connection

    def post(self, body, path="/v1/score", **headers):
        return reply(self.send(body, path, **headers))


def reply(connection):
    with closing(connection):
        response = connection.getresponse()
        return Reply(response.status, json.loads(response.read()), response.headers)


def posts(*ids, text="Four words at least."):
    return {"posts": [{"id": name, "text": text} for name in ids]}
