"""A whole RayCluster, RayService or RayJob, as the arguments of the component of the same name."""

import re
from typing import Any

from ...agent.job_protocol import JOB_LABEL
from ...render.labels import SERVICE_LABEL
from ...spec.owned import AGENT_CONTAINER, CLUSTER_LABEL, GUARD_CONTAINER, IDLE_CONTAINER
from ...spec.serve import ServeConfig
from ..files import JOB_KINDS
from ..objects import Object
from ..shape import check_metadata, check_shape, refuse, refuse_multikueue
from ..source import Node, embedded_document
from .cluster import check_cluster, map_cluster
from .container import as_number
from .embedded_storage import add_embedded_storage
from .job import fit_to_job, job_spec, lift_job_template, map_job
from .network_policy import default_policy, network_policies
from .scheduling import drop_scheduling
from .security import take_tls
from .services import dashboard_ingress, head_service, serve_service
from .template import make_room_for_containers

_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_DURATION_PART = r"(\d{1,9}(?:\.\d{1,9})?)(h|ms|m|s)"
_NEVER_IDLE = {
    SERVICE_LABEL: "A service is never suspended for being idle, as no request could wake it. Remove it, and let "
    "autoscaling take its workers to zero.",
    JOB_LABEL: "A job's cluster has pods only during a run, so it is never idle. Remove it.",
}


def map_component(manifest: Node, name: str, heads: dict[str, str]) -> tuple[Node, list[Object]]:
    """The arguments, and any object that the operator would have added. `name` is the one that it will run under."""
    lift_job_template(manifest)
    check_shape(manifest, manifest["kind"].text)
    metadata, spec = manifest["metadata"], manifest["spec"]
    is_service, job = manifest["kind"].value == "RayService", None
    if is_service:
        cluster, label, sidecar = spec["rayClusterConfig"], SERVICE_LABEL, AGENT_CONTAINER
    elif manifest["kind"].value in JOB_KINDS:
        job = map_job(manifest, heads)
        cluster, label, sidecar = job_spec(manifest)["rayClusterSpec"], JOB_LABEL, GUARD_CONTAINER
        if not cluster.given:
            drop_scheduling(metadata)
            check_metadata(metadata)
            return spec.becomes({"name": metadata["name"], "namespace": metadata["namespace"].unless(""), **job}), []
        fit_to_job(cluster, metadata)
    else:
        cluster, label, sidecar = spec, CLUSTER_LABEL, None
    head, annotations, old_name = cluster["headGroupSpec"], metadata["annotations"], metadata["name"].text
    check_cluster(cluster)
    check_metadata(metadata)

    idle_seconds = _idle_seconds(cluster, label)
    claim = add_embedded_storage(cluster, name, in_service=is_service)
    policy = default_policy(cluster, alone=not sidecar)
    policies = network_policies(cluster, name, label)
    tls, authority = take_tls(cluster, name)
    serve = _serve_config(spec["serveConfigV2"])
    config = ServeConfig(serve.plain if isinstance(serve.value, dict) else {}) if is_service else None
    cluster_arguments, head_ports = map_cluster(cluster, metadata, name, config, sidecar)
    cluster_arguments["tls"] = tls
    cluster_arguments["network_policy"] = policy
    front = serve_service(spec["serveService"], head, old_name, head_ports)
    switch = annotations["ray.io/enable-serve-service"]
    if is_service:
        refuse(spec, "RayServiceSpec", "serveConfig")
        refuse_multikueue(spec)
        excluded = spec["excludeHeadPodFromServeSvc"]
        arguments = {
            "cluster": cluster.becomes(cluster_arguments),
            "serve": serve,
            "serve_on_head": excluded.becomes(False if excluded.value else None),
            "serve_service": front,
            **_upgrades(spec, annotations),
        }
    elif job:
        if switch.is_true:
            switch.drop("a job has no Serve Service; remove it, or deploy a RayService")
        arguments = {"cluster": cluster.becomes(cluster_arguments), **job}
    else:
        enabled = None
        if switch.is_true:
            if cluster["workerGroupSpecs"].value:
                switch.notice("the Service leads to the head alone; to spread the traffic, deploy a RayService")
            enabled = front if front.given else switch.becomes(True)
        arguments = {**cluster_arguments, "serve_service": enabled, "idle_suspend_seconds": idle_seconds}

    ingress = dashboard_ingress(cluster, metadata)
    suspensions = (spec["suspend"], cluster["suspend"], cluster["idleSuspend"])
    agents = annotations["ray.io/enableAgentService"]
    arguments = {
        "name": metadata["name"],
        "namespace": metadata["namespace"].unless(""),
        **arguments,
        "suspend": job["suspend"] if job else next(filter(lambda switch: switch.value, suspensions), None),
        "head_service": head_service(cluster, old_name, name, head_ports),
        "dashboard_agent_service": agents.becomes(agents.is_true or None),
        "dashboard_ingress": ingress,
    }
    retained = cluster["gcsFaultToleranceOptions"]["storage"]["deletionPolicy"].value == "Retain"
    claims = [Object(claim.plain, retained)] if claim.given else []
    return spec.becomes(arguments), [*claims, *policies, *authority]


