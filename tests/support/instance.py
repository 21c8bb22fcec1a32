"""One process of the service, and what can be seen of it from outside."""

import http.client
import json
import os
import subprocess
import sys
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support.kafka_broker import wait_for

ROOT = Path(__file__).parents[2]
# So that the group notices a death or a stall in seconds.
SHORT_SESSION = {"kafka__session_timeout_ms": 3000, "kafka__heartbeat_interval_ms": 300}


class Instance:
    def __init__(self, folder, environment, controls=(), command=None, stderr=None):
        """Runs `rigged_service`, which says what `controls` can be, unless given a `command`."""
        self.folder = folder
        folder.mkdir()
        for name in controls:
            self.set(name)
        inherited = {name: to for name, to in os.environ.items() if "TELESCOPE_" not in name}
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", *(command or ["tests.support.rigged_service", folder])],
                env=inherited | {"PYTHONPATH": str(ROOT)} | environment,
                cwd=folder,
                stdout=log,
                stderr=stderr or log,
            )

    def set(self, control, text=""):
        (self.folder / control).write_text(text)

    def clear(self, control):
        (self.folder / control).unlink()

    def has(self, control):
        return (self.folder / control).exists()

    def wait_until_holding(self):
        self.wait_for(lambda: self.has("holding"), "the detector to be called")

    def wait_for(self, condition, what):
        def checked():
            ended = self.process.poll() is not None
            if not (value := condition()) and ended:
                raise RuntimeError(f"the service ended before {what}:\n{self.log}")
            return value

        return wait_for(checked, what)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def events(self, name):
        lines = [json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line["event"] == name]

    def wait_for_event(self, name, count=1):
        self.wait_for(lambda: len(self.events(name)) >= count, f"the event {name}")
        return self.events(name)[count - 1]

    def partitions(self):
        """Those of its latest assignment."""
        assignments = self.events("reading")
        return list(assignments[-1]["offsets"]) if assignments else []

    def get(self, path):
        port = self.wait_for_event("connected")["http_port"]
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def exit_status(self):
        return self.process.wait(120)

    def stop(self):
        self.process.terminate()
        return self.exit_status()

    def kill(self):
        self.process.kill()
        self.process.wait()
