"""Checks `deploy/` with the real tools, and against the code. No image is built or run."""

import json
import os
import re
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest
import yaml
from kafka import KafkaConsumer

from consumer.kafka.client_options import client_options
from consumer.observability.metrics import Metrics
from consumer.service.process import CLOSE_SECONDS
from consumer.settings import ServiceSettings
from telescope.settings import known_names

DEPLOY = Path(__file__).parents[2] / "deploy"
DEFAULTS = ServiceSettings.model_construct()


def run(tool, *arguments):
    if not shutil.which(tool):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{tool} is not on the PATH")
    done = subprocess.run([tool, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def named(pattern):
    files = [path for path in DEPLOY.rglob("*") if path.is_file()]
    found = {name for path in files for name in re.findall(pattern, path.read_text())}
    assert found
    return found


@pytest.fixture
def settings_of(monkeypatch, tmp_path):
    def load(variables):
        monkeypatch.chdir(tmp_path)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return ServiceSettings.load()

    return load


def test_every_setting_exists():
    for name in named(r"TELESCOPE_(\w+)"):
        setting, _, option = name.partition("__")
        assert setting in known_names()
        assert not option or option.lower() in KafkaConsumer.DEFAULT_CONFIG


def test_every_metric_exists():
    suffixes = {"counter": ["_total"], "histogram": ["_bucket", "_sum", "_count"]}
    real = {
        family.name + suffix
        for family in Metrics(DEFAULTS).registry.collect()
        for suffix in suffixes.get(family.type, [""])
    }
    assert named(r"(?<![\w:])telescope_\w+") <= real


def test_the_image_copies_what_the_wheel_needs_and_runs_as_no_root():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    let_in = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    for copied in re.findall(r"^COPY (.+) \S+$", dockerfile, re.MULTILINE):
        assert all((DEPLOY.parent / name).exists() for name in copied.split())
        assert all(f"!{name}" in let_in for name in copied.split())
    for target in ("cpu", "cuda"):
        assert "\nUSER 10001\n" in dockerfile.split(f" AS {target}\n")[1].split("\nFROM ")[0]
    assert f"EXPOSE {DEFAULTS.http_port}\n" in dockerfile


def test_compose_is_valid_and_fits_the_service(settings_of):
    config = run("docker-compose", "--file", DEPLOY / "compose.yaml", "config", "--format", "json")
    services = json.loads(config)["services"]
    settings = settings_of(services["telescope"]["environment"])
    [server] = settings.bootstrap_servers
    assert server in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    topics = [*settings.input_topic, settings.output_topic, settings.dead_letter_topic]
    assert f" in {' '.join(topics)};" in services["topics"]["command"][0]
    volumes = [volume for service in services.values() for volume in service.get("volumes", [])]
    assert all(Path(each["source"]).is_file() for each in volumes if each["type"] == "bind")


@pytest.mark.parametrize("overlay", ["base", "gpu", "production"])
def test_kustomize_builds_a_deployment_whose_settings_load(overlay, settings_of, monkeypatch):
    built = run("kubectl", "kustomize", DEPLOY / "kubernetes" / overlay)
    objects = {each["kind"]: each for each in yaml.safe_load_all(built)}
    pod = objects["Deployment"]["spec"]["template"]["spec"]
    [container] = pod["containers"]
    assert (
        container["envFrom"][0]["configMapRef"]["name"] == objects["ConfigMap"]["metadata"]["name"]
    )
    from_secrets = {each["name"]: "x" for each in container["env"] if "TELESCOPE_" in each["name"]}
    settings = settings_of(objects["ConfigMap"]["data"] | from_secrets)

    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *_: None)  # in the Secret
    protocol = client_options(KafkaConsumer, settings).get("security_protocol")
    assert (protocol == "SASL_SSL") == ("ScaledObject" in objects) == (overlay == "production")
    assert ("nvidia.com/gpu" in container["resources"]["limits"]) == (settings.device == "cuda")
    assert pod["terminationGracePeriodSeconds"] > settings.drain_seconds + CLOSE_SECONDS
    assert container["ports"][0]["containerPort"] == settings.http_port


def test_prometheus_takes_its_configuration_and_the_alerts_fire_when_they_should():
    run("promtool", "check", "config", DEPLOY / "monitoring" / "prometheus.yml")
    cases = Path(__file__).with_name("alert_cases.yml")
    assert "SUCCESS" in run("promtool", "test", "rules", cases)
    assert all(f"alertname: {alert}" in cases.read_text() for alert in named(r"- alert: (\w+)"))


def test_every_query_of_the_dashboard_parses(tmp_path):
    dashboard = json.loads((DEPLOY / "monitoring" / "grafana" / "dashboard.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    rules = [
        {"record": f"query_{number}", "expr": query.replace("$__rate_interval", "1m")}
        for number, query in enumerate(queries)
    ]
    (tmp_path / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "a", "rules": rules}]}))
    assert f"{len(queries)} rules found" in run(
        "promtool", "check", "rules", tmp_path / "rules.yml"
    )
