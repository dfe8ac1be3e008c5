"""Reduces the pods and Services of a Ray cluster to facts that can be compared between two makers."""

import json
import re
import shlex
from collections import Counter

START = "KUBERAY_GEN_RAY_START_CMD"


def facts(pods, services):
    """Each fact by (group, aspect, key). The cluster's name and namespace are replaced, as they must differ."""
    cluster, namespace = pods[0]["metadata"]["labels"]["ray.io/cluster"], pods[0]["metadata"]["namespace"]
    groups = Counter(pod["metadata"]["labels"]["ray.io/group"] for pod in pods)
    found = {(group, "pods", "count"): count for group, count in groups.items()}
    for pod in sorted(pods, key=lambda pod: pod["metadata"]["name"], reverse=True):
        group = pod["metadata"]["labels"]["ray.io/group"]
        found |= {(group, aspect, key): value for aspect, values in _pod(pod).items() for key, value in values.items()}
    # The operator makes a RayService's stable Services only once it serves.
    for service in (each for each in services if "ray.io/cluster" in each["metadata"]["labels"]):
        name = service["metadata"]["name"].replace(cluster, "NAME")
        found[name, "service", "type"] = service["spec"]["type"]
        for port in service["spec"].get("ports", []):
            found[name, "port", port["name"]] = [port["port"], port["targetPort"]]
    names = re.compile(rf"{re.escape(namespace)}|\b{re.escape(cluster)}\b")
    return {key: names.sub("NAME", json.dumps(value, sort_keys=True)) for key, value in found.items()}


def differences(theirs, ours):
    """Such as ("env RAY_AUTH_MODE added", "headgroup: None against 'disabled'")."""
    for key in sorted(theirs.keys() | ours.keys()):
        whole_service_added = key[1] == "port" and (key[0], "service", "type") not in theirs
        if theirs.get(key) != ours.get(key) and not whole_service_added:
            how = "added" if key not in theirs else "absent" if key not in ours else "differs"
            yield f"{key[1]} {key[2]} {how}", f"{key[0]}: {theirs.get(key)} against {ours.get(key)}"


def _pod(pod):
    spec = pod["spec"]
    ray = spec["containers"][0]
    env = {each["name"]: each.get("valueFrom", each.get("value", "")) for each in ray["env"]}
    volumes = {each["name"]: {k: v for k, v in each.items() if k != "name"} for each in spec["volumes"]}
    mounts = {each["mountPath"]: [volumes[each["name"]], each.get("subPath")] for each in ray["volumeMounts"]}
    placement = ("nodeSelector", "tolerations", "affinity", "securityContext", "serviceAccountName", "restartPolicy")
    return {
        "flag": _flags(env.pop(START)),
        "env": env,
        "mount": mounts,
        "label": pod["metadata"]["labels"],
        "container": {each["name"]: each["image"] for each in spec["containers"] + spec.get("initContainers", [])},
        "ray": {key: ray.get(key) for key in ("resources", "envFrom", "securityContext", "imagePullPolicy")},
        "pod": {key: spec.get(key) for key in placement},
    }


def _flags(command):
    """As a shell would hand them to Ray."""
    words = [word.removeprefix("--").partition("=") for word in shlex.split(command)[2:]]
    return {flag: json.loads(value) if flag == "resources" else value for flag, _, value in words}
