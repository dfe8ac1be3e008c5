"""The applications of `ray.serve.llm` as Serve gets them.

Any edit to `args` restarts every replica of an application, and an edit to an entry of `deployments` does not. So the
sizes move from the one to the other.
"""

from ..spec.components import RayServiceSpec
from ..spec.llm.applications import INGRESS_OPTIONS, KNOWN_RAY, Deployment, LlmApplication, llm_applications
from ..spec.llm.configs import OPENAI
from ..spec.llm.sizes import SIZE_KEYS, Size
from ..spec.llm.sources import hub_models
from ..spec.tree import Json, copied, dig
from .files import AGENT_PACKAGE
from .versions import Feature


def with_llm_sizes(service: RayServiceSpec, render_version: int) -> Json:
    serve: Json = copied(service.serve)
    for llm in llm_applications(service) if render_version >= Feature.RESIZES_LANGUAGE_MODELS else ():
        application = serve["applications"][llm.index]
        for deployment in llm.deployments:
            if isinstance(deployment.size, int) and isinstance(deployment.built, dict):
                # Serve ignores a number beside the builder's autoscaling. Turning that off restarts nothing.
                _entry(application, deployment)["autoscaling_config"] = None
        for model in llm.models:
            if model.file:
                dig(application, *model.at[:-1])[model.at[-1]] = model.file.path
        if _may_move_sizes(llm):
            _move_sizes(llm, application)
    return serve


def with_cached_models(service: RayServiceSpec, serve: Json) -> Json:
    """Gives each model that names a hub repository its folder. Only a pod can read a config that is a packed file."""
    for llm in llm_applications(service):
        application, in_files = serve["applications"][llm.index], []
        for model, cached in hub_models(llm):
            if model.file:
                in_files.append({"at": list(model.at[1:]), "folder": cached.path})
            else:
                dig(application, *model.at)["model_loading_config"]["model_source"] = cached.path
        if in_files:
            application["args"] = {"builder": llm.builder, "args": application["args"], "models": in_files}
            application["import_path"] = f"{AGENT_PACKAGE}.llm_builder:build"
    return serve


def _may_move_sizes(llm: LlmApplication) -> bool:
    """A wrong name would fail the application, and the user's own ingress or scaler may depend on the sizes."""
    version, listed = llm.spec.cluster.version, dig(llm.data, "deployments", default=[])
    own_scaler = llm.data.get("external_scaler_enabled") or llm.data.get("autoscaling_policy")
    is_known = version is not None and version >= KNOWN_RAY and isinstance(listed, list)
    return is_known and not own_scaler and not llm.has_own_ingress


def _move_sizes(llm: LlmApplication, application: Json) -> None:
    ingress, may_idle = llm.ingress, llm.may_idle
    # Only an ingress that the user has sized is sure to exist, as the image may turn direct streaming on.
    is_sized = ingress and any(dig(it, key) for it in (ingress.options, ingress.override) for key in SIZE_KEYS)
    if ingress and ingress.name and ingress.size is not None and is_sized:
        _list(application, ingress, ingress.size)
        _drop_sizes(application["args"], str(INGRESS_OPTIONS[-1]))
        may_idle = False
    for model in llm.models:
        if not model.name or model.size is None or (llm.builder == OPENAI and dig(model.config, "server_cls")):
            continue
        _list(application, model, model.size)
        if model.file:
            continue
        config = dig(application, *model.at)
        _drop_sizes(config, "deployment_config")
        if ingress and may_idle and model in llm.behind_ingress:
            # The builder lets the ingress scale to zero only if it finds this in every model's config.
            config.setdefault("deployment_config", {})["autoscaling_config"] = {"min_replicas": 0}


def _list(application: Json, deployment: Deployment, size: Size) -> None:
    """Always as an autoscaling_config, since gaining or losing one restarts the replicas."""
    entry = _entry(application, deployment)
    entry.pop("num_replicas", None)
    entry["autoscaling_config"] = size if isinstance(size, dict) else {"min_replicas": size, "max_replicas": size}


def _entry(application: Json, deployment: Deployment) -> Json:
    listed: list[Json] = dig(application, "deployments", default=[])
    if all(dig(each, "name") != deployment.name for each in listed):
        listed = application["deployments"] = [*listed, {"name": deployment.name}]
    return next(each for each in listed if dig(each, "name") == deployment.name)


def _drop_sizes(holder: Json, key: str) -> None:
    if rest := {name: value for name, value in (holder.pop(key, None) or {}).items() if name not in SIZE_KEYS}:
        holder[key] = rest
