"""Checks `deploy/` with the real tools, and against the code. No image is built or run."""

import json
import os
import re
import shutil
import ssl
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from kafka import KafkaConsumer

from consumer.api.metrics import ApiMetrics
from consumer.api.settings import ApiSettings
from consumer.kafka.client_options import client_options
from consumer.observability.health import Health
from consumer.runtime.process import CLOSE_SECONDS
from consumer.service.metrics import Metrics
from consumer.settings import ServiceSettings
from consumer.watch.metrics import WatchMetrics
from consumer.watch.settings import WatchSettings
from telescope.cli import build_app
from telescope.settings import known_names

pytestmark = pytest.mark.slow

DEPLOY = Path(__file__).parents[2] / "deploy"
MANUAL = DEPLOY.parent / "docs" / "deployment.md"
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
    def load(variables, kind=ServiceSettings):
        monkeypatch.chdir(tmp_path)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return kind.load()

    return load


def test_every_setting_exists():
    for name in named(r"TELESCOPE_(\w+)"):
        setting, _, option = name.partition("__")
        assert setting in known_names()
        assert not option or option.lower() in KafkaConsumer.DEFAULT_CONFIG


def test_every_metric_exists():
    suffixes = {"counter": ["_total"], "histogram": ["_bucket", "_sum", "_count"]}
    suffixes["info"] = ["_info"]
    real = {
        family.name + suffix
        for metrics in (Metrics(DEFAULTS), ApiMetrics(), WatchMetrics(Health(1)))
        for family in metrics.registry.collect()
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


def test_the_cuda_image_finds_the_driver_where_gke_mounts_it():
    cuda = (DEPLOY / "Dockerfile").read_text().split(" AS cuda\n")[1].split("\nFROM ")[0]
    assert "\nENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64\n" in cuda


def test_the_image_pins_torch_and_has_the_extras_of_every_command_that_is_deployed():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    arguments = dict(re.findall(r"^ARG (\w+)=(.+)", dockerfile, re.MULTILINE))
    project = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text())["project"]
    extras = set(arguments["EXTRAS"].split(","))
    assert {"registry", "serve", "watch"} <= extras <= project["optional-dependencies"].keys()
    assert all('"torch==$TORCH"' in line for line in re.findall(r"pip install .*", dockerfile))
    assert f"torch {arguments['TORCH']}" in MANUAL.read_text("utf-8")
    commands = {command.name for command in build_app().registered_commands}
    assert named(r"(?:CMD \[\"|args: \[|command: \[)(\w+)\"?\]") == {"consume", "serve", "watch"}
    assert {"consume", "serve", "watch"} <= commands


@pytest.fixture
def services(monkeypatch):
    monkeypatch.setenv("TELESCOPE_API_TOKEN", "sesame")
    files = "--file", DEPLOY / "compose.yaml", "--profile", "api"
    return json.loads(run("docker-compose", *files, "config", "--format", "json"))["services"]


def test_compose_is_valid_and_fits_the_service(services, settings_of):
    settings = settings_of(services["telescope"]["environment"])
    [server] = settings.bootstrap_servers
    assert server in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    topics = [*settings.input_topic, *settings.output_topics]
    assert f" in {' '.join(topics)} " in services["topics"]["command"][0]
    volumes = [volume for service in services.values() for volume in service.get("volumes", [])]
    assert all(Path(each["source"]).is_file() for each in volumes if each["type"] == "bind")


