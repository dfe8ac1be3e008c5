"""One namespace with its clients and one stack. Time passes only while something sleeps."""

import copy
import json
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from pulumi_raycluster.errors import Refused
from pulumi_raycluster.kube.clock import Clock
from pulumi_raycluster.loop.session import Session
from pulumi_raycluster.loop.watchdog import SETTINGS_VARIABLE, go_back
from tests.simulator import promises, warm_promises
from tests.simulator.api_server import ApiServer, DeployerApi, LaggingWatches, RestrictedApi
from tests.simulator.clients import Clients
from tests.simulator.controllers import Controllers
from tests.simulator.engine import Engine, StackState
from tests.simulator.helper_jobs import HelperJobs
from tests.simulator.nodes import Nodes
from tests.simulator.ray import Ray
from tests.simulator.volumes import Volumes

_LONGEST_RUN_SECONDS = 2000


class Killed(BaseException):
    pass


@dataclass(frozen=True)
class Disturbance:
    #: "kill" ends the run just after that write, "refuse" has the API server refuse it, and "freeze" suspends
    #: the run for longer than its watchdog waits, at its next sleep.
    kind: str
    write: int


@dataclass
class Run:
    disturbance: Disturbance | None = None
    writes: list = field(default_factory=list)
    errors: list = field(default_factory=list)
    warnings: list = field(default_factory=list)
    progress: list = field(default_factory=list)
    killed: bool = False
    freezes: bool = False
    writes_before_thaw: int | None = None
    #: If this is a list, it gets the world as a kill after each write would leave it.
    after_each_write: list | None = None
    #: For an `up`, the pods that served when it began.
    old_pods: list = field(default_factory=list)
    #: And the generation that had the traffic, if it ran.
    old_generation: str | None = None

    @property
    def green(self):
        return not self.errors and not self.killed


