"""Imports a whole file: its components, its ordinary objects, and what the user should know."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from ..render.kinds import instance_of
from ..render.runner import arguments_to_run_on
from ..spec.components import MODELS, RayJobSpec, Spec
from ..spec.limits import MOST_WORKER_GROUPS
from ..spec.offers import check_fit
from ..spec.parse import parse
from ..spec.placeholders import has_unknown, key_for_secret, secret_placeholder
from ..spec.problems import Path, Problem, SpecError, dotted
from ..spec.start_params import DEFAULT_PORTS
from ..spec.tree import Json, dig, leaves, map_leaves
from .files import COMPONENT_KINDS, JOB_KINDS, manifests
from .mapping.component import map_component
from .mapping.security import AUTHORITY_KINDS
from .mapping.template import ray_container
from .objects import Object, move, read_object
from .overrides import EVERY_COMPONENT, overridden, overrides_for
from .review import review
from .review.outcome import Component, Outcome, Part, known
from .selection import selected
from .source import Findings, ManifestError, Node, Sensitive, in_order, once_each

Model = type[Spec]
#: Gives arguments as plain data. The caller knows what its own leaves, such as Outputs, stand for.
Outline = Callable[[Model, Json], Json]


@dataclass(frozen=True)
class ImportedComponent:
    kind: str
    #: Its name in Pulumi: the manifest's, or an override that is plain text.
    resource_name: str
    #: Keyword arguments of the component. A password is a `Sensitive`.
    arguments: Json
    #: The same, checked. `secrets` holds the values behind its placeholders.
    spec: Spec
    secrets: dict[str, str] = field(repr=False)
    #: For a job, the component of the same file that it runs on.
    runs_on: str | None = None


@dataclass
class Imported:
    #: By the name in the manifest. The jobs come last.
    components: dict[str, ImportedComponent] = field(default_factory=dict)
    objects: list[Object] = field(default_factory=list)
    #: What the user has to decide, each thing once.
    notices: list[str] = field(default_factory=list)
    #: What the components would also say about the same arguments written by hand.
    warnings: list[str] = field(default_factory=list)


@dataclass
class _Run:
    """What the components of one file share while it is imported."""

    namespace: Any
    overrides: Json
    outline: Outline
    #: The head's image of each RayCluster, by name.
    heads: dict[str, str]
    #: The file's ServiceAccounts, as their manifests' metadata.
    accounts: list[Node]
    imported: Imported = field(default_factory=Imported)
    outcome: Outcome = field(default_factory=Outcome)
    warnings: list[tuple[Node, str]] = field(default_factory=list)


def import_text(
    text: str,
    file: str,
    namespace: Any = None,
    overrides: Mapping[str, Mapping[str, Any]] | None = None,
    skip: Sequence[str] | bool = (),
    outline: Outline = lambda _, arguments: arguments,
) -> Imported:
    """Raises ManifestError with every problem of the file."""
    report = Findings(file)
    whole_file = Node(None, report)
    chosen = selected(manifests(text, report), skip, whole_file)
    ours = [each for each in chosen if each["kind"].value in COMPONENT_KINDS]
    if not ours and not report.errors:
        whole_file.error("holds no RayCluster, RayService or RayJob")
    overrides = _usable(overrides or {}, [each["metadata"]["name"].text for each in ours], whole_file)
    accounts = [each["metadata"] for each in chosen if each["kind"].value == "ServiceAccount"]
    run = _Run(namespace, overrides, outline, _head_images(ours, overrides), accounts)

    imported, seen, objects = run.imported, set(), []
    for manifest in sorted(chosen, key=lambda each: each["kind"].value in JOB_KINDS):
        metadata, kind = manifest["metadata"], manifest["kind"].text
        # Components are returned by name alone.
        scope = () if kind in COMPONENT_KINDS else (kind, "" if namespace is not None else metadata["namespace"].text)
        if (identity := (*scope, metadata["name"].text)) in seen and metadata["name"].given:
            metadata["name"].error("is also the name of an earlier one in this file; rename one, or split the file")
        seen.add(identity)
        if kind in COMPONENT_KINDS:
            _add_component(run, manifest)
        elif found := read_object(manifest):
            imported.objects.append(found)
            objects.append((manifest, found.manifest))
    if len({each.resource_name for each in imported.components.values()}) < len(imported.components):
        whole_file.error("would have two components of one name; give each its own")
    if namespace is not None:
        move(imported.objects, namespace)
    run.outcome.objects = [
        Part(each, each, result, known(result["metadata"].get("namespace"))) for each, result in objects
    ]
    review(run.outcome)
    if report.errors:
        raise ManifestError(file, in_order(report.errors))
    imported.notices, imported.warnings = once_each(report.notices), once_each(run.warnings)
    return imported


def _head_images(components: list[Node], overrides: Json) -> dict[str, str]:
    """Of the RayClusters, by name."""
    images = {}
    for manifest in (each for each in components if each["kind"].value == "RayCluster"):
        name = manifest["metadata"]["name"].text
        if (container := ray_container(manifest["spec"]["headGroupSpec"])).given:
            images[name] = overrides_for(overrides, name, nested=False).get("image") or container["image"].text
    return images


def _usable(overrides: Mapping[str, Any], names: list[str], whole_file: Node) -> Json:
    for name, given in overrides.items():
        if name not in (*names, EVERY_COMPONENT):
            whole_file.error(f"has no component {name!r} to override; it has {', '.join(names) or 'none'}")
        elif not isinstance(given, Mapping):
            whole_file.error(f"the override of {name!r} is not a dict of arguments")
    return {name: given for name, given in overrides.items() if isinstance(given, Mapping)}


def _add_component(run: _Run, manifest: Node) -> None:
    for groups in (node["workerGroupSpecs"] for node in manifest.walk()):
        if isinstance(groups.value, list) and (count := len(groups.value)) > MOST_WORKER_GROUPS:
            # Mapping them all would take minutes.
            return groups.error(f"has {count:,} groups, and the limit is {MOST_WORKER_GROUPS}; split the cluster")
    written, kind, name = manifest.copy(), manifest["kind"].text, manifest["metadata"]["name"].text
    model = MODELS["RayJob" if kind in JOB_KINDS else kind]
    nested = bool(model.cluster_path)
    given = overrides_for(run.overrides, name, nested=nested)
    if run.namespace is not None:
        given = {"namespace": run.namespace, **given}
    resource_name = given["name"] if isinstance(given.get("name"), str) else name
    heads = _heads_in(run, given.get("namespace", manifest["metadata"]["namespace"].text))
    traced, added = map_component(manifest, resource_name, heads)
    _drop_settled(manifest, given, nested=nested)
    if traced["existing_cluster"].given and "cluster" not in run.overrides.get(name, {}):
        given.pop("cluster", None)  # Those are meant for the file's clusters.
    if not isinstance(given.get("name") or name, str) and any(each.kind == "NetworkPolicy" for each in added):
        manifest["metadata"]["name"].error("is what `networkPolicy` selects by, so its override must be plain text")
    _note_new_groups(traced, given)
    plain, selected_name = traced.plain, traced["existing_cluster"]["name"].text
    host = run.imported.components.get(selected_name) if selected_name in heads else None
    runs_on = selected_name if host else None
    if host:
        _run_on(plain, host)
    cluster = dig(plain, *model.cluster_path, default={})
    has_sidecar = "head" in cluster and (nested or cluster.get("autoscaling"))
    overruled = dig(given, *model.cluster_path, "service_account") is not None
    if has_sidecar and not overruled and _has_account(run, resource_name, written):
        added += _avoid_own_account(cluster, resource_name)
    arguments = {"name": resource_name} | overridden(plain, given, nested=nested)
    tls = (*model.cluster_path, "tls")
    if dig(arguments, *tls) != dig(traced.plain, *tls):
        added = [each for each in added if each.kind not in AUTHORITY_KINDS]
    for each in added:
        each.place_in(arguments.get("namespace"))
    run.imported.objects += added

    if spec := _checked(run, model, manifest, traced, arguments, given):
        if host:
            # The cluster may yet be given other pods, so this is no error.
            for problem in check_fit(cast(RayJobSpec, spec).driver.reserved, host.spec.cluster):
                _traced(problem, traced, given)[0].notice(problem.message)
        home = known(arguments.get("namespace"))
        run.outcome.components.append(Component(written, traced, arguments, home, instance_of(spec), added))
        secrets = {key_for_secret(path): leaf.text for path, leaf in leaves(arguments) if isinstance(leaf, Sensitive)}
        run.imported.components[name] = ImportedComponent(
            model.kind, resource_name, _without_implied(arguments, nested=nested), spec, secrets, runs_on
        )


def _heads_in(run: _Run, namespace: Any) -> dict[str, str]:
    """A job selects a cluster in its own namespace. One that is not known yet may be any."""
    elsewhere = {
        name for name, other in run.imported.components.items() if _differ(namespace, other.arguments.get("namespace"))
    }
    return {name: image for name, image in run.heads.items() if name not in elsewhere}


def _differ(*namespaces: Any) -> bool:
    return len({each for each in namespaces if each and isinstance(each, str)}) > 1


def _checked(run: _Run, model: Model, manifest: Node, traced: Node, arguments: Json, given: Json) -> Spec | None:
    """Reports each problem of the arguments at its place in the manifest. Gives nothing if that has any error."""
    earlier = [node for node, _ in manifest.report.errors if manifest.holds(node)]
    try:
        parsed = parse(model, run.outline(model, map_leaves(arguments, _hidden)), manifest["metadata"]["name"].text)
    except SpecError as error:
        for problem in error.problems:
            place, message = _traced(problem, traced, given)
            # A value that was wrong has been removed, and its absence is no second mistake.
            if not any(place.holds(each) or each.holds(place) or _is_beside(place, each) for each in earlier):
                place.error(message)
        return None
    # A warning that several groups earn is one warning, whatever each calls the argument.
    for problem in parsed.warnings:
        place, message = _traced(problem, traced, given)
        run.warnings.append((place, problem.message if place.line else message))
    return None if earlier else parsed.spec


def _without_implied(arguments: Json, *, nested: bool) -> Json:
    arguments = {key: value for key, value in arguments.items() if key != "name" or not isinstance(value, str)}
    cluster = arguments.get("cluster") if nested else arguments
    if isinstance(cluster, dict) and cluster.get("head") == {}:
        del cluster["head"]
    return arguments


def _drop_settled(manifest: Node, given: Json, *, nested: bool) -> None:
    """An override has made the decision that these notices ask for."""
    report, holders = manifest.report, [given, given.get("cluster")] if nested else [given]
    settled = [
        text for text, path in report.settled_by.items() if any(dig(each, *path) is not None for each in holders)
    ]
    report.notices[:] = [
        (node, text) for node, text in report.notices if not (text in settled and manifest.holds(node))
    ]


def _has_account(run: _Run, name: str, manifest: Node) -> bool:
    home = manifest["metadata"]["namespace"].text
    named = [each for each in run.accounts if each["name"].text == name]
    return any(run.namespace is not None or each["namespace"].text == home for each in named)


def _avoid_own_account(cluster: Json, name: str) -> list[Object]:
    """Keeps the package's ServiceAccount from taking the name of one in the file, and gives the one to create."""
    if cluster.get("service_account"):
        return []
    head = cluster["head"]
    # The operator gave an autoscaled head the account with the cluster's name, if there was one.
    existing = _named_account(head) or (name if cluster.get("autoscaling") else None)
    cluster["service_account"] = existing or f"{name}-raycluster"
    for group in cluster.get("workers", {}).values():
        if not _named_account(group):
            group.setdefault("pod_template", {}).setdefault("spec", {})["serviceAccountName"] = "default"
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": cluster["service_account"]}}
    return [] if existing else [Object(account)]


