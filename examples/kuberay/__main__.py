"""A KubeRay manifest, deployed as it is and with no operator. `pulumi-raycluster convert` prints it as Python."""

from pathlib import Path

import pulumi

from pulumi_raycluster import from_kuberay

greeting = pulumi.Config().get("greeting") or "Hello"

components = from_kuberay(
    Path(__file__).with_name("greeter.yaml"),
    overrides={"greeter": {"cluster": {"env": {"GREETING": greeting}}}},
)

pulumi.export("url", components["greeter"].url)