class World(Clock):
    #: The one in which time passes, for the stand-ins of what the agent does in threads.
    current = None

    def __init__(self):
        self.seconds = 1
        self.server, self.stack = ApiServer(), StackState()
        self.volumes = Volumes(self.server)
        self.nodes = Nodes(self.server, self.volumes)
        self.jobs = HelperJobs(self.server, self.nodes, self.volumes)
        self.controllers, self.ray = Controllers(self.server, self.nodes), Ray(self.server, self)
        self.clients = Clients(self.server, self.controllers, self.ray)
        self.limits = promises.Limits()
        #: How many replicas the clients need, under autoscaling.
        self.load = 0
        #: What happens to the next watchdog, and what the last has written.
        self.watchdog_disturbance, self.watchdog_writes = None, []
        self._run, self._watches, self._deadline = None, None, None

    def copy(self):
        """Returns the world without the run in progress."""
        return copy.deepcopy(self, {id(part): None for part in (self._run, self._watches) if part})

    def now(self):
        return self.seconds

    def sleep(self, seconds):
        if self._run and self._run.freezes:
            self.freeze()
        for _ in range(max(1, round(seconds))):
            self._tick(1)

    def freeze(self):
        """Suspends the run in progress for longer than its watchdog waits."""
        self._run.freezes, self._deadline = False, self._deadline + _LONGEST_RUN_SECONDS
        self.rest(660)
        self._run.writes_before_thaw = len(self._run.writes)

    def rest(self, seconds):
        """Lets time pass with no run, in longer strides once nothing but the heartbeats changes."""
        end, calm = self.seconds + seconds, 0
        while self.seconds < end:
            before = self.server.find("Pod"), self.clients.shares
            self._tick(1 if calm < 4 else min(60, end - self.seconds))
            calm = calm + 1 if before == (self.server.find("Pod"), self.clients.shares) else 0
            if pod := self.controllers.due_watchdog(self.seconds):
                self._run_watchdog(pod)
                calm, end = 0, max(end, self.seconds + 4)  # Its objects go a moment after it.

    def _run_watchdog(self, pod):
        variables = {each["name"]: each["value"] for each in pod["containers"][0]["env"]}
        outer, self._run = self._run, Run(self.watchdog_disturbance)
        self.watchdog_disturbance, self.watchdog_writes = None, self._run.writes
        rules = self.server.get("Role", pod["serviceAccountName"])["rules"]
        api = RestrictedApi(self.server, self._write, rules)
        try:
            go_back(
                Session(api, self, self._run.progress.append, self._run.warnings.append),
                json.loads(variables[SETTINGS_VARIABLE]),
            )
        except Killed:
            pass  # Its Job, or the next tick, starts another pod.
        finally:
            self._run = outer

    @contextmanager
    def outage(self):
        """Requests may be lost meanwhile."""
        limits, self.limits = self.limits, replace(self.limits, replicas=0)
        yield
        self.limits = limits

    def up(self, program, disturbance=None, *, continue_on_error=False, after_each_write=None, checks_as=None):
        """`checks_as` is the program that a transform turns it into."""
        self.limits = self.limits.during(checks_as or program, promises.serving_gpus(self))
        run = Run(disturbance, after_each_write=after_each_write, old_pods=warm_promises.serving_pods(self))
        run.old_generation = name if (name := promises.leading(self)) in self.ray.heads else None
        self._pulumi(lambda engine: engine.up(program), run, continue_on_error)
        promises.check_after_up(self, checks_as or program, run)
        warm_promises.check_after_up(self, run)
        return run

    def destroy(self, disturbance=None):
        self.limits = promises.Limits()
        self._pulumi(Engine.destroy, run := Run(disturbance), continue_on_error=False)
        self.volumes.loaded = {}
        promises.check_after_destroy(self, run)
        return run

    def session(self):
        run = self._run or Run()
        return Session(
            DeployerApi(self.server, self._write), self, run.progress.append, run.warnings.append, self._watches
        )

    def _pulumi(self, command, run, continue_on_error):
        self._run = run
        self._watches, self._deadline = LaggingWatches(self.server), self.seconds + _LONGEST_RUN_SECONDS
        self._watches.catch_up()
        engine = Engine(self.stack, self.session(), self._write, continue_on_error=continue_on_error)
        try:
            command(engine)
        except Killed:
            pass
        except promises.Broken as broken:
            raise promises.Broken(f"{broken}\nThe last writes: {run.writes[-8:]}\nShown: {run.progress[-1:]}") from None
        finally:
            self._run, self._watches, self._deadline = None, None, None
        run.errors = engine.errors

    def _write(self, description, action, *arguments, may_fail=True):
        run = self._run
        if run.killed:
            raise Killed  # A killed process runs no `finally`.
        run.writes.append(description)
        kind = run.disturbance.kind if run.disturbance and run.disturbance.write == len(run.writes) else None
        if kind == "refuse" and may_fail:
            raise Refused(f"Kubernetes answered 422: an admission policy denied the request to {description}")
        with warm_promises.watching(self, run, description):
            result = action(*arguments)
        promises.check_always(self)
        if run.after_each_write is not None:
            run.after_each_write.append(self.copy())
        run.freezes = run.freezes or kind == "freeze"
        if kind == "kill":
            run.killed = True
            raise Killed
        return result

    def _tick(self, seconds):
        World.current = self
        self.seconds += seconds
        if self._watches:
            assert self.seconds < self._deadline, f"the run does not end: {self._run.progress[-1:]}"
            self._watches.catch_up()
        for head in self.ray.heads.values():
            head.serve.load = round(self.load * self.clients.shares.get(head.serve.head, 0))
        self.volumes.step(self.seconds)
        self.jobs.step(self.seconds)
        self.controllers.run_pods(self.seconds, self.ray)
        self.ray.step(self.seconds, self.clients.pods_at)
        self.controllers.reconcile(self.seconds)
        self.clients.step(self.seconds)
        promises.check_always(self)
