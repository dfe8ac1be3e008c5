"""A port on this machine's loopback address that leads to a cluster's dashboard."""

import argparse
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ..errors import RolloutError
from ..kube.client import Api
from ..kube.pod_streams import forward
from ..kube.secrets import ray_token
from ..kube.sidecar_status import read_status
from ..kube.snapshot import Pod, find_pods
from ..spec.tree import dig
from .target import STREAM_VERBS, choose_cluster, note, require


@dataclass(frozen=True)
class Head:
    cluster: str
    pod: Pod
    dashboard_port: int

    def token(self, api: Api) -> str:
        return ray_token(api, self.pod)


def check_rights(api: Api) -> None:
    require(api, {"Pod/portforward": STREAM_VERBS, "Secret": ("get",)})


def find_head(api: Api, options: argparse.Namespace) -> Head:
    _, cluster = choose_cluster(api, options)
    heads = [pod for pod in find_pods(api, cluster) if pod.is_head and pod.alive and dig(pod.ray, "started")]
    if not heads and read_status(api, cluster).orders.sleep:
        raise RolloutError(f"{cluster} is asleep.", f"run `pulumi-raycluster wake {cluster} -n {api.namespace}`.")
    if not heads:
        command = f"pulumi-raycluster status {options.name} -n {api.namespace}"
        raise RolloutError(f"The head of {cluster} is not running.", f"read `{command}`.")
    ports = {port.get("name"): port["containerPort"] for port in heads[0].ray_container.get("ports", [])}
    if "dashboard" not in ports:
        raise RolloutError(f"{cluster} has no dashboard.", "remove `include-dashboard` from its `ray_start_params`.")
    return Head(cluster, heads[0], ports["dashboard"])


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True
    request_queue_size = 64


@contextmanager
def tunnel(
    api: Api, head: Callable[[], Head], port: int = 0, answer: Callable[[bytes], bytes | None] = lambda _: None
) -> Iterator[str]:
    """Gives its address. `head` is asked for each connection, and `answer` may reply to a request in Ray's place."""

    class Connection(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            try:
                found = head()
                with suppress(OSError):  # The client has gone.
                    forward(api, found.pod.name, found.dashboard_port, self.request, answer)
            except RolloutError as error:
                note(f"warning: {error}")

    try:
        server = _Server(("127.0.0.1", port), Connection)
    except (OSError, OverflowError) as error:
        raise RolloutError(f"Port {port} cannot be used: {error}.", "choose another with --port.") from None
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
