"""A whole RayCluster or RayService, as the arguments of the component of the same name."""

from ...spec.serve import ServeConfig
from ..objects import Object
from ..shape import check_shape
from ..source import Node
from ..unsupported import refuse, refuse_multikueue
from .cluster import check_cluster, map_cluster
from .embedded_storage import add_embedded_storage
from .ingress import dashboard_ingress
from .metadata import check_metadata, report_homeless
from .network_policy import network_policies
from .serve import serve_config, upgrades
from .services import head_service, serve_service
from .tls import take_tls


def map_component(manifest: Node, name: str) -> tuple[Node, list[Object]]:
    """The arguments, and any object that the operator would have added. `name` is the one that it will run under."""
    is_service = manifest["kind"].value == "RayService"
    check_shape(manifest, manifest["kind"].text)
    metadata, spec = manifest["metadata"], manifest["spec"]
    cluster = spec["rayClusterConfig"] if is_service else spec
    head, annotations, old_name = cluster["headGroupSpec"], metadata["annotations"], metadata["name"].text
    check_cluster(cluster)
    check_metadata(metadata)

    claim = add_embedded_storage(cluster, name, in_service=is_service)
    policies = network_policies(cluster, name, in_service=is_service)
    tls, authority = take_tls(cluster, name)
    serve = serve_config(spec["serveConfigV2"])
    config = ServeConfig(serve.plain if isinstance(serve.value, dict) else {}) if is_service else None
    mapped = map_cluster(cluster, metadata, name, config)
    mapped.arguments["tls"] = tls
    front = serve_service(spec["serveService"], head, old_name, mapped.head_ports)
    switch = annotations["ray.io/enable-serve-service"]
    if is_service:
        refuse(spec, "RayServiceSpec", "serveConfig")
        refuse_multikueue(spec)
        excluded = spec["excludeHeadPodFromServeSvc"]
        arguments = {
            "cluster": cluster.becomes(mapped.arguments),
            "serve": serve,
            "serve_on_head": excluded.becomes(False if excluded.value else None),
            "serve_service": front,
            **upgrades(spec, annotations),
        }
    else:
        annotations["ray.io/initializing-timeout"].drop("it has no effect on a RayCluster")
        if switch.is_true:
            switch.notice("the Service leads to the head alone, since a worker may have no Serve proxy")
        enabled = (front if front.given else switch.becomes(True)) if switch.is_true else None
        arguments = {**mapped.arguments, "serve_service": enabled}

    ingress, agents = dashboard_ingress(cluster, metadata), annotations["ray.io/enableAgentService"]
    report_homeless(metadata, has_ingress=ingress.given)
    arguments = {
        "name": metadata["name"],
        "namespace": metadata["namespace"].unless(""),
        **arguments,
        "suspend": (spec["suspend"] if spec["suspend"].value else cluster["suspend"]).unless(False),
        "head_service": head_service(cluster, old_name, mapped.head_ports),
        "dashboard_agent_service": agents.becomes(agents.is_true or None),
        "dashboard_ingress": ingress,
    }
    retained = cluster["gcsFaultToleranceOptions"]["storage"]["deletionPolicy"].value == "Retain"
    claims = [Object(claim.plain, retained)] if claim.given else []
    return spec.becomes(arguments), [*claims, *policies, *authority]
