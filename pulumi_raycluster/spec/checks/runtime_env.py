"""Checks a `runtime_env`, of a job or in a Serve config. Ray refuses a wrong one only once a cluster is up."""

import keyword
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlsplit

from ..files import is_packed_folder
from ..placeholders import UNKNOWN, is_placeholder
from ..problems import Path, Problem, misspelt_keys, required, shown
from ..tree import Json, leaves, whole

#: Ray's major and minor version. Without one, whatever any supported Ray accepts will pass.
Version = tuple[int, int] | None
#: Ray sets this variable while it installs packages, if there is a `working_dir`.
WORKING_DIR_REFERENCE = re.compile(r"\$(\{RAY_RUNTIME_ENV_CREATE_WORKING_DIR\}|RAY_RUNTIME_ENV_CREATE_WORKING_DIR\b)")
IMAGE_KEYS = ("image_uri", "container")

_INSTALLERS = ("pip", "uv", "conda")
_BESIDE_AN_IMAGE = ("config", "env_vars")
_UNCHECKED = ("_inject_current_ray", "_nsight", "_ray_commit", "_ray_release", "_rocprof_sys", "mpi")
_ALWAYS = (0, 0)
#: These two give the first Ray that takes each.
_SCHEMES = {
    **dict.fromkeys(("https", "s3", "gs", "file", "gcs"), _ALWAYS),
    "azure": (2, 48),
    "abfss": (2, 50),
    "http": (2, 56),
    "local": (2, 60),
}
_ARCHIVES = {".zip": _ALWAYS, ".whl": _ALWAYS, ".tar.gz": (2, 56), ".tgz": (2, 56), ".tar.xz": (2, 60)}
_FIRST_WITH_PIP_OPTIONS = (2, 49)
_FIRST_WITH_PRELOAD = (2, 61)

_Check = Callable[[Any, Path], Iterator[Problem]]


def _expecting(wanted: str, accepts: Callable[[Any], bool]) -> _Check:
    def check(value: Any, path: Path) -> Iterator[Problem]:
        if not is_placeholder(value) and not accepts(value):
            yield Problem(path, f"{shown(value)} is not {wanted}")

    return check


_text = _expecting("text; put it in quotes", lambda value: isinstance(value, str))
_switch = _expecting("True or False", lambda value: isinstance(value, bool))
_list = _expecting("a list; put it in brackets", lambda value: isinstance(value, list))
_dict = _expecting("a dict", lambda value: isinstance(value, dict))
_profiler = _expecting("'default' or a dict of options", lambda value: value == "default" or isinstance(value, dict))
_timeout = _expecting(
    "a whole number of seconds above 0, or -1 for no limit",
    lambda value: isinstance(seconds := whole(value), int) and (seconds > 0 or seconds == -1),
)
_module_name = _expecting(
    "the name of a module, such as 'torch.nn'",
    lambda value: (
        isinstance(value, str)
        and all(part.isidentifier() and not keyword.iskeyword(part) for part in value.strip().split("."))
    ),
)


def _list_of(check_entry: _Check) -> _Check:
    def check(value: Any, path: Path) -> Iterator[Problem]:
        yield from _list(value, path)
        for index, entry in enumerate(value if isinstance(value, list) else []):
            yield from check_entry(entry, (*path, index))

    return check


_texts = _list_of(_text)
_INSTALLER_OPTIONS = {
    "pip": {"packages": _texts, "pip_check": _switch, "pip_install_options": _texts, "pip_version": _text},
    "uv": {"packages": _texts, "uv_check": _switch, "uv_pip_install_options": _texts, "uv_version": _text},
}


