"""The Ingress to the dashboard."""

import re

from ..shape import copied
from ..source import Node
from .metadata import own_annotations


def dashboard_ingress(cluster: Node, metadata: Node) -> Node:
    head = cluster["headGroupSpec"]
    switch, options = head["enableIngress"], head["ingressOptions"]
    class_name = metadata["annotations"]["kubernetes.io/ingress.class"]
    if not switch.value:
        for each in (options, class_name):
            each.drop("it has no effect without enableIngress")
        return switch.becomes(None)
    annotations = {key: each.becomes(each.text) for key, each in own_annotations(metadata).items()}
    arguments = copied(options, "IngressOptions")
    captures = any(key.endswith("/rewrite-target") and "$1" in each.text for key, each in annotations.items())
    if captures and not options["path"].given:
        # The rewrite was written for the fixed path that KubeRay had up to 1.5.
        arguments["path"] = switch.becomes(f"/{metadata['name'].text}/(.*)")
    elif not options.given:
        switch.notice("the dashboard is at '/' on any host, as from KubeRay 1.6; set ingressOptions to move it")
    if re.search(r"[()*|^$]", arguments["path"].text) and options["pathType"].value != "ImplementationSpecific":
        arguments["path"].notice(f"{arguments['path'].text!r} is a pattern, so its type is ImplementationSpecific")
        arguments["path_type"] = options["pathType"].becomes("ImplementationSpecific")
    if cluster["authOptions"]["mode"].value != "token":
        switch.notice("whoever reaches the Ingress can run code on the cluster; set authOptions.mode to 'token'")
        arguments["allow_unauthenticated"] = switch.becomes(True)
    rest = {"class_name": class_name, "tls_secret": _certificate(options), "annotations": annotations or None}
    return switch.becomes({**arguments, **rest})


def _certificate(options: Node) -> Node:
    first, *others = list(options["tls"]) or [options["tls"].becomes(None)]
    for each in others:
        each.error("is a second certificate for one host; keep one, or add an Ingress of your own to the file")
    if any(host.value != options["host"].value for host in first["hosts"]):
        first["hosts"].notice("becomes the Ingress's own host, or any host if it has none")
    return first["secretName"]
