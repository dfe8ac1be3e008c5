"""The live tests' service, from a Pulumi YAML program."""

import json

from pulumi_raycluster.plugin.construct import camel_case
from tests.live.lab import provide
from tests.live.service import Service, edited

_PASSED_ON = ("env", "files", "headers", "ray_start_params", "serve")


def in_camel_case(value):
    if isinstance(value, list):
        return [in_camel_case(each) for each in value]
    if not isinstance(value, dict):
        return value
    return {camel_case(key): item if key in _PASSED_ON else in_camel_case(item) for key, item in value.items()}


class YamlService(Service):
    """Only its provider knows the way to the cluster."""

    def __init__(self, stack, changes=None):
        super().__init__(stack, changes)
        provide("yaml")

    def propose(self, changes=None):
        provider = {"type": "pulumi:providers:kubernetes", "properties": {"kubeconfig": str(self.stack.kubeconfig)}}
        arguments = in_camel_case(edited(self.arguments, changes or {}))
        api = {"type": "raycluster:RayService", "properties": arguments, "options": {"providers": ["${lab}"]}}
        outputs = {key: f"${{api.{key}}}" for key in ("url", "generation", "applications", "authToken")}
        program = {"name": "test", "runtime": "yaml", "resources": {"lab": provider, "api": api}, "outputs": outputs}
        (self.stack.folder / "Pulumi.yaml").write_text(json.dumps(program))
        self.stack.env["KUBECONFIG"] = "/dev/null"
        return self.stack

    def status(self, *flags):
        return super().status("--kubeconfig", str(self.stack.kubeconfig), *flags)
