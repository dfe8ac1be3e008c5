"""What runs in the pods: Serve's model, and beside it the real agent and the real reporting of the autoscaler."""

import json
from contextlib import suppress

from pulumi_raycluster.agent import protocol, scaler_protocol, tally
from pulumi_raycluster.agent.autoscaler.autoscaler import UpdateRunner
from pulumi_raycluster.agent.kubernetes import ApiError
from pulumi_raycluster.agent.proxy_protocol import overrides_digest
from pulumi_raycluster.agent.supervisor.supervisor import Supervisor
from tests.simulator.api_server import NAMESPACE, SidecarApi
from tests.simulator.controllers import is_deleted, name_of, runs_ray
from tests.simulator.serve import Serve

CLUSTER = "ray.io/cluster"
_IDLE_SECONDS = 20


class NoEvent:
    """The sidecars take a step each second, so nothing needs to wake them."""

    def set(self):
        pass

    clear = set


class Head:
    """It lasts as long as its pod."""

    def __init__(self, server, clock, pod):
        self._server, self._clock = server, clock
        self.uid, containers = pod["metadata"]["uid"], pod["spec"]["containers"]
        variables = {each["name"]: each.get("value") for container in containers for each in container["env"]}
        self.serve = Serve(name_of(pod), behaviour=containers[0]["image"].partition(":")[2])
        self._settings = protocol.Settings(**json.loads(variables[protocol.SETTINGS_VARIABLE]))
        self._scaler, self._needed_at = None, 0
        if text := variables.get(scaler_protocol.SCALER_SETTINGS_VARIABLE):
            settings = scaler_protocol.ScalerSettings(**json.loads(text))
            self._scaler = UpdateRunner(SidecarApi(server), settings, self.uid, clock.now)
            self._scaler._changed, self._scaler.error_log = NoEvent(), None  # Their locks cannot be copied.
        self.restart_agent()

    def restart_agent(self):
        api, now = SidecarApi(self._server), self._clock.now
        self._agent = Supervisor(self._settings, self.uid, api, self.serve, NoEvent(), now)

    def step(self, now, pods, reaches):
        """`reaches` tells whether a proxy answers at an address."""
        addresses = {name_of(pod): pod["status"]["podIP"] for pod in pods}
        self.serve.step(now, addresses, stopping={name_of(pod) for pod in pods if is_deleted(pod)})
        self._hear_proxies(now, reaches)
        with suppress(ApiError):  # Its objects are being deleted.
            self._agent.step()
        self._hear_proxies(now, reaches)
        if self._scaler:
            self._autoscale(pods)

    def _hear_proxies(self, now, reaches):
        tracker, serve = self._agent._proxies, self.serve
        for proxy in serve.proxies.values() if self._agent._reconciler else ():
            forward = proxy.orders.get("forward")
            if forward and forward["url"] != proxy.reached and reaches(forward["url"]):
                proxy.reached = forward["url"]
            is_head = proxy.pod == serve.head
            report = {
                "pod": proxy.pod,
                "faces_clients": True,
                "open": int(proxy.busy_until > now),
                "own": int(proxy.own_until > now),
                "quiet": max(0, now - proxy.busy_until),
                "draining": proxy.orders.get("drain", False),
                "counter": proxy.pod,
                "tally": proxy.tally,
                "relays_overrides": is_head,
                "unavailable": {},
                "controller_problem": None,
                "applied": overrides_digest(serve.overrides) if is_head else None,
                "step": None if forward and forward["share"] and not proxy.share else proxy.orders.get("step"),
            }
            tracker.record(report)
            proxy.orders = tracker.reply_to(report)
            serve.overrides = proxy.orders["overrides"] or serve.overrides
            if (canary := proxy.orders["canary"]) and canary["id"] != proxy.tally["canary"]:
                proxy.tally = {"canary": canary["id"], "old": tally.total([]), "new": tally.total([])}

    def _autoscale(self, pods):
        """Ray's autoscaler gives each bundle a worker, within the bounds, and removes idle workers."""
        scaler, server = self._scaler, self._server
        if not server.get("ConfigMap", f"{self._settings.cluster}-scaling"):
            return
        scaler._read()
        paused = bool(scaler._status.entry(protocol.STEP_KEY))
        scaling, floors = scaler.desired_state()
        head = server.get("StatefulSet", f"{self._settings.cluster}-head")
        for group in scaling["groups"] if head and head["spec"]["replicas"] and not paused else ():
            spec, used = group["spec"], self.serve.occupied_nodes()
            size = max(self.serve.demand, floors.get(spec["groupName"], 0), spec["minReplicas"])
            if size >= len(pods) - 1:
                self._needed_at = self._clock.now()
            elif self._clock.now() - self._needed_at < _IDLE_SECONDS:
                size = server.get("Deployment", group["deployment"])["spec"]["replicas"]
            size = min(size, spec["maxReplicas"])
            workers = sorted(
                (pod for pod in pods if name_of(pod) != self.serve.head), key=lambda it: name_of(it) in used
            )
            workers = [pod for pod in workers if not is_deleted(pod)]
            for pod in workers[: max(0, len(workers) - size)]:
                server.delete("Pod", name_of(pod))
            server.patch("Deployment", group["deployment"], {"spec": {"replicas": size}})
        scaler.report(None, paused=paused)


class Ray:
    """All Ray clusters in the namespace."""

    namespace = NAMESPACE

    def __init__(self, server, clock):
        self._server, self._clock = server, clock
        self.heads = {}
        #: The Serve whose agent is taking its step, and so the one that a check is sent to.
        self.checked = None
        #: How the code of a cluster has come to behave, whatever its image says. New pods do not mend it.
        self.turned = {}

    def step(self, now, reaches):
        clusters = {}
        for pod in self._server.find("Pod"):
            if pod["status"]["phase"] == "Running" and runs_ray(pod):
                clusters.setdefault(pod["metadata"]["labels"][CLUSTER], []).append(pod)
        heads = {}
        for name, pods in clusters.items():
            for pod in pods:
                if pod["metadata"]["labels"]["ray.io/node-type"] == "head":
                    head = self.heads.get(name)
                    is_same = head and head.uid == pod["metadata"]["uid"]
                    heads[name] = head if is_same else Head(self._server, self._clock, pod)
        self.heads = heads
        for name, head in heads.items():
            self.checked = head.serve
            head.serve.behaviour = self.turned.get(name, head.serve.behaviour)
            head.step(now, clusters[name], reaches)

    def find(self, pod):
        """The Serve that has a proxy in that pod, and the proxy."""
        for head in self.heads.values():
            if proxy := head.serve.proxies.get(pod):
                return head.serve, proxy
        return None, None

    def passes_probe(self, pod):
        if pod["spec"]["containers"][0]["readinessProbe"].get("httpGet", {}).get("path") != "/-/healthz":
            return True
        serve, proxy = self.find(name_of(pod))
        # A worker's proxy fails its health check until it has seen a replica.
        return bool(
            proxy and not proxy.unwanted_since and (proxy.pod == serve.head or serve.running or proxy.busy_until)
        )

    def balancer_seconds(self, pod):
        """How long its proxy keeps the preStop hook waiting."""
        orders = proxy.orders if (proxy := self.find(pod)[1]) else {}
        return 0 if orders.get("drain") else orders.get("balancer_seconds", 0)

    def is_busy(self, pod):
        serve, proxy = self.find(pod)
        return bool(proxy) and (proxy.busy_until > self._clock.now() or pod in serve.occupied_nodes())