def check_runtime_env(environment: Any, path: Path, version: Version, *, in_job: bool) -> Iterator[Problem]:
    """Each key alone. `check_combination` has the rules between them."""
    if not isinstance(environment, dict):
        yield from _dict(environment, path)
        return
    checks: dict[str, _Check] = {
        "conda": lambda value, at: _check_conda(value, at, in_job=in_job),
        "config": _check_config,
        "container": _check_container,
        "env_vars": _check_variables,
        "excludes": _texts,
        "image_uri": _text,
        "java_jars": _texts,
        "nsight": _profiler,
        "pip": lambda value, at: _check_packages(value, at, version, in_job=in_job),
        "preload_modules": _list if _lacks(version, _FIRST_WITH_PRELOAD) else _list_of(_module_name),
        "py_executable": _text,
        "py_modules": _list_of(lambda value, at: _check_uri(value, at, version)),
        "rocprof_sys": _profiler,
        "uv": lambda value, at: _check_packages(value, at, version, in_job=in_job),
        "worker_process_setup_hook": _text,
        "working_dir": lambda value, at: _check_uri(value, at, version),
    }
    yield from misspelt_keys(environment, [*checks, *_UNCHECKED], path, "Ray, which ignores keys that it does not know")
    for key, value in environment.items():
        if key in checks and value is not None and not is_placeholder(value):
            yield from checks[key](value, (*path, key))


def check_combination(environment: Json, path: Path, inherited: Json) -> Iterator[Problem]:
    """Ray lays `environment` over `inherited`, as a deployment's over its application's, and judges the result."""
    merged = {key: value for key, value in (inherited | environment).items() if value not in (None, UNKNOWN)}
    installers = [key for key in _INSTALLERS if key in merged]
    clashes = [(first, second, "list all packages under one") for first in installers[:1] for second in installers[1:]]
    for image in [key for key in IMAGE_KEYS if merged.get(key)][:1]:
        others = [key for key in merged if key not in (image, *_BESIDE_AN_IMAGE)]
        clashes += [(image, key, "put the code and its packages in the image, or remove the image") for key in others]
    for first, second, advice in clashes:
        own, other = (second, first) if second in environment else (first, second)
        if own in environment:
            origin = "" if other in environment else "the application's "
            yield Problem((*path, own), f"cannot stand beside {origin}`{other}`, as Ray refuses that; {advice}")
    if (inherited | environment).get("working_dir") is None:
        yield from _check_no_working_dir(environment, path)


def _check_no_working_dir(environment: Json, path: Path) -> Iterator[Problem]:
    for key in _INSTALLERS:
        for at, line in leaves(environment.get(key), (*path, key)):
            if isinstance(line, str) and WORKING_DIR_REFERENCE.search(line):
                message = "refers to the working directory, and there is none; set `working_dir`, or give a whole path"
                yield Problem(at, f"{shown(line)} {message}", reads=((*path, "working_dir"), ("files",)))


def _lacks(version: Version, since: tuple[int, int]) -> bool:
    return version is not None and version < since


def _needs(version: Version, since: tuple[int, int]) -> str:
    return "needs Ray {}.{}, and the cluster has {}.{}".format(*since, *version or ())


def _check_uri(value: Any, path: Path, version: Version) -> Iterator[Problem]:
    is_working_dir = path[-1] == "working_dir"
    if is_placeholder(value) or (is_working_dir and is_packed_folder(value)):
        return
    if not isinstance(value, str):
        yield Problem(path, f"{shown(value)} is not a URI; give one as text, such as 's3://bucket/code.zip'")
    elif "://" not in value and is_working_dir:
        message = "is a local path, which a manifest cannot ship; use a remote URI, or give a `Path` in `overrides`"
        yield Problem(path, f"{shown(value)} {message}")
    elif "://" not in value:
        yield Problem(path, f"{shown(value)} is a local path; use a remote URI or `files`")
    elif problem := _uri_problem(value, version, takes_wheels=not is_working_dir):
        # A signature or a password is not for the preview's log.
        public = re.sub(r"(?<=://)[^/]*@|\?.*", "", value)
        yield Problem(path, f"{shown(public)} {problem}")


