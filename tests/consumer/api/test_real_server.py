"""`telescope serve` itself, with real models of a tiny size."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from consumer.api.refusals import STATUS_OF_CAUSE
from consumer.api.settings import ApiSettings
from consumer.settings import ProcessSettings
from tests.support.tiny_models import DATA, data_rows

pytestmark = pytest.mark.slow
TOKEN = {"Authorization": "Bearer sesame"}
MANUAL = Path(__file__).parents[3] / "docs" / "api.md"


def close_to(verdict):
    return {
        name: pytest.approx(value, abs=2e-3) if isinstance(value, float) else value
        for name, value in verdict.items()
        if name not in ("p_value", "summary")  # these texts are the profile's own human scores
    }


def test_callers_get_the_verdicts_of_score_and_no_text_is_logged(real, invoke, tiny_profile):
    rows = [row | {"id": number} for number, row in enumerate(data_rows("golden.jsonl"), 1)]
    printed = invoke("score", DATA / "golden.jsonl", "--profile", tiny_profile, "--json").stdout
    with ThreadPoolExecutor(8) as callers:
        replies = list(callers.map(lambda row: real.post({"posts": [row]}, **TOKEN), rows))
    explained = real.post(rows[0], "/v1/explain", **TOKEN).body

    served = [each.body["verdicts"][0] for each in replies]
    for line, verdict in zip(printed.splitlines(), served, strict=True):
        scored = json.loads(line)
        assert list(verdict) == list(scored)
        assert {name: verdict[name] for name in close_to(scored)} == close_to(scored)
    assert explained["verdict"] == served[0]
    assert explained["sentences"]
    assert real.metric("telescope_tokens_total") > 0
    assert not [row for row in rows if row["text"][:12] and row["text"][:12] in real.log]
    assert "sesame" not in real.log
    assert all(json.loads(line)["event"] for line in real.log.splitlines())


@pytest.mark.parametrize("path", ["/v1/score", "/v1/explain"])
@pytest.mark.parametrize("given", [None, "sesame", "Basic sesame", "Bearer sesam", "Bearer ñ"])
def test_the_scoring_routes_need_the_token(real, path, given):
    status, body, headers = real.post(
        b"not read", path, **{"Authorization": given} if given else {}
    )
    assert (status, body["cause"], headers["WWW-Authenticate"]) == (401, "unauthorized", "Bearer")


def test_with_a_token_any_host_is_answered(real):
    assert real.post({"posts": []}, Host="telescope-api.example", **TOKEN).status == 200


def test_the_other_routes_need_none(real):
    paths = ["/", "/docs", "/openapi.json", "/metrics", "/healthz", "/readyz"]
    assert [real.get(path)[0] for path in paths] == [200] * len(paths)


def test_schemathesis_finds_no_500_and_no_answer_outside_the_description(real, tmp_path):
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,"
        "response_schema_conformance,ignored_auth,unsupported_method"
    )
    options = ["--checks", checks, "--max-examples", "40", "--generation-deterministic"]
    command = [Path(sys.executable).with_name("python"), "-m", "schemathesis.cli", "run", *options]
    done = subprocess.run(
        [*command, f"{real.url}/openapi.json", "--header", "Authorization: Bearer sesame"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for route in ("score", "explain"):
        assert real.metric("telescope_api_requests_total", route=route, status="200") > 20
    assert real.metric("telescope_api_requests_total", status="500") == 0


def test_the_manuals_requests_work_as_written(real):
    lines = re.findall(r"^curl (?:.*\\\n)*.*", MANUAL.read_text("utf-8"), re.MULTILINE)
    assert len(lines) == 2
    for line, key in zip(lines, ["verdicts", "sentences"], strict=True):
        line = line.replace("http://127.0.0.1:9464", real.url)
        environment = os.environ | {"TELESCOPE_API_TOKEN": "sesame"}
        assert json.loads(subprocess.check_output(line, shell=True, env=environment))[key]


def test_the_manual_names_every_setting_cause_and_metric(real):
    settings = ApiSettings.model_fields.keys() - ProcessSettings.model_fields.keys()
    metrics = re.findall(r"# TYPE (telescope_api_\w+)(?<!_created) ", real.get("/metrics")[1])
    names = [*map(str.upper, settings), *STATUS_OF_CAUSE, *metrics]
    assert [name for name in names if f"`{name}`" not in MANUAL.read_text("utf-8")] == []
