"""The hub repositories that the models of `ray.serve.llm` name, and which a cache therefore holds."""

from collections.abc import Iterator

from ..files import is_packed_folder
from ..models import HUB_SOURCE, CachedModel, ModelSource, listed_models
from ..placeholders import UNKNOWN, digest
from ..tree import dig
from .applications import LlmApplication, Model

_READS_SAFETENSORS = ("auto", "safetensors", "fastsafetensors", "runai_streamer")


def hub_models(llm: LlmApplication) -> Iterator[tuple[Model, CachedModel]]:
    """An entry of `models` with the same repository stands in for it, so that its settings can be given there."""
    cluster = llm.spec.cluster
    for model in llm.models if cluster.model_cache else ():
        loading, revision = dig(model.config, "model_loading_config"), dig(model.config, "engine_kwargs", "revision")
        repository = dig(loading, "model_source") or dig(loading, "model_id")
        if not isinstance(repository, str):
            continue  # Ray reads it from a bucket.
        source = f"hf://{repository}@{revision}" if revision else f"hf://{repository}"
        if UNKNOWN in source:
            yield model, CachedModel(UNKNOWN, ModelSource(source=UNKNOWN))
        elif HUB_SOURCE.fullmatch(source) and not _is_shipped(repository, llm, model):
            name = repository.replace("/", "--") + (f"--{digest(revision, 6)}" if revision else "")
            one_format = dig(model.config, "engine_kwargs", "load_format", default="auto") in _READS_SAFETENSORS
            own = CachedModel(name if one_format else f"{name}--all", ModelSource(source=source), one_format)
            listed = listed_models(cluster.models)
            same = [each for each in listed if each.settings.source == source]
            same += [each for each in listed if each.settings.source.partition("@")[0] == source]
            yield model, next(iter(same), own)


def _is_shipped(path: str, llm: LlmApplication, model: Model) -> bool:
    """Whether it is a folder or a file among `files`, or in a local working directory of the model's."""
    holders = (llm.data, model.override.get("ray_actor_options"))
    folders = filter(is_packed_folder, (dig(holder, "runtime_env", "working_dir") for holder in holders))
    return any(name == path or name.startswith(f"{path}/") for tree in (llm.spec.files, *folders) for name in tree)
