"""The probes, the metrics, and the page that lists them."""

import re
import socket

import pytest

from consumer.observability.endpoints import serving
from consumer.observability.health import Health
from consumer.observability.metrics import Metrics
from consumer.records.reader import Outcome, Record
from consumer.settings import ServiceSettings
from telescope import UserError, Verdict
from telescope.settings import known_names
from tests.support.instance import ROOT


def new_metrics():
    return Metrics(ServiceSettings.model_construct())


def test_a_stuck_loop_is_unhealthy_unless_it_waits_for_the_broker():
    now = [0]
    health = Health(stall_seconds=10, clock=lambda: now[0])
    health.probed_broker(reached=True)
    now[0] = 1000
    assert (health.why_unhealthy(), health.why_not_ready()) == (None, "the models are loading")
    health.loop_turned()
    assert health.why_not_ready() is None
    now[0] += 11
    assert health.why_unhealthy() == "the loop has been stuck for 11 seconds"
    health.probed_broker(reached=False)
    assert (health.why_unhealthy(), health.why_not_ready()) == (None, "the broker is not reached")


def test_languages_that_posts_claim_make_no_new_series():
    metrics = new_metrics()
    record = Record("posts", 0, 0, 0, None, b"", [])
    claims = [Verdict(id="", label="undecided", language=f"x{n}", profile="p") for n in range(100)]
    metrics.count_committed([Outcome(record, verdict) for verdict in claims])
    labels = {"language": "other", "label": "undecided"}
    assert metrics.registry.get_sample_value("telescope_posts_total", labels) == 100


def test_a_port_in_use_gets_one_line():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(UserError, match="TELESCOPE_HTTP_PORT"),
        serving(*taken.getsockname(), Health(1), new_metrics().registry),
    ):
        pass


def test_the_operators_page_lists_every_setting_and_metric_and_no_other():
    page = (ROOT / "docs" / "operations.md").read_text()

    def first_column(heading):
        section = page.split(f"## {heading}\n")[1].split("\n## ")[0]
        cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
        return {name for cell in cells for name in re.findall(r"`(\w+?)(?:__<\w+>)?`", cell)}

    assert first_column("Settings") == known_names()
    suffixes = {"counter": "_total", "info": "_info"}
    families = new_metrics().registry.collect()
    names = {family.name + suffixes.get(family.type, "") for family in families}
    assert first_column("Metrics") == {name for name in names if name.startswith("telescope_")}
