"""What an edit means for the applications of `ray.serve.llm`, and the words for it."""

from collections.abc import Iterator

from ..render.llm import with_llm_sizes
from ..render.versions import Feature
from ..spec.components import RayServiceSpec
from ..spec.llm.applications import llm_applications
from ..spec.llm.bundles import added
from ..spec.llm.sizes import Size, bounds
from ..spec.replicas import built_need
from ..spec.serve import ServeConfig
from ..spec.tree import Json
from .record import read_spec


def as_served(data: Json, render_version: int) -> Json:
    """A service's stored spec, with the applications that a generation of that render version hands to Serve."""
    spec = read_spec("RayService", data).spec
    # Earlier versions have stored the digests of what the user wrote.
    if render_version < Feature.RESIZES_LANGUAGE_MODELS or not any(llm_applications(spec)):
        return data
    return {**data, "serve": {**data["serve"], "applications": with_llm_sizes(spec, render_version)["applications"]}}


def with_sizes(old: RayServiceSpec, new: RayServiceSpec) -> tuple[ServeConfig, ServeConfig]:
    """Both Serve configs, with the bounds of each built deployment whose size is known in both."""
    before, after = _sizes(old), _sizes(new)
    return _listing(old, before), _listing(new, {key: size for key, size in after.items() if key in before})


def _listing(spec: RayServiceSpec, sizes: dict[tuple[str, str], Size]) -> ServeConfig:
    serve = spec.serve_config
    listed = {name: serve.deployments(name) for name in serve.applications}
    for (application, name), size in sizes.items():
        scaling = dict(zip(("min_replicas", "max_replicas"), bounds(size), strict=True))
        listed[application][name] = {"name": name, "autoscaling_config": scaling}
    applications = [{"name": name, "deployments": list(entries.values())} for name, entries in listed.items()]
    return ServeConfig({**spec.serve, "applications": applications})


def resizes(old: RayServiceSpec, new: RayServiceSpec) -> Iterator[str]:
    before = _sizes(old)
    for key, size in _sizes(new).items():
        if bounds(before.get(key, size)) != bounds(size):
            yield f"{'.'.join(key)} goes from {_replicas(before[key])} to {_replicas(size)}"


def model_costs(spec: RayServiceSpec) -> Iterator[str]:
    """Such as "LLMServer:chat runs 2 replicas of 4 GPUs each"."""
    for llm in llm_applications(spec):
        for model in (each for each in llm.models if each.name and each.bundles):
            total = added(built_need(llm.name, model).bundles)
            unit = next((unit for unit in ("GPU", "TPU") if unit in total), "CPU")
            amount = total.get(unit, 0)
            count = "replicas" if model.size is None else _replicas(model.size)
            cost = f"{amount:g} {unit}{'' if amount == 1 else 's'}{'' if count == '1 replica' else ' each'}"
            yield f"{model.name} runs {count} of {cost}" + (f", in groups of {model.gang}" if model.gang > 1 else "")


def _sizes(spec: RayServiceSpec) -> dict[tuple[str, str], Size]:
    built = [(llm.name, each) for llm in llm_applications(spec) for each in llm.deployments]
    return {(name, each.name): each.size for name, each in built if each.name and each.size is not None}


def _replicas(size: Size) -> str:
    least, most = bounds(size)
    return f"{least}-{most} replicas" if least != most else f"{most} replica{'' if most == 1 else 's'}"
