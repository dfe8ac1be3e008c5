"""Whatever is in the file: a clear error or a valid result, never a traceback."""

import ast
import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from pulumi_raycluster.cli.render import rendered
from pulumi_raycluster.kuberay.program import program_text
from pulumi_raycluster.kuberay.python_text import source
from pulumi_raycluster.kuberay.source import ManifestError
from pulumi_raycluster.spec.tree import dig, leaves
from tests.kuberay.manifests import (
    annotated,
    as_text,
    cluster,
    env,
    errors,
    from_secret,
    head,
    job,
    load,
    plain_object,
    service,
    worker,
)

CONTAINER = {
    **env(A="$(B)", REDIS_PASSWORD=from_secret("s", "k"), RAY_REDIS_ADDRESS="r:1"),
    "command": ["sh", "-c", "true"],
    "resources": {"limits": {"cpu": 1, "nvidia.com/gpu": 1}, "requests": {"memory": "1Gi"}},
    "ports": [{"name": "dashboard", "containerPort": 8266}],
    "volumeMounts": [{"name": "v", "mountPath": "/v"}],
    "readinessProbe": {"httpGet": {"port": "dashboard"}},
    "lifecycle": {"preStop": {"exec": {"command": ["true"]}}},
}
SERVICE = {"metadata": {"name": "own", "labels": {"a": "b"}}, "spec": {"ports": [{"name": "serve", "port": 80}]}}
HEAD = head(
    CONTAINER,
    {"serviceAccountName": "a", "volumes": [{"name": "v", "emptyDir": {}}]},
    rayStartParams={"redis-password": "$REDIS_PASSWORD", "num-cpus": "1", "node-name": "a$B"},
    headService=SERVICE,
    enableIngress=True,
    ingressOptions={"path": "/a", "tls": [{"secretName": "s", "hosts": ["h"]}]},
)
WORKER = worker(
    CONTAINER,
    {"volumes": [{"name": "v", "emptyDir": {}}]},
    replicas=1,
    minReplicas=1,
    maxReplicas=2,
    numOfHosts=1,
    resources={"x": "1"},
    labels={"a": "b"},
)
OPTIONS = {
    "enableInTreeAutoscaling": True,
    "autoscalerOptions": {"resources": {"limits": {"cpu": 1}}, **env(A="b")},
    "tlsOptions": {"enabled": True},
    "networkPolicy": {"mode": "DenyAll", "workerGroups": [{"groupName": "cpu", "egressRules": [{"ports": []}]}]},
    "historyServerOptions": {"collectorOptions": {"image": "c", **env(A="b")}},
}
JOB = {
    "metadata": {"labels": {"kueue.x-k8s.io/queue-name": "q"}, "annotations": {"provreq.kueue.x-k8s.io/a": "b"}},
    "spec": job(
        entrypoint="python a.py $A | tee $(A)",
        entrypointNumCpus=1,
        runtimeEnvYAML="env_vars: {B: $A}",
        submitterPodTemplate={"spec": {"containers": [{"name": "a", "image": "b", **env(A="b")}, {"name": "c"}]}},
        deletionStrategy={"deletionRules": [{"policy": "DeleteWorkers", "condition": {"jobStatus": "FAILED"}}]},
    )["spec"],
}
FILE = [
    service(
        cluster(HEAD, WORKER, metadata=annotated(ft_enabled="true", initializing_timeout="5m"), **OPTIONS),
        serveService={"spec": SERVICE["spec"]},
        serveConfigV2={"applications": [{"import_path": "a:b"}], "http_options": {"port": 80}},
    ),
    cluster(metadata={"name": "b"}, gcsFaultToleranceOptions={"backend": "rocksdb", "storage": {"size": "1Gi"}}),
    {**job(), "kind": "RayCronJob", "metadata": {"name": "c"}, "spec": {"schedule": "@daily", "jobTemplate": JOB}},
    plain_object("Secret", "s", metadata={"namespace": "n", "annotations": {"a": "b"}}, stringData={"k": "v"}),
    plain_object("RoleBinding", "r", "rbac.authorization.k8s.io/v1", subjects=[{"kind": "ServiceAccount"}]),
]
PATHS = list(dict.fromkeys(path[:end] for path, _ in leaves(FILE) for end in range(1, len(path) + 1)))
ODD = [None, True, 0, -1, 1.5, 10**400, "", "x", "'", "$(", "$(A)", "\0", [], [None], [1], [{}], [[]], {}, {"name": 1}]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


def imports_or_explains(text):
    try:
        imported = load(text, namespace="ml")
    except ManifestError as error:
        errors = error.errors
    else:
        ast.parse(program_text(imported))
        return json.dumps(rendered(imported))
    assert errors
    assert all(re.match(r"ray\.yaml(:\d+)?: \S", each) for each in errors)


def with_value(path, value):
    file = json.loads(json.dumps(FILE))
    dig(file, *path[:-1])[path[-1]] = value
    return json.dumps(file)


def test_the_file_is_valid_to_begin_with():
    assert imports_or_explains(json.dumps(FILE))


@settings(max_examples=80)
@given(st.sampled_from(PATHS), st.sampled_from(ODD) | VALUES)
def test_any_value_in_any_field(path, value):
    imports_or_explains(with_value(path, value))


@given(st.integers(0, 4000), st.integers(0, 40), st.text(" \n\t:-&*!|>'\"{}[]#%?a1", max_size=5))
def test_any_slip_of_the_keyboard(start, length, typed):
    text = as_text(*FILE)
    imports_or_explains(text[:start] + typed + text[start + length :])


@given(st.text("ab1 \n'\"\\`$(){}<>|&;#*=-", min_size=1))
def test_any_entrypoint(text):
    imports_or_explains(json.dumps(job(entrypoint=text)))


@given(VALUES | st.text("a'\"\\\n\r\t é"))
def test_any_value_survives_being_written_as_python(value):
    assert ast.literal_eval(source(value)) == value


def test_too_many_groups_are_refused_before_they_are_mapped():
    groups = [{"groupName": f"g{number}"} for number in range(501)]
    error = str(errors(cluster(None, *groups)))
    assert "spec.workerGroupSpecs: has 501 groups, and the limit is 500" in error
