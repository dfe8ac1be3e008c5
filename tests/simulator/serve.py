"""Ray and Serve in one cluster, as the agent sees them through the dashboard.

There is one application, and each bundle of a replica takes a whole worker. The image's tag says how the code behaves:
"crashes" cannot start, "crashes-later" starts only its first replica, and "errs" answers with 500.
A test may also make one that runs "sick", so that it fails its health checks.
"""

from collections import Counter
from dataclasses import dataclass

from pulumi_raycluster.agent.supervisor.applications import at_capacity, capacity
from pulumi_raycluster.agent.tally import total

_MOST_FAILED_STARTS = 3
_PROXY_DRAIN_SECONDS = 2


@dataclass
class Replica:
    id: str
    deployment: str
    state: str = "STARTING"
    #: Its own actor is on the first, and the others hold only shards.
    pods: tuple[str, ...] = ()
    #: When its last request ends.
    busy_until: float = 0

    @property
    def pod(self):
        return self.pods[0] if self.pods else None


def gang_of(deployment):
    return deployment.get("gang_scheduling_config", {}).get("gang_size", 1)


def pods_of(deployment):
    """For each replica."""
    return len(deployment.get("placement_group_bundles", [{}]))


@dataclass
class Proxy:
    pod: str
    #: What the agent has last told it.
    orders: dict
    tally: dict
    #: When Serve began to drain it.
    unwanted_since: float | None = None
    busy_until: float = 0
    own_until: float = 0
    #: Whether the address to forward to has answered.
    reached: str | None = None

    @property
    def share(self):
        forward = self.orders.get("forward")
        return forward["share"] if forward and forward["url"] == self.reached else 0


