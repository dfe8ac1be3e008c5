import pytest

from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.services import addresses
from tests.specs import cluster, errors, parsed, pod, ray_container, rendered, service, template, warnings

CLASS = "kubernetes.io/ingress.class"


def ports(found):
    return {each["name"]: each["targetPort"] for each in found["spec"]["ports"]}


def moved_ports():
    head = {
        "ray_start_params": {"port": "6400", "metrics-export-port": "9100"},
        "pod_template": template("ray-head", ports=[{"name": "debug", "containerPort": 5678}]),
    }
    grpc = {"port": 9200, "grpc_servicer_functions": ["demo.add_servicer"]}
    return service(cluster={"head": head}, serve={"http_options": {"port": 8100.0}, "grpc_options": grpc})


def test_moved_and_added_ports_reach_the_container_and_the_head_service_beside_the_defaults():
    serve = {"serve": 8100, "serve-grpc": 9200}
    expected = {"client": 10001, "dashboard": 8265, "debug": 5678, "gcs-server": 6400, "metrics": 9100, **serve}
    assert {each["name"]: each["containerPort"] for each in ray_container(moved_ports(), "head")["ports"]} == expected
    assert ports(rendered(moved_ports())["Service/api-head-svc"]) == expected


def test_the_serve_service_and_the_probes_follow_the_serve_config():
    assert ports(rendered(moved_ports())["Service/api-serve-svc"]) == {"serve": 8100, "serve-grpc": 9200}
    probe = ray_container(moved_ports())["readinessProbe"]["httpGet"]
    assert probe == {"port": 8100, "path": "/-/healthz", "scheme": "HTTP"}


def test_addresses_use_the_stable_services():
    assert addresses(instance_of(parsed(moved_ports()).spec, generation=3)) == {
        "head_service_name": "api-head-svc",
        "serve_service_name": "api-serve-svc",
        "gcs_address": "api-head-svc.ml.svc.cluster.local:6400",
        "client_address": "ray://api-head-svc.ml.svc.cluster.local:10001",
        "dashboard_url": "http://api-head-svc.ml.svc.cluster.local:8265",
        "url": "http://api-serve-svc.ml.svc.cluster.local:8100",
    }


def test_stable_services_select_one_generation():
    objects = rendered(service(), generation=3)
    assert objects["Service/api-serve-svc"]["spec"]["selector"] == {"ray.io/cluster": "api-3", "ray.io/serve": "true"}
    assert objects["Service/api-head-svc"]["spec"]["selector"] == {
        "ray.io/cluster": "api-3",
        "ray.io/node-type": "head",
    }


def test_only_the_stable_head_service_is_exposed_and_it_leaves_out_the_agent():
    objects = rendered(service(head_service={"type": "LoadBalancer", "annotations": {"a": "b"}}))
    stable, own = objects["Service/api-head-svc"], objects["Service/api-1-head-svc"]
    assert (stable["spec"]["type"], stable["metadata"]["annotations"]) == ("LoadBalancer", {"a": "b"})
    assert (own["spec"]["type"], own["spec"]["publishNotReadyAddresses"]) == ("ClusterIP", True)
    assert ports(own).keys() - ports(stable).keys() == {"agent"}


def test_a_plain_clusters_service_selects_its_head_and_offers_serves_default_port():
    objects = rendered(cluster())
    labels = objects["StatefulSet/batch-head"]["spec"]["template"]["metadata"]["labels"]
    assert objects["Service/batch-head-svc"]["spec"]["selector"].items() <= labels.items()
    assert ports(objects["Service/batch-head-svc"])["serve"] == 8000


def test_a_dashboard_ingress_has_its_class_once_tls_and_the_stable_backend():
    options = {"host": "a.example", "path": "/team-a", "tls_secret": "cert", "annotations": {CLASS: "nginx"}}
    ingress = rendered(service(dashboard_ingress=options))["Ingress/api-head-ingress"]
    backend = {"service": {"name": "api-head-svc", "port": {"name": "dashboard"}}}
    assert "annotations" not in ingress["metadata"]
    assert ingress["spec"] == {
        "ingressClassName": "nginx",
        "tls": [{"secretName": "cert", "hosts": ["a.example"]}],
        "rules": [
            {"host": "a.example", "http": {"paths": [{"path": "/team-a", "pathType": "Prefix", "backend": backend}]}}
        ],
    }


def test_a_dashboard_under_a_path_is_told_how_to_strip_it():
    [warning] = warnings(cluster(dashboard_ingress={"path": "/team-a"}))
    assert "must strip '/team-a': set the annotation nginx.ingress.kubernetes.io/rewrite-target" in warning


def test_a_pattern_under_prefix_and_a_class_given_twice_are_refused():
    assert errors(service(ingress={"path": "/a/(.*)", "class_name": "a", "annotations": {CLASS: "b"}})) == [
        "ingress.path: '/a/(.*)' is a pattern, which needs path_type 'ImplementationSpecific'",
        f"ingress.class_name: is also set by the annotation {CLASS}; keep one",
    ]


