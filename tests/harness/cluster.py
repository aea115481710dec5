"""A one-node cluster on this machine, and the chart installed in it.

Pods reach the tests' servers at the node's address, tests reach Services at their cluster addresses, and
volumes are folders of the test's.
"""

import base64
import json
import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
import yaml

from harness import images
from harness.api import unique
from harness.networks import in_network
from harness.server import Server, merged

CHART = images.ROOT / "deploy/helm/cogward"
USER = 10001


@contextmanager
def _rig(folder, tags):
    """The rig's cluster has a network namespace of its own."""
    up = subprocess.run([f"{folder}/cluster", "up", *tags], stdout=subprocess.PIPE, text=True, check=True)
    show = ["bash", "-c", f'{up.stdout}\necho "$KUBECONFIG"; echo "$PATH"']
    try:
        yield dict(
            zip(("KUBECONFIG", "PATH"), subprocess.check_output(show, text=True).splitlines(), strict=True)
        )
    finally:
        # It walks every cgroup of the machine and fails if an unrelated one goes meanwhile, so it gets two tries.
        if subprocess.run([f"{folder}/cluster", "down"], check=False).returncode:
            subprocess.run([f"{folder}/cluster", "down"], check=True)


@contextmanager
def cluster():
    """The one that KUBECONFIG names, which must have the images, or else one that TEST_RIGS can start."""
    if not (os.environ.get("KUBECONFIG") or os.environ.get("TEST_RIGS")):
        pytest.skip("KUBECONFIG names no cluster")
    tags = {name: getattr(images, name)() for name in ("cogward", "sandbox", "postgres", "nats")}
    with ExitStack() as stack:
        env, network = dict(os.environ), os.environ.get("TEST_CLUSTER_NETNS")
        if not env.get("KUBECONFIG"):
            env |= stack.enter_context(_rig(env["TEST_RIGS"], tags.values()))
            network = "rig-cluster"
        if network:
            stack.enter_context(in_network(network))
        found = Cluster(env, tags, network)
        if network:  # It has no default route, and a Service's address needs one before it is translated.
            services = found.run(
                "kubectl", "get", "servicecidr/kubernetes", "-ojsonpath={.spec.cidrs[0]}"
            ).stdout
            found.run("ip", "route", "replace", services, "dev", "lo", "src", found.address)
        yield found


class Cluster:
    def __init__(self, env, tags, network):
        self.env, self.tags, self.network = env, tags, network
        nodes = json.loads(self.run("kubectl", "get", "nodes", "-ojson").stdout)["items"]
        self.address = next(
            a["address"] for a in nodes[0]["status"]["addresses"] if a["type"] == "InternalIP"
        )
        try:
            socket.create_server((self.address, 0)).close()
        except OSError:
            nodes = []
        if len(nodes) != 1:
            pytest.skip("the cluster is not one node on this machine")

    def run(self, *command, check=True, **options):
        options = {"capture_output": True, "text": True, "timeout": 400} | options
        done = subprocess.run(list(map(str, command)), env=self.env, check=False, **options)
        assert not (check and done.returncode), f"{command}\n{done.stdout}\n{done.stderr}"
        return done

    def values(self):
        """The least that the chart needs here. Requests are small, so that the node has room."""
        small = {"resources": {"requests": {"cpu": "10m"}}}
        return {
            "image": self.tags["cogward"],
            "imagePullPolicy": "Never",
            "dns": False,
            "defaults": small,
            "services": {"runner": small, "executor": small},
            "sandbox": {"image": self.tags["sandbox"]},
            "postgres": {"bundled": {"image": self.tags["postgres"]}},
            "nats": {"bundled": {"image": self.tags["nats"]}},
        }


