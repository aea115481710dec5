"""The Job of one sandbox. It meets the restricted Pod Security profile and the chart's admission policy."""

from typing import Any, Literal

from cogward_executor.sandbox.kubernetes.pod import LIFETIME
from cogward_executor.sandbox.kubernetes.scripts import KEEPER
from cogward_executor.sandbox.kubernetes.volumes import Volumes
from cogward_proto.tools import Json
from cogward_settings.sandbox import GearCeilings, SandboxSettings

OWNER = "cogward/owner"
Network = Literal["none", "probe", "open"]  # The chart has a NetworkPolicy for each.


def _container(settings: SandboxSettings, ceilings: GearCeilings, volumes: Volumes) -> Json:
    return {
        "name": "sandbox",
        "image": settings.image,
        "imagePullPolicy": settings.kubernetes.pull_policy,
        "command": ["bash", "-c", KEEPER],
        "volumeMounts": volumes.mounts,
        "terminationMessagePath": "/root/termination-log",  # A file on the node's disk, so out of reach.
        "resources": {
            "requests": {"cpu": "50m", "memory": f"{min(64, ceilings.memory_mb)}Mi"},
            "limits": {"cpu": f"{round(ceilings.cpus * 1000)}m", "memory": f"{ceilings.memory_mb}Mi"},
        },
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }


def _placement(settings: SandboxSettings, volumes: Volumes, executor: Any) -> Json:
    """Most claims can be mounted on one node only."""
    if any("persistentVolumeClaim" in volume for volume in volumes.volumes.values()):
        beside = {"key": "metadata.name", "operator": "In", "values": [executor["spec"]["nodeName"]]}
        terms = {"nodeSelectorTerms": [{"matchFields": [beside]}]}
        return {
            "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}},
            "tolerations": executor["spec"].get("tolerations", []),
        }
    return {"nodeSelector": settings.kubernetes.node_selector, "tolerations": settings.kubernetes.tolerations}


def pod_spec(
    settings: SandboxSettings, ceilings: GearCeilings, user: tuple[int, int], volumes: Volumes, executor: Any
) -> Json:
    return _placement(settings, volumes, executor) | {
        "containers": [_container(settings, ceilings, volumes)],
        "volumes": [{"name": name} | volume for name, volume in volumes.volumes.items()],
        "hostname": "sandbox",
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 1,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "runtimeClassName": settings.kubernetes.runtime_class,
        "imagePullSecrets": [{"name": name} for name in settings.kubernetes.pull_secrets],
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": user[0],
            "runAsGroup": user[1],
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    }


def job_of(name: str, labels: dict[str, str], spec: Json, parent: Any | None) -> Json:
    """The cluster deletes it with its `parent` pod."""
    owners = [
        {"apiVersion": "v1", "kind": "Pod", "name": pod["metadata"]["name"], "uid": pod["metadata"]["uid"]}
        for pod in filter(None, [parent])
    ]
    # A mesh's sidecar would bring a token and a way out.
    apart = {"sidecar.istio.io/inject": "false", "linkerd.io/inject": "disabled"}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "labels": labels, "ownerReferences": owners},
        "spec": {
            "backoffLimit": 0,
            "activeDeadlineSeconds": LIFETIME,
            "ttlSecondsAfterFinished": 60,
            "template": {"metadata": {"labels": labels, "annotations": apart}, "spec": spec},
        },
    }
