"""The probes, the metrics, and the page that lists them."""

import json
import logging
import os
import re

from consumer.observability.health import Health
from consumer.observability.log_writer import MOST_WAITING_LINES, LogWriter
from consumer.records.outcome import Outcome
from consumer.records.record import Record
from consumer.service.metrics import Metrics
from consumer.settings import ServiceSettings
from telescope import Verdict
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
    health.started = True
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


def first_column(text):
    cells = re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)
    return {name for cell in cells for name in re.findall(r"`(?:TELESCOPE_)?([\w<>]+)`", cell)}


def operations_section(heading):
    page = (ROOT / "docs" / "operations.md").read_text("utf-8")
    return page.split(f"## {heading}\n")[1].split("\n## ")[0]


def test_the_manual_lists_every_setting_and_the_operators_page_no_other():
    def settings_in(text):
        """`KAFKA__<OPTION>` and `KAFKA__ACKS` are both the setting `KAFKA`."""
        return {name.partition("__")[0] for name in first_column(text)}

    manual = "\n".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    assert known_names() - settings_in(manual) == set()
    assert settings_in(operations_section("Settings")) - known_names() == set()


def test_the_help_of_consume_lists_its_settings(invoke):
    listed = set(
        re.findall(r"^ *([A-Z_]+?)(?:__<OPTION>|=.*)? *$", invoke("consume", "--help").stdout, re.M)
    )
    assert listed == {name.upper() for name in ServiceSettings.model_fields} - {"CACHE_DIR"}


def test_the_operators_page_lists_every_metric_and_no_other():
    suffixes = {"counter": "_total", "info": "_info"}
    families = new_metrics().registry.collect()
    names = {family.name + suffixes.get(family.type, "") for family in families}
    ours = {name for name in names if name.startswith("telescope_")}
    assert first_column(operations_section("Metrics")) == ours


def test_lines_that_a_blocked_log_cannot_take_are_dropped_and_counted():
    reading, writing = os.pipe()
    handler = LogWriter(writing)
    sent = 3 * MOST_WAITING_LINES  # far more than a pipe holds
    for _ in range(sent):
        handler.handle(logging.makeLogRecord({"msg": json.dumps({"event": "x" * 1000})}))
    kept = dropped = 0
    with os.fdopen(reading) as log:
        while kept + dropped < sent:
            line = json.loads(log.readline())
            dropped += line.get("lines", 0)
            kept += "lines" not in line
    handler.close()
    os.close(writing)
    assert kept + dropped == sent
    assert dropped > 0
