"""The server of the probes, for the commands that have no other."""

import http.client
from contextlib import closing

from consumer.observability.detector_metrics import DetectorMetrics
from consumer.runtime.process import Process
from consumer.settings import ProcessSettings


def test_it_is_alive_at_once_and_ready_from_the_start_of_work():
    process = Process(ProcessSettings(http_port=0))

    def ask(path, method="GET"):
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read().decode()

    with process.parts:
        port = process.serve_probes(DetectorMetrics().registry)
        assert ask("/healthz?from=kubelet") == (200, "ok\n")
        assert ask("/readyz") == (503, "the models are loading\n")
        process.start()
        assert ask("/readyz", "HEAD") == (200, "")
        assert "telescope_tokens_total 0.0" in ask("/metrics")[1]
        assert ask("/")[0] == 404
