"""Clients that start a stream at every proxy that they can reach, each second, and keep their connections alive."""

from dataclasses import dataclass

from tests.simulator.controllers import is_deleted, name_of

SERVE_SERVICE, PREVIEW_SERVICE = "api-serve-svc", "api-preview-svc"


@dataclass(frozen=True)
class Stream:
    ends: float
    #: The pods whose proxies carry it.
    path: tuple[str, ...]
    #: The head of the cluster whose replica answers, and that replica.
    head: str
    replica: str


class Balancer:
    """It targets pods. It lags as it adds one, and may or may not lag as it drops one."""

    def __init__(self, seconds):
        self._seconds, self._listed_since, self._used_at = seconds, {}, {}

    def targets(self, now, listed):
        """Returns none unless a pod that is still listed has passed its check."""
        self._listed_since = {pod: self._listed_since.get(pod, now) for pod in listed}
        checked = [pod for pod in listed if now - self._listed_since[pod] >= self._seconds]
        self._used_at |= dict.fromkeys(checked, now)
        return [pod for pod, at in self._used_at.items() if now - at < self._seconds] if checked else []


class Clients:
    def __init__(self, server, controllers, ray):
        self._server, self._controllers, self._ray = server, controllers, ray
        self._streams = []
        self.balancer, self.stream_seconds = None, 3
        #: Whether some of them use the preview Service. Their few requests count towards no share.
        self.use_preview = False
        #: The pods to which a client has a connection.
        self._connected = set()
        #: What has gone wrong since this was last emptied.
        self.losses = []
        #: The lasting share of the requests that each generation answers, by its head's name.
        self.shares = {}

    def step(self, now):
        self._end_streams(now)
        routed = self._controllers.routes.get(SERVE_SERVICE)
        self.shares = {}
        if routed is None:
            return
        if self.balancer:
            routed = self.balancer.targets(now, routed)
        if not routed:
            self.losses.append("the Serve Service leads to no pod")
        if self.use_preview:
            self._preview(now)
        for pod in sorted(self._connected | set(routed)):
            serve, proxy = self._ray.find(pod)
            if proxy:
                self._request(now, serve, proxy, 1 / len(routed) if pod in routed else 0)
            elif pod in routed:
                self.losses.append(f"a node still leads to {pod}, which has no proxy")
            if proxy and not proxy.orders.get("drain") and not proxy.unwanted_since and not self._is_stopping(pod):
                self._connected.add(pod)
            else:
                self._connected.discard(pod)

    def pods_at(self, url):
        """Behind a Service's address, or a pod's."""
        host = url.partition("//")[2].rpartition(":")[0]
        for service in self._server.find("Service"):
            if service["spec"]["clusterIP"] == host:
                return self._controllers.routes.get(name_of(service), [])
        return [name_of(pod) for pod in self._server.find("Pod") if pod["status"].get("podIP") == host]

    def _preview(self, now):
        routed = self._controllers.routes.get(PREVIEW_SERVICE)
        if routed == []:
            self.losses.append("the preview Service leads to no pod")
        for pod in routed or ():
            serve, proxy = self._ray.find(pod)
            if proxy:
                # They are there to find a version's errors.
                self._answer(now, serve, [proxy], 0, {"requests": 0, "errors": 0})
            else:
                self.losses.append(f"a node still leads a preview to {pod}, which has no proxy")

    def _is_stopping(self, pod):
        found = self._server.get("Pod", pod)
        return not found or is_deleted(found)

    def _request(self, now, serve, proxy, weight):
        canary, share = proxy.orders.get("canary"), proxy.share
        if canary and "generation" not in canary:  # It is a hold's, which lasts, and not a trial's.
            share = canary["share"]
        if share < 1:
            self._answer(now, serve, [proxy], weight * (1 - share), proxy.tally["old"] if canary else None)
        if canary:
            targets = [pod for url in canary["urls"] for pod in self.pods_at(url)]
        else:
            targets = self.pods_at(proxy.orders["forward"]["url"]) if share else []
        if share and not targets:
            self.losses.append(f"{proxy.pod} forwards to an address that leads to no pod")
        for pod in targets:
            far_serve, far = self._ray.find(pod)
            if far:
                counts = proxy.tally["new"] if canary else None
                self._answer(now, far_serve, [proxy, far], weight * share / len(targets), counts)
            else:
                self.losses.append(f"{proxy.pod} forwards to {pod}, which has no proxy")

    def _answer(self, now, serve, proxies, weight, counts):
        """`counts` are those of a canary, whose requests may fail."""
        self.shares[serve.head] = self.shares.get(serve.head, 0) + weight
        fails = not serve.answers or serve.behaviour == "errs"
        if counts is not None:
            counts["requests"] += 10
            counts["errors"] += 10 * fails
        if not serve.answers or (fails and counts is None):
            self.losses.append(f"{serve.head} cannot answer a request")
        ends = now + self.stream_seconds
        for proxy in proxies:
            proxy.busy_until = ends
        proxies[-1].own_until = ends
        for replica in serve.running:
            replica.busy_until = ends
            self._streams.append(Stream(ends, tuple(proxy.pod for proxy in proxies), serve.head, replica.id))

    def _end_streams(self, now):
        heads = [head.serve for head in self._ray.heads.values()]
        proxies = {pod for serve in heads for pod in serve.proxies}
        replicas = {(serve.head, replica.id) for serve in heads for replica in serve.replicas}
        streams, self._streams = self._streams, []
        for stream in streams:
            if stream.ends <= now:
                continue
            if proxies.issuperset(stream.path) and (stream.head, stream.replica) in replicas:
                self._streams.append(stream)
            else:
                self.losses.append(f"a stream through {' and '.join(stream.path)} to {stream.replica} is cut")