def test_compose_feeds_watch_gives_the_api_its_token_and_scrapes_all_three(services, settings_of):
    watch = settings_of(services["watch"]["environment"], WatchSettings)
    assert watch.watched_topic == services["telescope"]["environment"]["TELESCOPE_EVIDENCE_TOPIC"]
    assert f" {watch.review_topic};" in services["topics"]["command"][0]
    compacted = f"--topic {watch.account_topic} --config cleanup.policy=compact"
    assert compacted in services["topics"]["command"][0]
    assert services["api"]["environment"] == {"TELESCOPE_API_TOKEN": "sesame"}
    [port] = services["api"]["ports"]
    assert (port["host_ip"], port["target"]) == ("127.0.0.1", DEFAULTS.http_port)
    jobs = yaml.safe_load((DEPLOY / "monitoring" / "prometheus.yml").read_text())["scrape_configs"]
    ours = {name for name, service in services.items() if service["image"] == "telescope:cpu"}
    assert {name for job in jobs for name in job["dns_sd_configs"][0]["names"]} == ours
    assert {"names": ["watch"], "type": "A", "port": watch.http_port} in jobs[-1]["dns_sd_configs"]
    assert f":{watch.http_port}/healthz" in services["watch"]["healthcheck"]["test"][-1]


def built(folder):
    return {each["kind"]: each for each in yaml.safe_load_all(run("kubectl", "kustomize", folder))}


def variables_of(objects):
    [container] = objects["Deployment"]["spec"]["template"]["spec"]["containers"]
    [source] = container["envFrom"]
    assert source["configMapRef"]["name"] == objects["ConfigMap"]["metadata"]["name"]
    from_secrets = {each["name"]: "x" for each in container["env"] if "TELESCOPE_" in each["name"]}
    return objects["ConfigMap"]["data"] | from_secrets


def test_the_apis_service_selects_its_own_pods_which_have_a_token(settings_of):
    objects = built(DEPLOY / "kubernetes" / "api")
    template = objects["Deployment"]["spec"]["template"]
    [container] = template["spec"]["containers"]
    settings = settings_of(variables_of(objects), ApiSettings)
    assert settings.api_token
    assert objects["Service"]["metadata"]["name"] == "telescope-api"
    selector = {"app.kubernetes.io/name": "telescope-api"}
    assert objects["Service"]["spec"]["selector"] == template["metadata"]["labels"] == selector
    pause = int(container["lifecycle"]["preStop"]["exec"]["command"][1])
    needed = pause + settings.drain_seconds + CLOSE_SECONDS
    assert template["spec"]["terminationGracePeriodSeconds"] > needed


@pytest.mark.parametrize("login", [False, True])
def test_watch_has_its_topic_its_own_pods_and_a_volume_for_its_state(login, settings_of, tmp_path):
    folder = shutil.copytree(DEPLOY / "kubernetes", tmp_path / "kubernetes") / "watch"
    file = folder / "kustomization.yaml"
    if login:
        file.write_text(file.read_text().replace("evidence]", "evidence, ../components/login]"))
    objects = built(folder)
    template = objects["Deployment"]["spec"]["template"]
    [container] = template["spec"]["containers"]
    settings = settings_of(variables_of(objects), WatchSettings)
    assert (settings.watched_topic, bool(settings.kafka)) == ("mgt-evidence", login)
    assert template["metadata"]["labels"] == {"app.kubernetes.io/name": "telescope-watch"}
    mounts = {each["mountPath"]: each["name"] for each in container["volumeMounts"]}
    assert named(r"TELESCOPE_STATE_DIR=(\S+)") <= mounts.keys()
    assert set(mounts.values()) == {each["name"] for each in template["spec"]["volumes"]}
    assert "/models" not in mounts
    assert container["ports"] == [{"name": "http", "containerPort": settings.http_port}]
    assert template["metadata"]["annotations"]["prometheus.io/port"] == str(settings.http_port)


@pytest.mark.parametrize("overlay", ["base", "gpu", "production"])
def test_kustomize_builds_a_deployment_whose_settings_load(overlay, settings_of, monkeypatch):
    objects = built(DEPLOY / "kubernetes" / overlay)
    pod = objects["Deployment"]["spec"]["template"]["spec"]
    [container] = pod["containers"]
    settings = settings_of(variables_of(objects))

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
    for alert in named(r"- alert: (\w+)"):
        assert f"alertname: {alert}" in cases.read_text()
        assert f"`{alert}`" in MANUAL.read_text("utf-8")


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
