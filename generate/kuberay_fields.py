"""The page of the docs that gives each field's fate."""

from collections.abc import Iterator

from pulumi_raycluster.kuberay.field import CHANGED, HONOURED, Field
from pulumi_raycluster.kuberay.fields import ANNOTATIONS, LABELS, SECTIONS

_INTRODUCTION = """\
<!-- Written by scripts/generate from pulumi_raycluster/kuberay/fields.py. -->

# KubeRay's fields

What [the importer](kuberay.md) does with each field of `ray.io/v1` and `ray.io/v1alpha1`, up to KubeRay 1.8.
A field that is not listed is an error. Names in the last column are [this package's arguments](reference.md).

- **honoured**: it does what it did, with the exceptions that its row names.
- **changed**: the import goes ahead with a notice.
- **refused**: the import fails with the reason and a way out.

| In | Field | Fate | What becomes of it |
|---|---|---|---|
"""
_TEMPLATES = """
## Pod templates

The first container is the Ray container, whatever its name. What no typed field can say stays in `pod_template`.

| In the template | What becomes of it |
|---|---|
"""
_TEMPLATE_ROWS = {
    "`image`, `env`, `serviceAccountName`": (
        "Typed fields, on the cluster where all groups agree. A variable that uses `$(NAME)`, or a source other "
        "than a Secret, stays in the template."
    ),
    "CPU, memory and GPU requests and limits": (
        "`cpu`, `cpu_request`, `memory`, `memory_request`, `gpu` and `gpu_resource`."
    ),
    "`command` and `args`": (
        "`setup`, run by bash. If it fails, the pod fails. They stay as written if they start Ray themselves. A "
        "shell with no script becomes `shell`."
    ),
    "`ports`": (
        "They stay, and the head Service uses their names. "
        "If `gcs-server`, `dashboard`, `client`, `metrics` or `serve` is not where Ray listens, the "
        "name moves there, with a notice. With a sidecar, `dashboard` and `serve` are taken to be its proxy."
    ),
    "Probes": (
        "They replace ours, with Kubernetes' default timing. With both a readiness and a liveness probe, no startup "
        "probe is added."
    ),
    "Several kinds of GPU in `limits`": "Ray is offered their sum, with a notice, unless `num-gpus` is set.",
    "A variable or a port that is listed twice": "The last variable counts, and the first port.",
    "`lifecycle.preStop`": (
        "It stays, and in a service it replaces the drain of an evicted pod, with a notice. There a plain `ray "
        "stop` is left out instead."
    ),
    "Kueue's required and preferred topology annotations": "`topology`.",
    "`restartPolicy`": "Kubernetes restarts a container that ends, where the operator replaced the pod.",
    "`activeDeadlineSeconds`": "Left out, with a notice, as Deployments and StatefulSets do not allow it.",
    "No `automountServiceAccountToken`": (
        "Pods that name a ServiceAccount keep its token, and the head's account gains the sidecars' rights. Others get "
        "none, and a service's pods and an autoscaled head run under an account of their own, not `default`."
    ),
    "No `enableServiceLinks`": "Off, unless the template mentions a `_SERVICE_HOST` or `_SERVICE_PORT` variable.",
    "Labels and variables that the operator sets": "The package sets them, as the operator did.",
}
_SETTINGS = """
## The operator's own settings

| Setting | Override | Flag |
|---|---|---|
| `CLUSTER_DOMAIN` | `cluster_domain` | `--cluster-domain` |
| `ENABLE_PROBES_INJECTION=false` | `probes=False` | `--no-probes` |
| `ENABLE_INIT_CONTAINER_INJECTION=false` | `wait_for_head=False` | `--no-wait-for-head` |
| `--batch-scheduler` | `scheduler={"name": ...}` | `--scheduler` |
| `ENABLE_LOGIN_SHELL=true` | A group's `shell=["/bin/bash", "-lc"]` | |
| `ENABLE_ZERO_DOWNTIME=false` | `strategy="none"` | |
| Default sidecars, variables, labels and annotations | `pod_template`, `env` and `labels` | |
"""


def fields_text() -> str:
    rows = (f"| {section} | {name} | {field.fate} | {field.note} |\n" for section, name, field in _rows())
    templates = (f"| {part} | {fate} |\n" for part, fate in _TEMPLATE_ROWS.items())
    return "".join([_INTRODUCTION, *rows, _TEMPLATES, *templates, _SETTINGS])


def _rows() -> Iterator[tuple[str, str, Field]]:
    for section, fields in {**SECTIONS, "Annotations": ANNOTATIONS, "Labels": LABELS}.items():
        yield from ((section, f"`{name}`", field) for name, field in fields.items())
    yield "Annotations", "`provreq.kueue.x-k8s.io/*`", Field(str, HONOURED, "Under a queue, every pod carries it.")
    for section in ("Annotations", "Labels"):
        yield section, "any other of Ray, Kueue or a batch scheduler", Field(str, CHANGED, "It reaches no pod.")
    yield "Annotations", "any other", Field(str, HONOURED, "It goes to the dashboard's Ingress, if there is one.")
    yield "Labels", "any other", Field(str, HONOURED, "It reaches no pod, as under KubeRay.")
