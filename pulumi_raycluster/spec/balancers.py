"""How long the load balancer in front of a service takes to follow its pods, as far as the program tells.

Only a cloud's own API knows when a target is in use, so these are times that cover its default health checks.
"""

from .endpoints import Gateway, Ingress, ServiceOptions

_CLOUD_SECONDS = 60
#: AWS takes minutes to register a pod with a Network Load Balancer.
_NLB_SECONDS = 180
#: These run in the cluster, and use a pod as soon as it is an endpoint.
_IN_CLUSTER = ("nginx", "traefik", "haproxy", "contour", "kong", "istio", "cilium", "webapprouting")
_AWS = "service.beta.kubernetes.io/aws-load-balancer-"
_TARGETS_PODS = ("cloud.google.com/neg", "alb.ingress.kubernetes.io/target-type")


def balancer_seconds(service: ServiceOptions, ingress: Ingress | None, gateway: Gateway | None) -> float:
    is_balancer = service.type == "LoadBalancer"
    if is_balancer and _is_nlb_with_pod_targets(service):
        return _NLB_SECONDS
    has_cloud_ingress = ingress and not any(name in ingress_class(ingress) for name in _IN_CLUSTER)
    is_annotated = any(key in service.annotations for key in _TARGETS_PODS)
    return _CLOUD_SECONDS if is_balancer or is_annotated or has_cloud_ingress or gateway else 0


def ingress_class(ingress: Ingress) -> str:
    return ingress.annotations.get("kubernetes.io/ingress.class", ingress.class_name) or ""


def _is_nlb_with_pod_targets(service: ServiceOptions) -> bool:
    """Under EKS Auto Mode, and wherever the controller is set up so, pods are the default targets."""
    is_aws = any(key.startswith(_AWS) for key in service.annotations)
    is_aws = is_aws or str(service.spec.get("loadBalancerClass")).endswith("/nlb")
    return is_aws and service.annotations.get(f"{_AWS}nlb-target-type") != "instance"
