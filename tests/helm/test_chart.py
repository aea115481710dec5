"""What the chart renders, and what it refuses to."""

import base64
import json
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
import yaml

from cogward_boundaries.redaction import MARK, redact
from cogward_proto.subjects import SERVICES
from cogward_settings.keys import KEYS, NATS_LOGINS, POSTGRES_LOGINS
from cogward_settings.settings import Settings
from harness.cluster import CHART

pytestmark = pytest.mark.slow
EXISTING = {"secrets": {"existing": "mine"}}
VERIFIED = "postgresql://cogward@db:6432/cogward?sslmode=verify-full"
PRODUCTION = EXISTING | {
    "postgres": {"url": VERIFIED, "caSecret": "db-ca"},
    "nats": {"urls": ["tls://a:4222", "tls://b:4333"], "caSecret": "nats-ca"},
    "ingress": {"enabled": True, "host": "cogward.example.com", "tlsSecret": "tls"},
    "defaults": {"replicas": 2, "autoscaling": {"enabled": True}},
    "services": {"executor": {"autoscaling": {"enabled": False}}},
    "sandbox": {"runtimeClassName": "gvisor"},
    "config": {"allowed_hosts": ["other"], "runs": {"active": 1_000_000}},
    "policy": "rules: []\n",
    "serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}},
    "maintenance": {"enabled": True},
}


@pytest.fixture(scope="module")
def template():
    prefix = Path(sys.prefix) / "helm"
    if not (helm := shutil.which("helm") or shutil.which("helm", path=prefix / "bin")):
        if not shutil.which("micromamba"):
            pytest.skip("helm is not installed")
        install = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "kubernetes-helm=4.2"]
        subprocess.run(install, check=True)
        helm = prefix / "bin/helm"
    return lambda values, release="cogward": subprocess.run(
        [helm, "template", release, CHART, "-f-"],
        input=json.dumps(values),
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.fixture(scope="module")
def render(template):
    def objects(values):
        done = template(values)
        assert not done.returncode, done.stderr
        found = filter(None, yaml.load_all(done.stdout, yaml.CSafeLoader))
        return {(each["kind"], each["metadata"]["name"].removeprefix("cogward-")): each for each in found}

    return objects


def pod_of(objects, service):
    return objects["StatefulSet" if service == "executor" else "Deployment", service]["spec"]["template"][
        "spec"
    ]


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"config": {"sandbox": "subprocess"}}, "no waiver of the sandbox"),
        ({"config": {"audit": {"checkpoints": "/tmp/c"}}}, "use storage.checkpoints"),
        ({"config": {"audit": {"path": "/audit/../tmp/a"}}}, "lost with its pod"),
        ({"config": {"terminal": True}, "sandbox": {"enabled": False}}, "terminals need a sandbox"),
        (EXISTING | {"postgres": {"url": "postgresql://a:b@db/c?sslmode=verify-full"}}, "holds a password"),
        (EXISTING | {"postgres": {"url": "postgresql://a@db:5432/c?sslmode=require"}}, "does not verify"),
        (EXISTING | {"nats": {"urls": ["tls://a:4222", "nats://b:4222"]}}, "in the clear"),
        (EXISTING | {"nats": {"urls": ["tls://me:secret@a:4222"]}}, "holds a login"),
        (EXISTING | {"postgres": {"url": f"{VERIFIED}&password=b"}}, "holds a password"),
        ({"postgres": {"url": VERIFIED}}, "set secrets.existing"),
        ({"postgres": {"caSecret": "ca"}}, "have no TLS"),
        (
            {
                "services": {
                    "runner": {"autoscaling": {"enabled": True}, "resources": {"requests": {"cpu": 0}}}
                }
            },
            "needs resources.requests.cpu",
        ),
        ({"config": {"secrets_dir": "/tmp"}}, "the chart sets config.secrets_dir"),
        ({"nats": {"urls": ["tls://a:4222"]}}, "set secrets.existing"),
        ({"nats": {"caSecret": "ca"}}, "have no TLS"),
        ({"defaults": {"autoscaling": {"enabled": True}}}, "cannot autoscale"),
        (
            {"services": {"runner": {"autoscaling": {"enabled": True, "minReplicas": 9}}}},
            "above its maxReplicas",
        ),
        ({"services": {"runner": {"replicas": 40}}}, "raise postgres.bundled.maxConnections"),
        ({"sandbox": {"admissionPolicy": False}}, "could mount every service's secrets"),
        ({"ingress": {"enabled": True}}, "set ingress.host"),
        ({"ingress": {"enabled": True, "host": "a.example.com"}}, "set ingress.tlsSecret"),
        ({"service": {"type": "LoadBalancer"}}, "in the clear"),
        ({"maintenance": {"alone": True}}, "nothing running"),
        ({"services": {"runer": {}}}, "runer"),
        ({"services": {"runner": {"replicas": 0}}}, "replicas"),
        ({"sandbox": {"allowUnenforcedNetwork": "false"}}, "allowUnenforcedNetwork"),
    ],
)
def test_unsafe_or_mistyped_values_are_refused_with_the_reason(template, values, reason):
    done = template(values)

    assert done.returncode
    assert reason in done.stderr


