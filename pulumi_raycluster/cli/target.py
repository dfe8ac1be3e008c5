"""What the commands that reach Kubernetes share: the login, the rights, and the choice of a cluster."""

import argparse
import sys

from ..errors import Forbidden, RolloutError
from ..kube.client import Api
from ..kube.clock import Clock
from ..kube.login import KubectlLogin
from ..kube.rights import Rights, missing_rights
from ..rollout.health.components import FoundComponent, find_component

#: The exit code of `run` and `submit` for a failure of their own, which a command is unlikely to have.
NOT_RUN = 125
_PATIENCE_SECONDS = 5
_TO_FIND_PODS: Rights = dict.fromkeys(("StatefulSet", "Service", "Pod"), ("list",))
#: A WebSocket needs `get`, and Kubernetes asks for `create` as well from 1.35.
STREAM_VERBS = ("get", "create")


def add_login_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--namespace", help="by default, the kube context's")
    parser.add_argument("--context", help="the kube context; by default, the current one")
    parser.add_argument("--kubeconfig", help="by default, $KUBECONFIG or ~/.kube/config")


def add_cluster_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="the component's Kubernetes name")
    parser.add_argument("-g", "--generation", type=int, help="of a service; by default, the one that has the traffic")
    add_login_flags(parser)


def connect(options: argparse.Namespace) -> Api:
    login = KubectlLogin(options.kubeconfig, options.context)
    return Api(login.connect(), options.namespace or login.default_namespace(), Clock(), _PATIENCE_SECONDS)


def require(api: Api, rights: Rights) -> None:
    if missing := missing_rights(api, {**_TO_FIND_PODS, **rights}):
        lines = [f"  - {right}" for right in missing.values()]
        raise Forbidden("\n".join([f"You lack these rights in namespace {api.namespace!r}:", *lines]))


def choose_cluster(api: Api, options: argparse.Namespace) -> tuple[FoundComponent, str]:
    component = find_component(api, options.name)
    if options.generation is None:
        return component, component.current
    if not any(component.clusters.values()):
        raise RolloutError(f"{component.name} is a {component.kind}, which has no generations. Leave out --generation.")
    if (cluster := f"{component.name}-{options.generation}") not in component.clusters:
        numbers = ", ".join(str(component.clusters[each]) for each in component.ordered)
        raise RolloutError(f"{component.name} has no generation {options.generation}. It has: {numbers}.")
    return component, cluster


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