def _idle_seconds(cluster: Node, label: str) -> Node:
    options = cluster["idleTerminationOptions"]
    if options.given and label in _NEVER_IDLE:
        options.error(_NEVER_IDLE[label])
    elif options.given:
        make_room_for_containers(cluster, IDLE_CONTAINER)
        if options["policy"].value == "Delete":
            options["policy"].notice(
                "an idle cluster is suspended instead, and only Pulumi deletes it; write Suspend if that will do"
            )
    return options["timeoutSeconds"]


def _serve_config(text: Node) -> Node:
    serve = embedded_document(text, "one Serve config, with a list of `applications`")
    for options in ("http_options", "grpc_options"):
        port = serve[options]["port"]
        port.value = as_number(port).value  # Ray reads a number in quotes too.
    return serve


def _upgrades(spec: Node, annotations: Node) -> dict[str, Any]:
    strategy, delay = spec["upgradeStrategy"]["type"], spec["rayClusterDeletionDelaySeconds"]
    chosen: dict[str, Any] = {}
    if strategy.value == "NewClusterWithIncrementalUpgrade":
        percent = spec["upgradeStrategy"]["clusterUpgradeOptions"]["maxSurgePercent"]
        # With a surge of 0, KubeRay's upgrade never advances.
        surge = percent.becomes(f"{percent.value if percent.given else 100}%" if percent.value != 0 else None)
        # What ran as blue/green before there was this strategy must go on working.
        chosen = {"strategy": strategy.becomes("stepwise"), "stepwise": {"max_surge": surge, "fall_back": True}}
        chosen["gateway"] = _gateway(spec["upgradeStrategy"]["clusterUpgradeOptions"]["gatewayRef"])
    elif strategy.value == "None":
        # KubeRay still applies Serve edits when it replaces no cluster.
        chosen = {"strategy": strategy.becomes("none"), "update_serve_in_place": True}
    return {
        **chosen,
        "drain": delay.becomes({"deadline_seconds": delay}).unless({}),
        "timeout_seconds": _seconds(annotations["ray.io/initializing-timeout"]),
    }


def _gateway(reference: Node) -> Node:
    if not reference.given:
        return reference
    if reference["port"].given and not reference["sectionName"].value:
        reference["port"].error("cannot choose the listener, so the route would attach to all; name it in sectionName")
    parent = {"namespace": reference["namespace"].unless(""), "listener": reference["sectionName"].unless("")}
    # KubeRay attaches an HTTPRoute alone.
    return reference.becomes({"name": reference["name"], **parent, "grpc": False})


def _seconds(duration: Node) -> Node:
    text = duration.text + "s" if duration.text.isdecimal() else duration.text
    if duration.given and not re.fullmatch(f"({_DURATION_PART}){{1,4}}", text):
        duration.take().error("is not a duration such as '30m' or '1h30m', or a number of seconds")
    seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_DURATION_PART, text))
    return duration.becomes(round(seconds) if duration.given else None)
