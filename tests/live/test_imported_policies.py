"""A manifest's `networkPolicy`, under an enforcer."""

import pytest
import yaml

from tests.live.lab import ROOT
from tests.live.service import IMAGE
from tests.live.traffic import OPEN_PORTS

pytestmark = pytest.mark.soak


def test_a_stranger_reaches_only_what_the_manifests_rules_open(stack, enforcer):
    code, service = yaml.safe_load_all((ROOT / "examples/kuberay/greeter.yaml").read_text())
    rules = {"ingressRules": [{"ports": [{"port": 8000}]}]}
    service["spec"]["rayClusterConfig"]["networkPolicy"] = {"mode": "DenyAllIngress", "head": rules}
    (stack.folder / "ray.yaml").write_text(yaml.dump_all([code, service]))
    namespace = stack.namespace
    namespace.kubectl("run", "stranger", f"--image={IMAGE}", "--", "sleep", "3600")
    stack.write("from pulumi_raycluster import from_kuberay\nfrom_kuberay('ray.yaml')").up().succeeds()

    def reached(node_type):
        [pod] = namespace.find("pods", f"ray.io/node-type={node_type}")
        return namespace.python("stranger", OPEN_PORTS.format(address=pod["status"]["podIP"], ports=[8000, 8080, 8265]))

    assert (reached("head"), reached("worker")) == ("[8000]", "[]")
