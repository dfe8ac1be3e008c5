import asyncio
import json
from dataclasses import dataclass

import pulumi
import pytest
from google.protobuf.json_format import MessageToDict
from pulumi.runtime import settings
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.stack import run_pulumi_func

from pulumi_raycluster.kube.login import Login

KUBECONFIG = {"current-context": "work", "contexts": [{"name": "work", "context": {"namespace": "from-context"}}]}


class Echo(pulumi.runtime.Mocks):
    """The mocks that Pulumi's guide has a platform team write."""

    def new_resource(self, args):
        return f"{args.name}-id", args.inputs

    def call(self, args):
        return {}


@dataclass
class Registered:
    type: str
    parent: str
    provider: str
    dependencies: set
    #: As sent to the engine, where a secret is a dict with a signature and a "value".
    inputs: dict


def _name_in(urn, position=-1):
    return urn.split("::")[position] if urn else None


class Stack(MockMonitor):
    """Each registered resource by name, and the values of the Outputs that the program returned."""

    def __init__(self):
        super().__init__(Echo())
        self.registered, self.outputs = {}, None

    def RegisterResource(self, request):
        dependencies = {_name_in(urn) for urn in request.dependencies}
        parent, provider = _name_in(request.parent), _name_in(request.provider, -2)
        inputs = MessageToDict(request.object)
        self.registered[request.name] = Registered(request.type, parent, provider, dependencies, inputs)
        return super().RegisterResource(request)

    @property
    def objects(self):
        """The Kubernetes objects, by the name of their resource."""
        return {name: each.inputs for name, each in self.registered.items() if each.type.startswith("kubernetes:")}

    def all_before(self, name):
        direct = self.registered[name].dependencies
        return direct.union(*(self.all_before(each) for each in direct))


@pytest.fixture(autouse=True)
def own_kubeconfig_and_no_cluster(monkeypatch, tmp_path):
    (tmp_path / "kubeconfig").write_text(json.dumps(KUBECONFIG))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    monkeypatch.setattr(Login, "connect", lambda _: pytest.fail("a mocked program reached for a cluster"))


@pytest.fixture
def mocks():
    return Echo


@pytest.fixture
def run():
    def run(program, *, preview=False, config=None):
        stack = Stack()

        async def main():
            # The error of a failed program is raised below, and is also left in each task that waited for it.
            asyncio.get_running_loop().set_exception_handler(lambda *_: None)
            settings.reset_options()
            pulumi.runtime.set_all_config(config or {})
            pulumi.runtime.set_mocks(stack.mocks, preview=preview, monitor=stack)
            returned = []
            await run_pulumi_func(lambda: returned.append(program()))
            if isinstance(returned[0], dict):
                stack.outputs = {key: await each.future(with_unknowns=True) for key, each in returned[0].items()}

        asyncio.run(main())
        return stack

    return run


@pytest.fixture
def refusal(run):
    def refusal(program, **options):
        with pytest.raises(pulumi.RunError) as raised:
            run(program, **options)
        return str(raised.value)

    return refusal