def test_a_release_name_that_no_service_could_have_is_refused(template):
    assert "use a release name" in template({}, release="1.cogward").stderr


def test_each_service_gets_its_own_secrets_and_only_the_executor_a_token(render):
    objects = render({})

    for service in SERVICES:
        pod = pod_of(objects, service)
        (sources,) = [volume["projected"]["sources"] for volume in pod["volumes"] if "projected" in volume]
        own = {NATS_LOGINS[service], POSTGRES_LOGINS.get(service), *KEYS.get(service, ())} - {None}
        assert {item["key"] for item in sources[0]["secret"]["items"]} == own
        assert own <= objects["Secret", "secrets"]["data"].keys()
        assert "secretKeyRef" not in json.dumps(pod)
        assert pod["automountServiceAccountToken"] == (service == "executor")


def test_production_values_bundle_nothing_and_make_a_config_that_loads(render):
    objects = render(PRODUCTION)

    settings = msgspec.yaml.decode(objects["ConfigMap", "config"]["data"]["config.yaml"], type=Settings)
    assert (settings.url, settings.executor.shards) == ("https://cogward.example.com", 2)
    assert (settings.sandboxes.kubernetes.runtime_class, settings.runs.active) == ("gvisor", 1_000_000)
    assert {"other", "cogward-gateway"} <= set(settings.allowed_hosts)
    assert not [name for _, name in objects if name in ("postgres", "nats", "secrets")]
    assert {name for kind, name in objects if kind == "HorizontalPodAutoscaler"} == set(SERVICES) - {
        "executor"
    }
    assert "replicas" not in objects["Deployment", "runner"]["spec"]
    assert {("Ingress", "gateway"), ("ServiceMonitor", "metrics")} <= objects.keys()
    rules = objects["NetworkPolicy", "registry"]["spec"]["egress"]
    assert {port["port"] for rule in rules for port in rule["ports"]} == {53, 4222, 4333, 6432}


def test_sandboxes_stay_closed_with_the_other_network_policies_off(render):
    objects = render({"networkPolicy": {"enabled": False}})

    assert objects["NetworkPolicy", "sandbox-none"]["spec"] == {
        "podSelector": {"matchLabels": {"cogward/sandbox": "cogward-sandbox"}},
        "policyTypes": ["Ingress", "Egress"],
    }


def test_nothing_but_a_sandboxs_own_policy_can_stop_its_probe(render):
    assert {"ports": [{"port": 8712}]} in render({})["NetworkPolicy", "executor"]["spec"]["ingress"]


def test_the_generated_admin_token_has_the_form_that_every_service_redacts(render):
    assert redact(base64.b64decode(render({})["Secret", "secrets"]["data"]["admin_token"]).decode()) == MARK


def test_with_no_sandbox_nothing_has_rights_in_the_cluster(render):
    objects = render({"sandbox": {"enabled": False}})

    assert not [kind for kind, _ in objects if "Role" in kind or "Admission" in kind]
    assert not pod_of(objects, "executor")["automountServiceAccountToken"]


def test_every_pod_is_restricted_and_only_the_executors_has_a_token(render):
    pods = {
        name: each["spec"] if kind == "Pod" else each["spec"]["template"]["spec"]
        for (kind, name), each in render({"maintenance": {"enabled": True}}).items()
        if kind in ("Pod", "Job", "Deployment", "StatefulSet")
    }
    closed = {
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
    }

    assert pods.keys() >= {*SERVICES, "postgres", "nats", "maintenance"}
    for name, pod in pods.items():
        assert pod["securityContext"]["runAsNonRoot"], name
        assert pod["automountServiceAccountToken"] == (name == "executor"), name
        for container in pod["containers"] + pod.get("initContainers", []):
            assert container["securityContext"] == closed, name


def test_the_executor_has_no_way_to_postgres(render):
    objects = render({})

    assert "DATABASE_URL" not in json.dumps(pod_of(objects, "executor"))
    assert '"executor"' not in json.dumps(objects["NetworkPolicy", "postgres"])


def test_the_admission_policy_denies_rather_than_warns(render):
    specs = {kind: each.get("spec") for (kind, _), each in render({}).items()}

    assert specs["ValidatingAdmissionPolicy"]["failurePolicy"] == "Fail"
    assert specs["ValidatingAdmissionPolicyBinding"]["validationActions"] == ["Deny"]
