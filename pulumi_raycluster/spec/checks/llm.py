"""Checks the applications of `ray.serve.llm` for what Ray refuses late, and for what it ignores."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ..files import FILES_FOLDER, is_packed_folder
from ..llm.applications import (
    DIRECT_STREAMING,
    INGRESS_OPTIONS,
    KNOWN_RAY,
    Deployment,
    LlmApplication,
    Model,
    llm_applications,
)
from ..llm.configs import CONFIG_ARGUMENTS, DATA_PARALLEL, OPENAI, PREFILL_DECODE
from ..llm.sizes import BOUNDS, NO_TARGET, SIZE_KEYS, TARGET, bounds, is_count
from ..llm.sources import hub_models
from ..models import listed_models
from ..placeholders import is_placeholder
from ..problems import Path, Problem, dotted, nearest, required, shown
from ..tree import dig
from .llm_config import check_bounds, check_config, check_keys, check_options, check_tokens

if TYPE_CHECKING:
    from ..kinds.service import RayServiceSpec


def check_llm(spec: "RayServiceSpec") -> Iterator[Problem]:
    for llm in llm_applications(spec):
        found = [*check_tokens(llm.data), *_check_arguments(llm), *_check_models(llm), *_check_overrides(llm)]
        for model in llm.models:
            found += _check_source(llm, model)
            found += _in_model(llm, model, _check_model(llm, model))
        if llm.ingress:
            found += _under(INGRESS_OPTIONS, _check_target(llm, llm.ingress))
        yield from _under(("serve", "applications", llm.index), found)
        yield from _check_folders(llm)


def _under(at: Path, problems: Iterable[Problem]) -> Iterator[Problem]:
    for each in problems:
        meant, reads = each.meant and (*at, *each.meant), tuple((*at, *read) for read in each.reads)
        yield replace(each, path=(*at, *each.path), meant=meant, reads=reads)


def _in_model(llm: LlmApplication, model: Model, problems: Iterable[Problem]) -> Iterator[Problem]:
    if not model.file:
        yield from _under(model.at, problems)
        return
    problems = list(problems)
    meant = [each.meant for each in problems if each.meant]
    for each in problems:
        if not (each.missing and each.path in meant) and not each.rests_on(meant):
            yield Problem(model.at, f"in {dig(llm.data, *model.at)!r}, {each}", warning=each.warning)


def _is_older(llm: LlmApplication) -> bool:
    return (llm.spec.cluster.version or KNOWN_RAY) < KNOWN_RAY


def _check_arguments(llm: LlmApplication) -> Iterator[Problem]:
    given, version, needed = dig(llm.data, "args", default={}), llm.spec.cluster.version, CONFIG_ARGUMENTS[llm.builder]
    yield from check_keys(given, f"{' '.join(needed)} ingress_cls_config ingress_deployment_config", ("args",), version)
    if not isinstance(given, dict):
        return
    yield from (required(("args", key)) for key in needed if given.get(key) is None)
    listed, options = given.get("llm_configs"), given.get("ingress_deployment_config")
    if llm.builder == OPENAI and not llm.models and listed is not None and not is_placeholder(listed):
        yield Problem(("args", "llm_configs"), "is empty or is not a list; list at least one model's config")
    yield from check_options(options, INGRESS_OPTIONS, version)
    if llm.streams_directly and not _is_older(llm):
        for key in ("ingress_deployment_config", "ingress_cls_config"):
            if given.get(key):
                yield Problem(("args", key), f"has no ingress to apply to under {DIRECT_STREAMING}; remove it")
        if llm.builder == OPENAI and len(llm.models) > 1:
            message = f"has {len(llm.models)} models, but {DIRECT_STREAMING} allows one; give each an application"
            yield Problem(("args", "llm_configs"), message)
    elif llm.builder == DATA_PARALLEL and not llm.has_own_ingress and not _is_older(llm):
        count = dig(options, "num_replicas")
        if is_count(count) and "autoscaling_config" not in dig(llm.data, *INGRESS_OPTIONS):
            message = f"{count:g} clashes with this builder's default autoscaling; set autoscaling_config to None too"
            yield Problem((*INGRESS_OPTIONS, "num_replicas"), message)


def _check_source(llm: LlmApplication, model: Model) -> Iterator[Problem]:
    given, folder = dig(llm.data, *model.at), dig(llm.data, "runtime_env", "working_dir")
    if isinstance(model.config, str):
        yield Problem(model.at, f"{given!r} {model.config}")
    elif not isinstance(given, dict | str):
        yield Problem(model.at, f"{shown(given)} is not a model's config; give a dict, or the path of a YAML file")
    elif isinstance(given, str) and not model.file and not is_placeholder(given):
        names = [*llm.spec.files, *(folder if is_packed_folder(folder) else ())]
        meant = nearest(given.removeprefix(f"{FILES_FOLDER}/"), names)
        advice = f"did you mean {meant!r}?" if meant else "add it to `files`, or give the config as a dict"
        is_relative = not given.startswith("/")
        if given.startswith(f"{FILES_FOLDER}/") or (is_relative and is_packed_folder(folder)):
            yield Problem(model.at, f"{given!r} is not among the shipped files; {advice}")
        elif is_relative and folder is None:
            message = f"{given!r} is not among the shipped files, so Ray looks for it in the image; {advice}"
            yield Problem(model.at, message, warning=True)
        elif is_relative and given in llm.spec.files:
            message = f"{given!r} is read from `working_dir`; for the one in `files`, write '{FILES_FOLDER}/{given}'"
            yield Problem(model.at, message, warning=True)


def _check_folders(llm: LlmApplication) -> Iterator[Problem]:
    listed = {each.name: each for each in listed_models(llm.spec.cluster.models)}
    for _, cached in hub_models(llm):
        other = listed.get(cached.name, cached)
        if other != cached and not is_placeholder(other.settings.source):
            taken = f"would take the folder of the language model {cached.settings.source!r}"
            yield Problem(("cluster", "models", cached.name), f"{taken}; give this entry another name")


def _check_model(llm: LlmApplication, model: Model) -> Iterator[Problem]:
    if not isinstance(config := model.config, dict):
        return
    if model.file:
        yield from check_tokens(config)
    yield from check_config(config, llm.spec.cluster.version)
    yield from _under(("deployment_config",), _check_target(llm, model))
    if llm.builder != OPENAI and config.get("server_cls") and not _is_older(llm):
        yield Problem(("server_cls",), f"is ignored by {llm.builder}; remove it", warning=True)
    engine = config.get("engine_kwargs")
    if llm.builder == PREFILL_DECODE and not is_placeholder(engine) and dig(engine, "kv_transfer_config") is None:
        message = "is required for prefill and decode; name a connector, such as NixlConnector"
        yield Problem(("engine_kwargs", "kv_transfer_config"), message, warning=_is_older(llm))


def _check_models(llm: LlmApplication) -> Iterator[Problem]:
    first: dict[str, Path] = {}
    for model in llm.models:
        model_id = dig(model.config, "model_loading_config", "model_id")
        if not isinstance(model_id, str) or is_placeholder(model_id):
            continue
        if llm.builder == OPENAI and model_id in first:
            yield Problem(model.at, f"has the model_id {model_id!r}, as {dotted(first[model_id])} has; change one")
        elif llm.builder == PREFILL_DECODE and first and model_id not in first:
            yield Problem(model.at, f"has the model_id {model_id!r}; give it prefill's, {next(iter(first))!r}")
        first.setdefault(model_id, model.at)


def _check_target(llm: LlmApplication, deployment: Deployment) -> Iterator[Problem]:
    size = deployment.size
    if not isinstance(size, dict) or size.get("policy") or llm.data.get("autoscaling_policy"):
        return
    least, most = bounds(size)
    # One request wakes a deployment that has no replica, whatever its target.
    if size.get(TARGET) == NO_TARGET and most > max(least, 1):
        message = (
            f"{most} is never reached, as {TARGET} is {NO_TARGET:,} by default in ray.serve.llm; set {TARGET} "
            "to the number of requests that one replica should take at once, or give a fixed num_replicas"
        )
        path = ("autoscaling_config", "max_replicas")
        yield Problem(path, message, warning=_is_older(llm), reads=(("autoscaling_config", TARGET),))


def _check_overrides(llm: LlmApplication) -> Iterator[Problem]:
    known = {each.name: each for each in llm.deployments}
    listed = llm.data.get("deployments")
    for index, entry in enumerate(listed if isinstance(listed, list) and not _is_older(llm) else []):
        name, at = dig(entry, "name"), ("deployments", index)
        if not isinstance(name, str) or is_placeholder(name):
            continue
        if name in known:
            yield from check_bounds(entry, at)
            yield from _under(at, _check_override(known[name]))
        elif llm.models and None not in known and name != "LLMRouter":
            message = f"{name!r} is not a deployment of this application; use {' or '.join(map(repr, known))}"
            yield Problem((*at, "name"), message, warning=not llm.spec.cluster.version)


def _check_override(deployment: Deployment) -> Iterator[Problem]:
    override, size, gang = deployment.override, deployment.size, deployment.gang
    count, own = override.get("num_replicas"), {key: dig(deployment.options, key) for key in SIZE_KEYS}
    if size is None:
        return
    if count and "autoscaling_config" not in override and isinstance(deployment.built, dict):
        if count != "auto" and (own["autoscaling_config"] or own["num_replicas"]):
            message = f"{size} is ignored beside the autoscaling in `args`; set autoscaling_config to None here too"
            yield Problem(("num_replicas",), message)
        elif count == "auto" and bounds(size) == (1, 1):
            message = "'auto' keeps the builder's bounds of 1 to 1; give an autoscaling_config with max_replicas"
            yield Problem(("num_replicas",), message)
    sizes = [size] if isinstance(size, int) else [size.get(key) or 0 for key in BOUNDS]
    if uneven := [each for each in sizes if each % gang]:
        message = f"counts each member of a data parallel group; make {uneven[0]} a multiple of {gang}"
        yield Problem(("num_replicas" if isinstance(size, int) else "autoscaling_config",), message)
