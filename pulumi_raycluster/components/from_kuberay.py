"""Deploys a file of KubeRay manifests as it is."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import pulumi

from ..kuberay.files import read_file
from ..kuberay.importer import Model, import_text
from ..kuberay.objects import SECRET_FIELDS, Object, in_stages
from ..kuberay.source import ManifestError, Sensitive
from ..spec.tree import Json, map_leaves
from .children import provider_version
from .cluster import RayCluster
from .inputs import Arguments
from .job import RayJob
from .local_files import LocalFiles
from .service import RayService

_COMPONENTS: dict[str, Any] = {"RayCluster": RayCluster, "RayService": RayService, "RayJob": RayJob}


def from_kuberay(
    path: str | os.PathLike[str],
    namespace: pulumi.Input[str] | None = None,
    opts: pulumi.ResourceOptions | None = None,
    *,
    overrides: Mapping[str, Mapping[str, Any]] | None = None,
    skip: Sequence[str] | bool = (),
    resource_prefix: str | None = None,
) -> dict[str, Any]:
    """Deploys the RayClusters, RayServices, RayJobs and RayCronJobs in a file, and its other objects before them.

    :param path: A YAML or JSON file.
    :param namespace: The namespace of everything, in place of the manifests' own.
    :param opts: Options of every resource.
    :param overrides: Arguments to merge over a component's, by its name in the file, or "*" for all.
    :param skip: What to leave out, as "Kind" or "Kind/name". True leaves out all but the clusters and services,
        or in a file with neither, all but the jobs.
    :param resource_prefix: Goes before each name in Pulumi, with a dash, so that one stack can deploy the file more
        than once. The names in Kubernetes stay.
    :return: Each component, by its name in the file.
    """
    if isinstance(namespace, pulumi.ResourceOptions):
        raise pulumi.RunError("from_kuberay: the second argument is the namespace; pass the options as `opts=`")
    prefix = _prefix(resource_prefix)
    if namespace is not None and not isinstance(namespace, str):
        namespace = pulumi.Output.from_input(namespace)
    try:
        imported = import_text(*read_file(path), namespace, overrides, skip, _outline)
    except ManifestError as error:
        raise pulumi.RunError(str(error)) from None
    for notice in imported.notices:
        _warn_once(pulumi.runtime.get_root_resource(), notice)

    options = opts or pulumi.ResourceOptions()
    for stage in in_stages(imported.objects):
        registered = [_register(prefix + each.resource_name, each, options) for each in stage]
        options = options.merge(pulumi.ResourceOptions(depends_on=registered))
    components: dict[str, Any] = {}
    for name, each in imported.components.items():
        cluster = each.runs_on
        own = options.merge(pulumi.ResourceOptions(depends_on=[components[cluster]])) if cluster else options
        arguments = map_leaves(each.arguments, _marked)
        if prefix:
            arguments = {"name": each.resource_name, **arguments}
        components[name] = _COMPONENTS[each.kind](prefix + each.resource_name, own, **arguments)
    return components


def _prefix(given: object) -> str:
    if not isinstance(given, str | None):
        found = "an Output" if isinstance(given, pulumi.Output) else repr(given)
        raise pulumi.RunError(f"from_kuberay: resource_prefix is {found}; give plain text, such as 'staging'")
    if given and "::" in given:
        raise pulumi.RunError(f"from_kuberay: resource_prefix {given!r} has '::', which divides a URN; leave that out")
    return f"{given}-" if given else ""


@cache
def _warn_once(_stack: pulumi.Resource | None, notice: str) -> None:
    """A stack may deploy one file several times."""
    pulumi.log.warn(notice)


def _outline(model: Model, arguments: Json) -> Json:
    """The component reports what is wrong with an Output or a file, in its own words.

    A path in a manifest means a folder of the image, and must not ship one of the deployer's.
    """
    return Arguments(model, arguments, LocalFiles(text_names_folders=False)).outline().data


def _marked(_: object, leaf: Any) -> Any:
    return pulumi.Output.secret(leaf.text) if isinstance(leaf, Sensitive) else leaf


def _register(name: str, found: Object, options: pulumi.ResourceOptions) -> pulumi.CustomResource:
    """The typed classes of pulumi_kubernetes give the same resource, but take a second to import."""
    hidden = list(SECRET_FIELDS) if found.kind == "Secret" else []
    props = {key: pulumi.Output.secret(value) if key in hidden else value for key, value in found.for_pulumi.items()}
    own = pulumi.ResourceOptions(
        version=provider_version(),
        additional_secret_outputs=hidden or None,
        retain_on_delete=found.retained or None,
    )
    return pulumi.CustomResource(found.token, name, props, options.merge(own))
