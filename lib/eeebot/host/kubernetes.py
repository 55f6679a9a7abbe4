"""The schedule as Kubernetes manifests: for each repository, a volume and its CronJobs."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from eeebot.base.errors import EeebotError
from eeebot.base.text import digest, one_line
from eeebot.host import crontab, schedule
from eeebot.host.schedule import Job

Manifest = dict[str, Any]

_MAX_NAME = 25  # A CronJob's own may have 52 characters.
_NAME = re.compile(rf"(?=.{{1,{_MAX_NAME}}}$)[a-z0-9]+(-[a-z0-9]+)*")
_ADDRESS = re.compile(r"(https?|ssh|git)://[^/\s]+/\S*[^/\s]/?|[\w.@-]+:[^/\s]\S*")
_USER = 1000  # As in the Containerfile.
_VOLUME = "/data"
_GRACE_SECONDS = 3600  # For the first clone. The job's own time-out comes first, and is recorded.


class Cluster(NamedTuple):
    image: str
    without: Sequence[str]
    memory_mib: int  # What a job's percentage of the host's memory is taken of.
    storage_gib: int


def manifests(repositories: Sequence[str], cluster: Cluster) -> list[Manifest]:
    """A repository is `URL` or `NAME=URL`."""
    schedule.require_known(cluster.without)
    if not re.fullmatch(r"[!-~]+", cluster.image):
        raise EeebotError("--image names no image", "Build one from the Containerfile.")
    if cluster.memory_mib < 256 or cluster.storage_gib < 1:
        raise EeebotError("that is too little room", "Allow at least 256 MiB and 1 GiB.")
    named: dict[str, str] = {}
    for name, url in map(_named, repositories):
        if name in named:
            raise EeebotError(f"two repositories are called {name}", "Write one as NAME=URL.")
        named[name] = url
    return [each for name, url in named.items() for each in _instance(name, url, cluster)]


def _named(repository: str) -> tuple[str, str]:
    given = re.fullmatch(r"([^:/=]*)=(.*)", repository.strip())
    url = given[2] if given else repository.strip()
    if re.match(r"https?://[^/]*@|\w+://[^/@]*:[^/@]*@", url):
        raise EeebotError("an address holds a login", "Put it in the Secret, as EEEBOT_GIT_TOKEN.")
    if not (url.isprintable() and _ADDRESS.fullmatch(url)):
        raise EeebotError(f"{one_line(url)!r} is not a repository's address", "Give its clone URL.")
    last = re.split(r"[/:]", url.rstrip("/").removesuffix(".git"))[-1]
    name = "-".join(re.findall(r"[a-z0-9]+", last.lower()))
    if not _NAME.fullmatch(name):
        name = f"{name[: _MAX_NAME - 7].rstrip('-')}-{digest(last)[:6]}".lstrip("-")
    if given and not _NAME.fullmatch(given[1]):
        remedy = f"Use up to {_MAX_NAME} lower-case letters, digits and single hyphens."
        raise EeebotError(f"{one_line(given[1])!r} cannot name an instance", remedy)
    return given[1] if given else name, url


def _instance(name: str, url: str, cluster: Cluster) -> Iterator[Manifest]:
    yield {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": f"eeebot-{name}", "labels": _labels(name)},
        "spec": {
            "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": f"{cluster.storage_gib}Gi"}},
        },
    }
    for job in schedule.jobs():
        if job.name not in cluster.without:
            labels = _labels(name) | {"app.kubernetes.io/component": job.name}
            pod = {"metadata": {"labels": labels}, "spec": _pod(name, url, job, cluster)}
            metadata = {"name": f"eeebot-{name}-{job.name}", "labels": labels}
            yield _workload(job, metadata, pod)


def _labels(name: str) -> dict[str, str]:
    return {"app.kubernetes.io/name": "eeebot", "app.kubernetes.io/instance": name}


def _workload(job: Job, metadata: Manifest, pod: Manifest) -> Manifest:
    if not (job.period and job.timeout):
        selector = {"matchLabels": metadata["labels"]}
        spec = {"selector": selector, "strategy": {"type": "Recreate"}, "template": pod}
        return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}
    deadline = int(job.timeout.total_seconds()) + _GRACE_SECONDS
    run = {"activeDeadlineSeconds": deadline, "backoffLimit": 0, "template": pod}
    return {
        "apiVersion": "batch/v1",
        "kind": "CronJob",
        "metadata": metadata,
        "spec": {
            "schedule": crontab.times(job, job.period),
            "concurrencyPolicy": "Forbid",
            "successfulJobsHistoryLimit": 1,
            "jobTemplate": {"spec": run},
        },
    }


def _pod(name: str, url: str, job: Job, cluster: Cluster) -> Manifest:
    # The volume, and the locks on it, are shared on one node only.
    together = {
        "labelSelector": {"matchLabels": _labels(name)},
        "topologyKey": "kubernetes.io/hostname",
    }
    return {
        "restartPolicy": "Never" if job.period else "Always",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,  # A Service called eeebot-x would set EEEBOT_X_PORT.
        "hostUsers": False,  # Kubernetes allows an unmasked /proc only in a user namespace.
        "affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [together]}},
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": _USER,
            "fsGroup": _USER,
            "fsGroupChangePolicy": "OnRootMismatch",
        },
        "containers": [_container(name, url, job, cluster)],
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": f"eeebot-{name}"}}],
    }


def _container(name: str, url: str, job: Job, cluster: Cluster) -> Manifest:
    amount = int(job.memory[:-1] or 0)
    limit = amount if job.memory.endswith("M") else cluster.memory_mib * (amount or 100) // 100
    script = f'eeebot clone "$REPOSITORY" "$INSTANCE" && exec eeebot -C "$INSTANCE" run {job.name}'
    return {
        "name": job.name,
        "image": cluster.image,
        "args": ["/bin/sh", "-c", script],  # The image's entry point passes signals on.
        "env": [
            {"name": "REPOSITORY", "value": url.replace("$", "$$")},  # Or $(NAME) would expand.
            {"name": "INSTANCE", "value": f"{_VOLUME}/{name}"},
        ],
        "envFrom": [
            {"secretRef": {"name": "eeebot"}},
            {"secretRef": {"name": f"eeebot-{name}", "optional": True}},
        ],
        "resources": {
            "requests": {"cpu": "100m", "memory": "64Mi"},
            "limits": {"memory": f"{limit}Mi"},
        },
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            # bubblewrap makes namespaces, and mounts a /proc of its own.
            "procMount": "Unmasked",
            "seccompProfile": {"type": "Unconfined"},
            "appArmorProfile": {"type": "Unconfined"},
        },
        "volumeMounts": [{"name": "data", "mountPath": _VOLUME}],
    }