def _uri_problem(text: str, version: Version, *, takes_wheels: bool) -> str | None:
    try:
        uri = urlsplit(text)
    except ValueError:
        return "is not a URI; write it like 's3://bucket/code.zip'"
    schemes = [scheme for scheme, since in _SCHEMES.items() if not _lacks(version, since) and scheme != "gcs"]
    if uri.scheme not in _SCHEMES:
        return f"has a scheme that Ray cannot download from; use {', '.join(schemes)}"
    if _lacks(version, _SCHEMES[uri.scheme]):
        return f"{_needs(version, _SCHEMES[uri.scheme])}; use one of the schemes {', '.join(schemes)}"
    name = (uri.path or uri.netloc) if uri.scheme == "gcs" else uri.path
    ending = next((ending for ending in _ARCHIVES if name.endswith(ending)), None)
    if uri.scheme == "local":
        return "must name a folder in the image by its whole path, as 'local:///app'" if ending or uri.netloc else None
    endings = [
        end for end, since in _ARCHIVES.items() if not _lacks(version, since) and (takes_wheels or end != ".whl")
    ]
    if ending in endings:
        return None
    too_new = ending and _lacks(version, _ARCHIVES[ending])
    reason = _needs(version, _ARCHIVES[str(ending)]) if too_new else "is no archive that Ray unpacks"
    return f"{reason}; give the address of a file that ends in {' or '.join(endings)}"


def _check_file(name: str, path: Path, *, in_job: bool) -> Iterator[Problem]:
    """Ray's own client would read it. Without that client, the head looks for it on its own disk."""
    if not re.search(r"/|\.(txt|in|lock|pip|ya?ml)$", name):
        yield Problem(path, f"{shown(name)} is taken for the name of a file; for packages, give a list")
    elif in_job:
        yield Problem(path, f"{shown(name)} is a file, which is not uploaded; put its content here")
    else:
        message = "is a file, which Ray looks for in the head's image and not in `working_dir`; put its content here"
        yield Problem(path, f"{shown(name)} {message}", warning=True)


def _check_packages(value: Any, path: Path, version: Version, *, in_job: bool) -> Iterator[Problem]:
    if isinstance(value, str):
        yield from _check_file(value, path, in_job=in_job)
        return
    if not isinstance(value, dict):
        yield from _texts(value, path)
        return
    options = _INSTALLER_OPTIONS[str(path[-1])]
    if "packages" not in value:
        yield required((*path, "packages"))
    for key, option in value.items():
        at = (*path, key)
        if key not in options:
            (unknown,) = misspelt_keys([key], list(options), path, "Ray")
            yield unknown if unknown.meant else Problem(at, f"unknown key; Ray takes only {', '.join(options)}")
        elif key == "pip_install_options" and _lacks(version, _FIRST_WITH_PIP_OPTIONS):
            yield Problem(at, f"{_needs(version, _FIRST_WITH_PIP_OPTIONS)}; list the options among `packages`")
        elif at[-2:] == ("pip", "packages") and isinstance(option, str) and not is_placeholder(option):
            yield from _check_file(option, at, in_job=in_job)
        else:
            yield from options[key](option, at)


def _check_conda(value: Any, path: Path, *, in_job: bool) -> Iterator[Problem]:
    if isinstance(value, dict):
        yield from _check_options(value, path, {"dependencies": _list})
    elif not isinstance(value, str):
        yield Problem(path, f"{shown(value)} is neither an environment's name nor a dict; list `dependencies` in one")
    elif value.endswith((".yml", ".yaml")):
        yield from _check_file(value, path, in_job=in_job)


def _check_config(value: Any, path: Path) -> Iterator[Problem]:
    yield from _check_options(value, path, {"log_files": _texts})
    # Ray takes None for the list alone.
    for key, check in (("setup_timeout_seconds", _timeout), ("eager_install", _switch)):
        if isinstance(value, dict) and key in value:
            yield from check(value[key], (*path, key))


def _check_container(value: Any, path: Path) -> Iterator[Problem]:
    yield from _check_options(value, path, {"image": _text, "run_options": _texts, "worker_path": _text})


def _check_options(value: Any, path: Path, checks: dict[str, _Check]) -> Iterator[Problem]:
    yield from _dict(value, path)
    for key, check in checks.items():
        if isinstance(value, dict) and value.get(key) is not None:
            yield from check(value[key], (*path, key))


def _check_variables(value: Any, path: Path) -> Iterator[Problem]:
    if not isinstance(value, dict):
        # No value is quoted, as a list of variables may hold a password.
        yield Problem(path, "is not a dict; write it as {'NAME': 'value'}")
        return
    for name, text in value.items():
        yield from _text(text, (*path, name))
        if not isinstance(name, str) or not re.fullmatch(r"[^=\0]+", name):
            yield Problem(path, "has a name that is empty or holds '='; write each variable as 'NAME': 'value'")
