"""Finds the model configs in an application's `args`, inline or in a shipped file."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..documents import load_document
from ..files import FILES_FOLDER, is_packed_folder, packed_digest
from ..placeholders import is_placeholder
from ..problems import Path
from ..tree import Json, dig, map_leaves

OPENAI, DATA_PARALLEL, PREFILL_DECODE = "build_openai_app", "build_dp_openai_app", "build_pd_openai_app"
#: The arguments of each builder that hold model configs.
CONFIG_ARGUMENTS = {
    OPENAI: ("llm_configs",),
    DATA_PARALLEL: ("llm_config",),
    PREFILL_DECODE: ("prefill_config", "decode_config"),
}
#: The keys whose text the package reads. Other text may be a credential, and so stays out of the state.
_READ_TEXT = {
    *("model_id", "name", "server_cls", "num_replicas", "kind", "accelerator_type", "strategy"),
    *("distributed_executor_backend", "tensor_parallel_size", "pipeline_parallel_size", "data_parallel_size"),
    *("model_source", "revision", "load_format"),
}


class Shipped(NamedTuple):
    #: Its text, or the placeholder of that.
    content: str
    #: The path under which the task that builds the application finds it.
    path: str


def builder_of(application: Json) -> str | None:
    match = re.fullmatch(r"ray\.serve\.llm[:.](\w+)", str(application.get("import_path")))
    return match[1] if match and match[1] in CONFIG_ARGUMENTS else None


def config_paths(application: Json) -> list[Path]:
    """Where in an application its model configs stand."""
    builder, listed = builder_of(application), dig(application, "args", "llm_configs")
    if builder == OPENAI:
        return [("args", "llm_configs", index) for index in range(len(listed) if isinstance(listed, list) else 0)]
    keys = CONFIG_ARGUMENTS[builder] if builder else ()
    return [("args", key) for key in keys if dig(application, "args", key) is not None]


def shipped_file(given: Any, application: Json, files: Mapping[str, str]) -> Shipped | None:
    """The file that a config's path names. Ray builds an application inside its working directory, if it has one."""
    if not isinstance(given, str) or is_placeholder(given):
        return None
    name, folder = posixpath.normpath(given), dig(application, "runtime_env", "working_dir")
    if is_packed_folder(folder) and name in folder:
        return Shipped(folder[name], given)
    if name.startswith("/"):
        name = name.removeprefix(f"{FILES_FOLDER}/")
        return Shipped(files[name], given) if name in files else None
    # A remote working directory may have a file of the same name.
    is_ours = name in files and (folder is None or is_packed_folder(folder))
    return Shipped(files[name], f"{FILES_FOLDER}/{name}") if is_ours else None


def file_config(content: str, packed: Mapping[str, Any]) -> Json | str | None:
    """The config in a shipped file, or what is wrong with the file, or None if its text is not at hand."""
    if digest := packed_digest(content):
        return packed.get(digest)
    return None if is_placeholder(content) else read_config(content.encode())


def read_config(raw: bytes) -> Json | str:
    """The config without the text that the package does not read, or what is wrong with the file."""
    try:
        data = load_document(raw.decode("utf-8-sig"))
    except UnicodeError:
        return "is not UTF-8 text, which is all that Ray reads; save it as UTF-8"
    except ValueError as error:
        return str(error)
    if not isinstance(data, dict):
        return "does not hold a mapping; put one model's config in it"
    return dict(map_leaves(data, lambda path, leaf: leaf if _is_read(path, leaf) else "..."))


def _is_read(path: Path, leaf: Any) -> bool:
    is_text = isinstance(leaf, str) and leaf != "" and path[-1] != "HF_ENDPOINT"
    return not is_text or "autoscaling_config" in path or (path[-1] in _READ_TEXT and "runtime_env" not in path)
