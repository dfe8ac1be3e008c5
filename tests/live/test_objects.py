"""Objects that are edited, deleted by hand, retained, never recorded, or named like someone else's."""

import json
import time
from datetime import datetime, timezone

from tests.live.plain import Cluster
from tests.live.service import IMAGE, SUSPENDED, Service
from tests.live.stack import Code, declaration

TAGGED = """
def tag(args):
    if args.type_.startswith("kubernetes:"):
        args.props["metadata"]["labels"]["transformed"] = "yes"
        return pulumi.ResourceTransformResult(args.props, args.opts)
pulumi.runtime.register_resource_transform(tag)
"""
RETAINED = """
def retain(args):
    if args.name in ("api-serve-svc", "api-auth"):
        args.opts.retain_on_delete = True
        return pulumi.ResourceTransformResult(args.props, args.opts)
pulumi.runtime.register_resource_transform(retain)
"""


def mounting(source):
    return {"spec": {"volumes": [{"name": "data", **source}]}}


def as_a_new_provider_creates_them(namespace):
    """From 4.29 it records a new object's fields under a manager of their own, and the first release left them so."""
    for each in namespace.objects():
        kind, name = each["kind"], each["metadata"]["name"]
        shown = json.loads(namespace.kubectl("get", kind, name, "-o=json", "--show-managed-fields"))
        creator = {"manager": "pulumi-kubernetes", "operation": "Update"}
        entries = shown["metadata"]["managedFields"]
        entries = [entry | creator if entry["manager"].startswith("pulumi-kubernetes") else entry for entry in entries]
        namespace.kubectl(
            "patch", kind, name, "--type=merge", "-p", json.dumps({"metadata": {"managedFields": entries}})
        )


def test_a_first_edit_that_takes_a_fields_place_previews_and_applies(stack):
    first = {"env": {"A": "x"}, "files": {"a.py": "1"}, "head": {"pod_template": mounting({"emptyDir": {}})}}
    batch = Cluster(stack, {"image": IMAGE, **SUSPENDED, **first, "opts": Code("pulumi.ResourceOptions(protect=True)")})
    batch.deploy()
    as_a_new_provider_creates_them(stack.namespace)
    edits = {
        "env.A": Code("pulumi.Output.secret('x')"),
        "files": {"a.py": "2"},
        "head.pod_template": mounting({"configMap": {"name": "data"}}),
        "head.ray_start_params.dashboard-port": 8300,
    }
    assert "creation failed" not in batch.deploy(edits, preview=True)
    pod = stack.namespace.get("statefulset", "batch-head")["spec"]["template"]["spec"]
    assert [sorted(each) for each in pod["containers"][0]["env"] if each["name"] == "A"] == [["name", "valueFrom"]]
    assert [sorted(each) for each in pod["volumes"] if each["name"] == "data"] == [["configMap", "name"]]


def test_a_new_serve_port_previews_also_after_a_run_that_recorded_only_the_plan(stack):
    service = Service(stack, SUSPENDED)
    service.deploy()
    moved = {"serve.http_options.port": 9000}
    service.propose(moved).up("--exclude", stack.urn("api-serve-svc")).fails()
    stack.run("up", "--yes").succeeds()
    assert [port["port"] for port in stack.namespace.get("service", "api-serve-svc")["spec"]["ports"]] == [9000]


def test_what_is_deleted_by_hand_comes_back_as_the_engine_made_it_and_takes_later_edits(stack):
    def live(kind, name):
        metadata = stack.namespace.get(kind, name)["metadata"]
        return metadata["labels"], metadata["annotations"]

    both = [("service", "api-serve-svc"), ("ingress", "api-serve-ingress")]
    noted = {"annotations": {"note": "soon removed"}}
    service = Service(stack, {**SUSPENDED, "serve_service": noted, "ingress": noted}, TAGGED)
    service.deploy()
    before = [live(*each) for each in both]
    stack.namespace.kubectl("delete", *map("/".join, both))
    assert "Service 'api-serve-svc' was missing and is made again" in service.deploy().output
    assert [live(*each) for each in both] == before

    # One is deleted again, so that the edit finds nothing to update.
    stack.namespace.kubectl("delete", *both[1])
    service.propose({"serve_service": {}, "ingress": {}}).run("up", "--yes").succeeds()
    for labels, annotations in (live(*each) for each in both):
        assert (labels["transformed"], "note" in annotations) == ("yes", False)


