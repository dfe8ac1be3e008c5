"""How long `status` takes to list 100 components, and how many requests that is, beside 10."""

import json
import subprocess
import time

from pulumi_raycluster.kube.client import Api
from pulumi_raycluster.kube.clock import Clock
from pulumi_raycluster.kube.login import Login
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.objects import objects_for_kubectl
from pulumi_raycluster.rollout.health.declaration import Declaration, DeclaredObject, section_of, write_declaration
from pulumi_raycluster.rollout.health.drift import body_of
from pulumi_raycluster.rollout.health.overview import fleet
from pulumi_raycluster.spec.components import RayServiceSpec
from pulumi_raycluster.spec.parse import parse
from tests.live.service import edited, first_arguments

from .bench import api_of, new_stack, until
from .figures import Figure

#: The pods exist, and no node can run that many.
NOWHERE = {"cluster.pod_template.spec.schedulerName": "nobody"}


def add_services(stack, numbers):
    """With the objects and the declaration that `up` would leave."""
    api = api_of(stack)
    for number in numbers:
        given = edited(first_arguments(), NOWHERE) | {"name": f"api{number}", "namespace": api.namespace}
        spec = parse(RayServiceSpec, given, "a service").spec
        instance = instance_of(spec, owner=f"owner-{number}", secrets={"generated-token": "token"})
        declared = []
        for each in objects_for_kubectl(instance):
            api.create(each)
            name = each["metadata"]["name"]
            declared.append(DeclaredObject(kind=each["kind"], name=name, mark=None, source="", body=body_of(each)))
        write_declaration(api, instance, Declaration(clusters={instance.name: section_of(instance, declared)}), [])
    until(lambda: len(api.find("Pod", {}, metadata_only=True)) == 2 * (numbers[-1] + 1), pause=1)


def requests(stack):
    sent, client = [], Login(context="lab").connect()
    client.event_hooks["request"].append(sent.append)
    fleet(Api(client, stack.namespace.name, Clock()))
    return len(sent)


def seconds(stack, count):
    began = time.monotonic()
    listed = subprocess.run(["pulumi-raycluster", "status", "--json"], env=stack.env, capture_output=True)
    took = time.monotonic() - began
    assert len(json.loads(listed.stdout)) == count
    return took


def measure(rounds):
    with new_stack() as stack:
        add_services(stack, range(10))
        few = [seconds(stack, 10) for _ in range(rounds)], [requests(stack)]
        add_services(stack, range(10, 100))
        time.sleep(20)  # The controllers are still at work.
        many = [seconds(stack, 100) for _ in range(rounds)], [requests(stack)]
    return [
        Figure("`status` for 100 services", "s", many[0], target=2),
        Figure("`status` for 100 services", "s", many[0], "10 services", few[0]),
        Figure("API calls of `status` for 100 services", "calls", many[1], "10 services", few[1], 1),
    ]