def _named_account(group: Json) -> str | None:
    pod = dig(group, "pod_template", "spec", default={})
    account: str | None = pod.get("serviceAccountName") or pod.get("serviceAccount")
    return account


def _run_on(job: Json, cluster: ImportedComponent) -> None:
    """The job takes over what the cluster's manifest and overrides say of its name, port, token and placement."""
    found = arguments_to_run_on(instance_of(cluster.spec))
    existing = {"name": cluster.arguments.get("name", cluster.resource_name), "auth_token": found["token_source"]}
    existing["secrets"] = [name for name in found["secrets"] if not has_unknown(name)]
    if found["dashboard_port"] != DEFAULT_PORTS["dashboard-port"]:
        existing["dashboard_port"] = found["dashboard_port"]
    job["existing_cluster"] |= {key: value for key, value in existing.items() if value}
    runner = {key: found[key] for key in ("restricted", "pod_template") if found[key] and not has_unknown(found[key])}
    if runner:
        job["runner"] = runner | job.get("runner", {})


def _note_new_groups(traced: Node, given: Json) -> None:
    """A misspelt name would otherwise pass for one more group."""
    workers = (traced["cluster"] if traced["cluster"].given else traced)["workers"]
    named = dig(given, "cluster", "workers") or given.get("workers")
    for name, group in named.items() if isinstance(named, dict) else ():
        if not workers[name].given:
            workers.notice(f"has no group {name!r}, so its override {'adds one' if group else 'does nothing'}")


def _hidden(path: Path, leaf: Any) -> Any:
    return secret_placeholder(key_for_secret(path)) if isinstance(leaf, Sensitive) else leaf


def _is_beside(missing: Node, wrong: Node) -> bool:
    return not missing.given and missing.path[:-1] == wrong.path[:-1]


def _traced(problem: Problem, traced: Node, given: Json) -> tuple[Node, str]:
    """Where in the manifest the argument came from, and the problem as it reads there."""
    override = dig(given, *problem.path) if problem.path else None
    if override is not None and (problem.in_key or not isinstance(override, dict)):
        return Node(True, traced.report), f"the override {problem}"
    place = traced.at(problem.path)
    if problem.in_key and place["groupName"].path[-3:-2] == ("workerGroupSpecs",):
        place = place["groupName"]
    same_name = not problem.path or place.path[-1:] == problem.path[-1:]
    return place, problem.message if same_name else f"{problem.message} (as the argument {dotted(problem.path)})"
