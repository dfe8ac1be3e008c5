"""What Pulumi does to a component's children with no edit to it: for a new provider, --replace or a transform."""

from dataclasses import dataclass, field

from ..render.labels import WORKLOAD_KINDS, Key, is_autoscaled
from ..render.workloads import waits_for_runs, with_pods
from ..spec.placeholders import has_unknown
from ..spec.tree import Json, dig
from .admitted import keeps_template
from .capacity import join_first
from .client_addresses import CLOSES_UNGUARDED
from .summary import NO_RESTART, Summary

#: The provider replaces these to change their data, which is part of many edits.
REPLACED_BY_EDITS = ("ConfigMap", "Secret")

#: For an edit whose Gate is replaced, and so has forgotten what serves.
UNTOLD = Summary("changes in a way that the preview does not tell", downtime=True, most_monthly=None)

#: Their deletion changes nothing in the cluster while the component stays in the program.
_RECORDS = ("Gate", "Hold")
_SAME_CLUSTER = "if it is still the same Kubernetes cluster, `up` stops before it deletes anything, and says what to do"


@dataclass
class EngineSteps:
    """The kind and name of each child that existed before a preview, by what the preview does to it."""

    replaced: set[Key] = field(default_factory=set)
    deleted: set[Key] = field(default_factory=set)
    restarted: set[Key] = field(default_factory=set)
    #: Workloads whose new pod template is not known yet.
    may_restart: set[Key] = field(default_factory=set)
    new_provider: bool = False
    suspended: bool = False

    def note_update(self, key: Key, old: Json, new: Json, live: Json | None = None) -> None:
        """`live` is the object as the state has last seen it."""
        if waits_for_runs(old):
            return  # An edit is applied between runs.
        # The state keeps the first size of an autoscaled group for ever.
        if key[0] in WORKLOAD_KINDS and (dig(with_pods(old), "spec", "replicas") != 0 or is_autoscaled(old)):
            template = dig(new, "spec", "template", default=new.get("spec"))
            if has_unknown(template):
                self.may_restart.add(key)
            elif template != dig(old, "spec", "template") and not keeps_template(old, new, live or {}):
                self.restarted.add(key)

    def unplanned(self, planned: Summary | None) -> Summary | None:
        """What goes beyond `planned`, the summary of the edit if there is one."""
        if any(kind == "Plan" for kind, _ in self.replaced) and not self.new_provider:
            return Summary("replaces the Plan, which is refused while the component's objects exist", downtime=True)
        expected = (*_RECORDS, *REPLACED_BY_EDITS) if planned else _RECORDS
        replaced = {key for key in self.replaced if key[0] not in expected}
        if replaced and all(kind == "NetworkPolicy" for kind, _ in replaced):
            # A stack of an earlier release gets the default policy with no edit.
            return Summary(CLOSES_UNGUARDED, effects=[NO_RESTART], downtime=True)
        deleted = set() if planned else self.deleted
        restarted = set() if self.suspended or (planned and planned.downtime) else self.restarted
        may_restart = set() if planned else self.may_restart
        if replaced and self.new_provider:
            effects = ["it is DOWN until new pods are ready", _SAME_CLUSTER]
            outcome = "deletes every pod and Service and creates them in the other cluster"
            return Summary(outcome, "Pulumi replaces the Kubernetes provider", effects, downtime=True)
        steps = {"replaces": replaced, "deletes": deleted, "restarts the pods of": restarted}
        steps["may restart the pods of"] = may_restart
        if not any(steps.values()):
            return None
        outcome = "; ".join(f"{verb} {_names(keys)}" for verb, keys in steps.items() if keys)
        effect = "requests and running work may be lost"
        return Summary(outcome, effects=["the usual cause is --replace, a transform or drift", effect], downtime=True)


def _names(keys: set[Key]) -> str:
    return join_first([f"{kind} {name}" for kind, name in sorted(keys)])