class Release(Server):
    """It stands where the tests' Server does. `data` is the first shard's volume."""

    def __init__(self, cluster, folder, model):
        self.cluster, self.folder, self.namespace = cluster, folder, unique("cogward")
        self.config, self.roots, self.data = (
            folder / "values.yaml",
            folder / "roots",
            folder / "data-cogward-executor-0",
        )
        self._clients, self._applied, self.flags = [], None, ()
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.apply(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace, "labels": labels}}
        )
        for claim in (
            "roots",
            "cogward-checkpoints",
            *(f"data-cogward-{n}" for n in ("postgres-0", "executor-0", "executor-1")),
        ):
            self._volume(claim)
        own = {"storageClass": self.namespace}
        executor = {
            "volumes": [{"name": "roots", "persistentVolumeClaim": {"claimName": "roots"}}],
            "volumeMounts": [{"name": "roots", "mountPath": str(self.roots)}],
        }
        config = {
            "model": {
                "provider": "openai-compatible",
                "model": "scripted",
                "endpoint": model.url,
                "discover": [model.url],
            },
            "workspace": {"allowed_roots": [str(self.roots)]},
        }
        self.values = merged(cluster.values(), {
            "config": config, "services": {"executor": executor}, "postgres": {"bundled": {"storage": own}},
            "storage": {"executor": own, "checkpoints": own},
        })  # fmt: skip

    def _volume(self, claim):
        (self.folder / claim).mkdir()
        (self.folder / claim).chmod(0o777)
        shared = {"accessModes": ["ReadWriteOnce"], "storageClassName": self.namespace}
        spec = {
            "capacity": {"storage": "10Gi"},
            "hostPath": {"path": str(self.folder / claim)},
            "claimRef": {"namespace": self.namespace, "name": claim},
        }
        metadata = {"name": f"{self.namespace}-{claim}", "labels": {"test": self.namespace}}
        made = [{"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": shared | spec}]
        if claim == "roots":
            spec = shared | {"resources": {"requests": {"storage": "1Gi"}}}
            made += [
                {
                    "apiVersion": "v1",
                    "kind": "PersistentVolumeClaim",
                    "metadata": {"name": claim},
                    "spec": spec,
                }
            ]
        self.apply(*made)

    def kubectl(self, *arguments, **options):
        return self.cluster.run("kubectl", "-n", self.namespace, *arguments, **options)

    def helm(self, *arguments, **options):
        return self.cluster.run("helm", "-n", self.namespace, *arguments, **options)

    def apply(self, *objects):
        self.kubectl("create", "-f", "-", input=yaml.safe_dump_all(objects))

    def get(self, *what):
        return json.loads(self.kubectl("get", *what, "-ojson").stdout)

    def pods(self, component):
        return self.get("pods", "-l", f"app.kubernetes.io/component={component}")["items"]

    def deploy(self, more):
        """Install, or upgrade if that changes anything, with `more` laid over the values so far."""
        self.values = merged(self.values, more)
        if self.values != self._applied:
            self.config.write_text(yaml.safe_dump(self.values))
            verb = "upgrade" if self._applied else "install"
            done = self.helm(
                verb, "cogward", CHART, "-f", self.config, "--wait", "--timeout=200s", check=False
            )
            assert not done.returncode, done.stderr + self.story()
            self._applied = self.values
        if not self._clients:
            secret = self.get("secret", self.values.get("secrets", {}).get("existing", "cogward-secrets"))
            self.token = base64.b64decode(secret["data"]["admin_token"]).decode()
            self.url = f"http://{self.get('service', 'cogward-gateway')['spec']['clusterIP']}:8710"
            self.api = self.client(self.token)
        return self

    def story(self):
        logs = ("logs", "-l", "app.kubernetes.io/name=cogward", "--prefix", "--all-containers", "--tail=8")
        asked = [("get", "pods"), ("get", "events", "--field-selector=type=Warning"), logs]
        return "\n".join(self.kubectl(*each, check=False).stdout for each in asked)

    def workspace(self, api=None, attached=True, **fields):
        workspace = super().workspace(api, attached, **fields)
        if workspace.root:
            os.chown(workspace.root, USER, USER)
        return workspace

    def kill(self, _):
        """The executor, with no time to drain."""
        self.kubectl("delete", "pod", "cogward-executor-0", "--now")

    def stop(self):
        while self._clients:
            self._clients.pop().http.close()
        self.helm("uninstall", "cogward", "--ignore-not-found")
        self.kubectl("delete", "namespace", self.namespace, "--wait=false")
        self.kubectl("delete", "pv", "-l", f"test={self.namespace}", "--wait=false")