def test_an_empty_serve_ingress_routes_everything_to_serve():
    backend = {"service": {"name": "api-serve-svc", "port": {"name": "serve"}}}
    assert rendered(service(ingress={}))["Ingress/api-serve-ingress"]["spec"] == {
        "rules": [{"http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}]
    }


def test_a_service_with_a_name_of_its_own_takes_the_settings_and_the_usual_one_stays_plain():
    data = service(serve_service={"name": "chat", "type": "LoadBalancer"})
    named, usual = (rendered(data)[f"Service/{name}"]["spec"] for name in ("chat", "api-serve-svc"))
    assert (named.pop("type"), usual.pop("type")) == ("LoadBalancer", "ClusterIP")
    assert named == usual
    assert addresses(instance_of(parsed(data).spec))["url"] == "http://chat.ml.svc.cluster.local:8000"


def test_a_services_spec_is_merged_and_its_ports_by_name():
    spec = {"externalTrafficPolicy": "Local", "ports": [{"name": "serve", "port": 80}, {"name": "x", "port": 81}]}
    data = service(serve_service={"spec": spec})
    found = rendered(data)["Service/api-serve-svc"]["spec"]
    assert found["externalTrafficPolicy"] == "Local"
    assert found["ports"] == [{"name": "serve", "port": 80, "targetPort": 8000}, {"name": "x", "port": 81}]
    assert addresses(instance_of(parsed(data).spec))["url"].endswith(":80")


def test_a_port_that_is_only_renamed_is_listed_once():
    data = service(serve_service={"spec": {"ports": [{"name": "http", "port": 8000}]}})
    assert rendered(data)["Service/api-serve-svc"]["spec"]["ports"] == [{"name": "http", "port": 8000}]


def test_a_plain_cluster_has_a_serve_service_only_when_asked_and_it_leads_to_the_head():
    assert "Service/batch-serve-svc" not in rendered(cluster())
    spec = rendered(cluster(serve_service=True))["Service/batch-serve-svc"]["spec"]
    assert spec["selector"] == {"ray.io/cluster": "batch", "ray.io/node-type": "head"}
    assert spec["ports"] == [{"name": "serve", "port": 8000, "targetPort": 8000}]


def test_what_a_service_cannot_have_is_refused():
    head = {"name": "batch-serve-svc", "spec": {"selector": {}, "sesionAffinity": "None", "ports": [{"port": "80"}]}}
    assert errors(cluster(head_service=head)) == [
        "head_service.name: 'batch-serve-svc' is a name that the package gives itself; leave it out",
        "head_service.spec.selector: is set by the package; remove it",
        "head_service.spec.sesionAffinity: unknown key; did you mean 'sessionAffinity'?",
        "head_service.spec.ports[0].name: is required",
        "head_service.spec.ports[0].port: '80' is not a whole number",
    ]


def test_a_plain_clusters_gcs_port_cannot_be_moved_under_its_workers():
    (error,) = errors(cluster(head_service={"spec": {"ports": [{"name": "gcs-server", "port": 7000}]}}))
    assert error.startswith("head_service.spec.ports[0].port: the workers reach the head at 6379")


def test_an_ingress_follows_a_renamed_port_and_a_named_service():
    data = service(ingress={}, serve_service={"name": "chat", "spec": {"ports": [{"name": "http", "port": 8000}]}})
    (path,) = rendered(data)["Ingress/api-serve-ingress"]["spec"]["rules"][0]["http"]["paths"]
    assert path["backend"]["service"] == {"name": "chat", "port": {"name": "http"}}


def test_a_port_of_ones_own_needs_a_number_and_a_generated_one_keeps_its_own():
    assert errors(service(serve_service={"spec": {"ports": [{"name": "http", "targetPort": [1]}]}})) == [
        "serve_service.spec.ports[0].port: is required, as 'http' is none of serve",
        "serve_service.spec.ports[0].targetPort: [1] is not a whole number",
    ]
    data = service(serve_service={"spec": {"ports": [{"name": "serve", "port": None}]}})
    assert rendered(data)["Service/api-serve-svc"]["spec"]["ports"][0]["port"] == 8000


@pytest.mark.parametrize("generation", [1, 7])
def test_the_pod_monitor_is_the_same_for_every_generation_and_finds_its_pods_ports(generation):
    data = service({"ray_start_params": {"metrics-export-port": 9100}}, pod_monitor={"labels": {"release": "a"}})
    monitor = rendered(data, generation=generation)["PodMonitor/api"]
    assert (monitor, monitor["metadata"]["labels"]["release"]) == (rendered(data)["PodMonitor/api"], "a")
    for group, port in (("head", 8080), ("cpu", 9100)):
        found = pod(data, group, generation=generation)
        assert monitor["spec"]["selector"]["matchLabels"].items() <= found["metadata"]["labels"].items()
        [endpoint] = monitor["spec"]["podMetricsEndpoints"]
        assert {"name": endpoint["port"], "containerPort": port} in found["spec"]["containers"][0]["ports"]


@pytest.mark.parametrize("field", ["head_service", "serve_service"])
def test_no_service_may_take_the_name_of_the_preview_service(field):
    assert errors(service(**{field: {"name": "api-preview-svc"}})) == [
        f"{field}.name: 'api-preview-svc' is a name that the package gives itself; leave it out"
    ]
    assert "Service/batch-preview-svc" in rendered(cluster(**{field: {"name": "batch-preview-svc"}}))
