"""The rights that a deployer or a command needs, checked before it starts."""

from collections.abc import Iterable, Mapping

from ..errors import Forbidden
from ..spec.tree import Json
from .client import Api, api_group, plural

#: The verbs for each kind.
Rights = Mapping[str, tuple[str, ...]]

_MANAGE = ("get", "list", "watch", "create", "patch", "delete")
_OBSERVE = {"Pod": ("list", "delete"), "Event": ("list",), "EndpointSlice": ("list",)}
#: To choose which workers go. Kubernetes lets a deployer give the autoscaler only rights that it holds itself.
_PICK_PODS = {"Pod": ("list", "patch", "delete"), "Deployment/scale": ("get", "patch")}


#: For a job's runner.
_SCALE = dict.fromkeys(("Deployment/scale", "StatefulSet/scale"), ("patch",))


def needed_rights(kinds: Iterable[str], *, picks_pods: bool = False) -> dict[str, tuple[str, ...]]:
    """The verbs for each kind, for a component that has objects of these kinds."""
    own = {kind: ("get", "list") if kind == "Workload" else _MANAGE for kind in sorted(kinds)}
    return {
        **own,
        **_OBSERVE,
        **(_SCALE if {"CronJob", "StatefulSet"} <= own.keys() else {}),
        # A deployer can give sidecars only the rights that it has.
        **({"Event": ("list", "create")} if "Role" in own else {}),
        **(_PICK_PODS if picks_pods else {}),
    }


def check_rights(
    api: Api, kinds: Iterable[str], *, picks_pods: bool = False, more: Iterable[str] = (), besides: Rights | None = None
) -> None:
    """`more` are the kinds of the objects that `up` makes by itself."""
    managed = dict.fromkeys(more, _MANAGE) | needed_rights(kinds, picks_pods=picks_pods)
    require_rights(api, {**managed, **(besides or {})})


def require_rights(api: Api, rights: Rights) -> None:
    if missing := missing_rights(api, rights):
        heading = f"The deployer lacks these rights in namespace {api.namespace!r}:"
        lines = [f"  - {right}" for right in missing.values()]
        raise Forbidden("\n".join([heading, *lines]), "grant it the Role in docs/security.md.")


def missing_rights(api: Api, rights: Rights) -> dict[str, str]:
    """By kind, in words such as "list, watch on deployments.apps"."""
    rules, missing = api.granted_rules(), {}
    for kind, verbs in rights.items():
        group, resource = api_group(kind), plural(kind)
        # A cloud's own authorizer lists nothing, so each right that seems to be missing is asked about.
        lacking = [
            verb for verb in verbs if not _listed(rules, verb, group, resource) and not api.may(verb, group, resource)
        ]
        if lacking:
            missing[kind] = f"{', '.join(lacking)} on {resource}{'.' + group if group else ''}"
    return missing


def _listed(rules: list[Json], verb: str, group: str, resource: str) -> bool:
    wanted = {"verbs": verb, "apiGroups": group, "resources": resource}
    return any(
        not rule.get("resourceNames") and all({value, "*"} & set(rule.get(key, ())) for key, value in wanted.items())
        for rule in rules
    )