def test_destroy_leaves_what_is_retained_and_nothing_else(stack):
    Service(stack, SUSPENDED, RETAINED).deploy()
    assert stack.destroy().succeeds().warnings == []
    assert sorted(stack.namespace.identities()) == ["Secret/api-auth", "Service/api-serve-svc"]


def test_destroy_removes_a_service_that_a_killed_run_never_recorded_even_if_it_is_interrupted_itself(stack):
    """Leaving the Service out of the state and unmarked gives what a kill during its creation leaves."""
    Service(stack, SUSPENDED).deploy()
    stack.run("state", "delete", "--yes", "--target-dependents", stack.urn("api-serve-svc")).succeeds()
    stack.namespace.kubectl("delete", "service/api-head-svc", "secret/api-auth")  # These are created after it.
    stack.namespace.kubectl("annotate", "service", "api-serve-svc", "pulumi-raycluster/recorded-")
    stack.destroy("--target", stack.urn("api-gate"), "--target-dependents").succeeds()
    assert stack.destroy().succeeds().warnings == []
    assert stack.namespace.objects() == []


def test_the_users_own_secret_and_config_map_may_be_named_after_the_cluster(stack):
    stack.namespace.kubectl("create", "secret", "generic", "batch-secrets", "--from-literal=key=mine")
    stack.namespace.kubectl("create", "configmap", "batch-files")
    before = stack.namespace.get("secret", "batch-secrets")
    Cluster(stack, {"image": IMAGE, **SUSPENDED, "files": {"a.py": ""}}).deploy()
    assert stack.namespace.get("secret", "batch-secrets") == before


def test_a_generation_skips_a_number_that_names_a_service_of_this_stack_or_a_cluster_of_another(stack):
    service = Service(stack, SUSPENDED)
    service.preamble = declaration("RayService", "other", {**service.arguments, "name": "api-1"})
    service.deploy()
    assert stack.namespace.clusters() == {"api-1-1", "api-2"}
    stack.namespace.kubectl("create", "service", "clusterip", "api-3-head-svc", "--tcp=6379")
    service.deploy(service.next_version())
    assert stack.namespace.clusters() == {"api-1-1", "api-4"}


def test_the_kubernetes_plugin_repeats_past_events_which_are_no_warnings_of_the_run(stack):
    def warn(reason):
        found = stack.namespace.get("configmap", "held")["metadata"]
        event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": reason.lower()}, "type": "Warning"}
        event["involvedObject"] = {"kind": "ConfigMap"} | {key: found[key] for key in ("name", "namespace", "uid")}
        event["lastTimestamp"] = datetime.now(timezone.utc).strftime("%FT%TZ")
        stack.namespace.apply(event | {"reason": reason, "message": "Something broke."})

    # The finalizer keeps the plugin waiting. Otherwise it is a race whether it gets to print an Event.
    stack.write("k8s.core.v1.ConfigMap('held', metadata={'name': 'held', 'finalizers': ['example.com/held']})")
    stack.up().succeeds()
    warn("Earlier")
    run = stack.destroy().until("warning: Earlier")
    time.sleep(1)  # The time of an Event is in whole seconds.
    warn("Meanwhile")
    run.until("warning: Meanwhile")
    stack.namespace.kubectl("patch", "configmap", "held", "--type=merge", "-p", '{"metadata": {"finalizers": null}}')
    warnings = "\n".join(run.succeeds().warnings)
    assert ("Earlier" in warnings, "Meanwhile" in warnings) == (False, True)