class Serve:
    ray_version = (2, 61)

    def __init__(self, head, behaviour):
        self.head, self.behaviour = head, behaviour
        #: The address of each pod that has joined Ray.
        self.addresses, self._stopping = {}, set()
        self.config, self.overrides = None, None
        self.replicas, self.proxies = [], {}
        #: How many replicas the clients' load calls for, under autoscaling.
        self.load = 0
        #: How long a replica's bundles outlast it, and until when each worker still holds one.
        self.release_seconds, self._held_until = 0, {}
        self._imported, self._deploying, self._failures, self._count = False, False, 0, 0

    @property
    def running(self):
        return [replica for replica in self.replicas if replica.state == "RUNNING"]

    @property
    def _deployments(self):
        return self.config["applications"][0]["deployments"]

    @property
    def answers(self):
        """A request passes through every deployment."""
        return bool(self.config) and all(self.count(each["name"]) for each in self._deployments)

    @property
    def demand(self):
        """The workers that its replicas ask for."""
        pods = {each["name"]: pods_of(each) for each in (self._deployments if self.config else ())}
        return sum(pods[replica.deployment] for replica in self.replicas)

    def count(self, deployment):
        return sum(replica.deployment == deployment for replica in self.running)

    def _target(self, deployment):
        if not self._imported:
            return 0
        step, percent = self.overrides and self.overrides["step"], capacity(self.config)
        name, gang = deployment["name"], gang_of(deployment)

        def adjusted(count):
            return at_capacity(count // gang, percent) * gang

        if step and name in step["sizes"].get("chat", {}):
            return step["sizes"]["chat"][name]
        if not (scaling := deployment.get("autoscaling_config")):
            return adjusted(deployment["num_replicas"])
        least = self.overrides["minimums"].get("chat", {}).get(name, 0) if self.overrides else 0
        return min(max(self.load, least, adjusted(scaling["min_replicas"])), adjusted(scaling["max_replicas"]))

    def step(self, now, addresses, stopping):
        """`stopping` are the pods that have been deleted, and whose nodes Ray drains."""
        self.addresses, self._stopping = addresses, stopping
        if self.config:
            self._step_replicas(now)
            self._step_proxies(now)
            self._imported = True

    def _step_replicas(self, now):
        self.replicas = [replica for replica in self.replicas if self._advance(replica, now)]
        self._held_until |= {pod: now + self.release_seconds for replica in self.replicas for pod in replica.pods}
        self._held_until = {pod: until for pod, until in self._held_until.items() if until > now}
        for deployment in self._deployments:
            self._scale(deployment["name"], self._target(deployment))
            self._place(deployment)
        is_at_size = len(self.running) == len(self.replicas) == sum(map(self._target, self._deployments))
        if self._imported and is_at_size and not self._has_failed:
            self._deploying = False

    def _scale(self, name, target):
        own = [replica for replica in self.replicas if replica.deployment == name]
        wanted = [it for it in own if it.state != "STOPPING" and self._stopping.isdisjoint(it.pods)]
        # A replica on a drained node serves until its replacement runs.
        is_replaced = sum(replica.state == "RUNNING" for replica in wanted) >= target
        for replica in own:
            if self._stopping.intersection(replica.pods) and (is_replaced or replica.state == "STARTING"):
                replica.state = "STOPPING"
        # Serve does not choose as a ReplicaSet does, which removes the newest pod.
        wanted.reverse()
        for replica in sorted(wanted, key=lambda it: (it.state != "RUNNING", not it.pod))[target:]:
            replica.state = "STOPPING"
        for _ in range(0 if self._has_failed else target - len(wanted)):
            self._count += 1
            self.replicas.append(Replica(f"replica-{self._count}", name))

    def _place(self, deployment):
        """A gang gets all its workers at once, or none."""
        taken = {self.head, *self._stopping, *self.occupied_nodes()}
        free = [pod for pod in self.addresses if pod not in taken]
        own = [it for it in self.replicas if it.deployment == deployment["name"]]
        waiting, gang = [it for it in own if it.state == "STARTING" and not it.pod], gang_of(deployment)
        for replica in waiting[: len(free) // (gang * pods_of(deployment)) * gang]:
            replica.pods = tuple(free.pop(0) for _ in range(pods_of(deployment)))

    def _advance(self, replica, now):
        """Returns whether the replica is still there."""
        if not self.addresses.keys() >= set(replica.pods):
            return False
        if replica.state == "STOPPING":
            return bool(replica.pod) and replica.busy_until > now
        if replica.state == "STARTING" and replica.pod:
            if self.behaviour == "crashes" or (self.behaviour == "crashes-later" and self.running):
                self._failures += 1
                return False
            replica.state = "RUNNING"
        return True

    @property
    def _has_failed(self):
        """Once a deployment has had a replica, Serve tries further ones for ever."""
        if self._deployments[0].get("user_config") == "crashes":
            return self._imported
        return self._failures >= _MOST_FAILED_STARTS and not self.running

    def _step_proxies(self, now):
        wanted = {
            self.head,
            *(replica.pod for replica in self.replicas),
            *(self.overrides or {}).get("proxy_nodes", []),
        }
        if self.config.get("proxy_location") == "HeadOnly":
            wanted = {self.head}
        for pod in self.addresses:
            if pod in wanted and pod not in self.proxies:
                self.proxies[pod] = Proxy(pod, {}, {"canary": "", "old": total([]), "new": total([])})
        drain_seconds = _PROXY_DRAIN_SECONDS + (self.overrides or {}).get("balancer_seconds", 0)
        for pod, proxy in list(self.proxies.items()):
            proxy.unwanted_since = None if pod in wanted else proxy.unwanted_since or now
            # Serve does not count the requests that a proxy forwards.
            has_drained = pod not in wanted and now >= max(proxy.unwanted_since + drain_seconds, proxy.own_until)
            if has_drained or pod not in self.addresses:
                del self.proxies[pod]

    def submit(self, config):
        if not self.config or config["applications"] != self.config["applications"]:
            self._failures = 0
        self.config, self._deploying = config, True

    def serve_details(self):
        if not self.config:
            return {"applications": {}}
        status, message = "UPDATING" if self._deploying else "HEALTHY", ""
        if self.behaviour == "sick":
            status, message = "UNHEALTHY", "A health check failed."
        if self._has_failed:
            status, message = "DEPLOY_FAILED", "The deployment failed to start."
        application = {
            "status": {"UPDATING": "DEPLOYING", "HEALTHY": "RUNNING"}.get(status, status),
            "route_prefix": "/chat",
            "deployed_app_config": self.config["applications"][0],
            "deployments": {
                each["name"]: {"status": status, "message": message, **self._details(each)}
                for each in (self._deployments if self._imported else ())
            },
        }
        proxies = {
            pod: {"node_ip": self.addresses[pod], "status": "DRAINING" if proxy.unwanted_since else "HEALTHY"}
            for pod, proxy in self.proxies.items()
        }
        return {
            "controller_info": {"node_id": self.head},
            "proxy_location": self.config.get("proxy_location", "EveryNode"),
            "http_options": {"port": 8000},
            "target_capacity": self.config.get("target_capacity"),
            "proxies": proxies,
            "applications": {"chat": application},
        }

    def _details(self, deployment):
        replicas = [
            {
                "replica_id": it.id,
                "actor_id": it.id,
                "state": it.state,
                "node_id": it.pod,
                "node_ip": self.addresses.get(it.pod),
            }
            for it in self.replicas
            if it.deployment == deployment["name"]
        ]
        return {
            "target_num_replicas": self._target(deployment),
            "deployment_config": {"health_check_timeout_s": 30, **deployment},
            "required_resources": {"GPU": 1},
            "replicas": replicas,
        }

    def nodes(self):
        return [{"id": pod, "pod": pod, "ip": address} for pod, address in self.addresses.items()]

    def occupied_nodes(self):
        return {pod for replica in self.replicas for pod in replica.pods} | self._held_until.keys()

    def bundle_nodes(self):
        return {it.id: set(it.pods) for it in self.replicas}

    def resources(self):
        return Counter(GPU=len(self.addresses) - 1), Counter()

    def log_files(self, node, pattern):
        return []
