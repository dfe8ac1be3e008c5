"""The Ray container's preStop hook: `pre_stop.py LEAST MOST [LONGEST [LAST]]`.

It drains this pod's proxy for between LEAST and MOST seconds. With LONGEST, and while the agent answers, the proxy gets
half of that time, and the pod's replicas get the rest to end their requests and move. With LAST, the container's
processes are killed that long after the hook has ended.
"""

import json
import math
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress

_ASK_SECONDS = 0.5
#: After this long with no answer the head is gone, and no replica can move.
_SILENCE_SECONDS = 10


def socket_address() -> str:
    """An abstract socket: it leaves no file behind, and cannot be reached from outside the pod's network."""
    return "\0raycluster-" + os.environ["RAY_CLOUD_INSTANCE_ID"][-90:]


class Hook:
    def __init__(self, longest: float) -> None:
        self._longest = longest
        self._began, self._heard_at = time.monotonic(), -math.inf

    def drain_proxy(self, least: float, most: float) -> None:
        # A pod with no proxy has no clients to wait for.
        with socket.socket(socket.AF_UNIX) as proxy, suppress(OSError):
            proxy.connect(socket_address())
            time.sleep(least)
            proxy.send(b"?")
            while not select.select([proxy], [], [], _ASK_SECONDS)[0]:
                may_go_on = self._is_before(self._longest / 2) and self._must_stay(is_drained=False)
                if not may_go_on and not self._is_before(most):
                    return

    def move_replicas(self) -> None:
        while self._is_before(self._longest) and self._must_stay(is_drained=True):
            time.sleep(_ASK_SECONDS)

    def _is_before(self, seconds: float) -> bool:
        return time.monotonic() - self._began < seconds

    def _must_stay(self, *, is_drained: bool) -> bool:
        from raycluster_agent.http_client import NO_REPLY, send
        from raycluster_agent.protocol import AGENT_ADDRESS_VARIABLE
        from raycluster_agent.proxy_protocol import LEAVING_PATH, REPORT_HEADER, report_key

        body = json.dumps({"pod": os.environ["RAY_CLOUD_INSTANCE_ID"], "is_drained": is_drained})
        request = os.environ[AGENT_ADDRESS_VARIABLE], "POST", LEAVING_PATH, body, {REPORT_HEADER: report_key()}, 3
        try:
            with send(*request) as reply:
                stay, self._heard_at = json.load(reply), time.monotonic()
        except (*NO_REPLY, ValueError) as error:
            # With no agent there from the start, the whole cluster is stopping.
            since = self._heard_at if isinstance(error, ConnectionRefusedError) else max(self._heard_at, self._began)
            return time.monotonic() - since < _SILENCE_SECONDS
        return bool(stay)


def kill_later(seconds: float) -> None:
    """A Ray that is still starting ignores SIGTERM, and would hold its GPUs for all the long grace period."""
    if os.fork():
        return
    os.setsid()
    os.closerange(0, 3)  # The kubelet waits for them.
    time.sleep(seconds)
    own = os.readlink("/proc/self/ns/mnt")
    while True:
        for pid in {int(name) for name in os.listdir("/proc") if name.isdigit()} - {os.getpid()}:
            # The pod may share its processes with other containers.
            with suppress(OSError):
                if os.readlink(f"/proc/{pid}/ns/mnt") == own:
                    # From inside, process 1 gets only the signals that it handles. By now Ray handles SIGTERM.
                    os.kill(pid, signal.SIGTERM if pid == 1 else signal.SIGKILL)
        time.sleep(1)


def main(least: float, most: float, longest: float = 0, last: float = 0) -> None:
    sys.path.append(os.path.dirname(os.path.dirname(__file__)))
    hook = Hook(longest)
    hook.drain_proxy(least, most)
    hook.move_replicas()
    if last:
        kill_later(last)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
