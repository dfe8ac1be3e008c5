"""What a job's submitter did, as the entrypoint, the runtime_env and the runner's pod."""

import re
import shlex
from itertools import pairwise

from ...spec.checks.runtime_env import WORKING_DIR_REFERENCE
from ...spec.groups import SCRIPT_FLAG
from ..source import Node, embedded_document
from .entrypoint import Unclear, as_submitted, failing_with_its_steps, redirects_output
from .shell_syntax import Script, Token
from .submitter_variables import OFFICIAL_IMAGE, SubmitterVariables

_PLACEMENT = ("affinity", "imagePullSecrets", "nodeSelector", "priorityClassName", "securityContext", "tolerations")
_SUBMIT_FLAGS = """--address --job-id --log-color --log-style --no-wait --runtime-env-json --submission-id --verify
    --working-dir"""
#: What an export from the API server has in every container.
_IDLE_KEYS = ("name", "imagePullPolicy", "terminationMessagePath", "terminationMessagePolicy")
#: KubeRay's small submitter, which joins the job's words with no quotes at all.
_LIGHT_SUBMITTER = "/submitter"


def take_submitter(spec: Node, head_image: str) -> dict[str, Node]:
    template = spec["submitterPodTemplate"]
    container = next(iter(template["spec"]["containers"]), template["spec"]["containers"].becomes(None))
    entrypoint, environment = spec["entrypoint"], _runtime_env(spec["runtimeEnvYAML"])
    variables = SubmitterVariables(spec, container, environment, container["image"].text not in ("", head_image))
    # The operator itself sends the job then, and no shell but the driver's reads it.
    is_sent = spec["submissionMode"].value == "HTTPMode" and entrypoint.value
    if not (entrypoint.value or container["command"].value or spec["submissionMode"].value == "InteractiveMode"):
        entrypoint.error("is required")
    elif not is_sent:
        version = _ray_version(container["image"].text or head_image, spec["rayClusterSpec"]["rayVersion"].text)
        entrypoint, environment = _submitted(variables, version)
    return {
        **_in_working_dir(spec, entrypoint.becomes(entrypoint.value or "true"), environment),
        "runner": _runner(template, variables),
    }


def _runtime_env(text: Node) -> Node:
    is_blank = all(line.strip()[:1] in ("", "#") for line in text.text.splitlines())
    return text.becomes(None) if is_blank else embedded_document(text, "a dict")


def _ray_version(image: str, declared: str) -> tuple[int, int] | None:
    """That of `ray job submit`."""
    tag = OFFICIAL_IMAGE.search(image)
    match = tag if tag and tag[1] else re.match(r"(\d{1,9})\.(\d{1,9})", declared)
    return (int(match[1]), int(match[2])) if match else None


def _submitted(variables: SubmitterVariables, version: tuple[int, int] | None) -> tuple[Node, Node]:
    """A submitter's own command replaces the operator's, so the job is what that submits."""
    spec, container, environment = variables.spec, variables.container, variables.runtime_env
    place = container["command"] if container["command"].value else spec["entrypoint"]
    variables.expand_in(spec["metadata"])
    try:
        if container["command"].value:
            script, environment, is_light = _own_command(variables)
        else:
            script, is_light = Script(variables.after_kubelet(place.text)), False
        variables.expand_in(environment)
        if not script.tokens:
            return place.becomes(place.text and " "), environment
        assignments = variables.assignments(script, place)
        _check_needs_no_submitter(script, variables, place)
        if is_light and not script.variables:
            return place.becomes(" ".join(word.value for word in script.tokens)), environment
        script = Script(as_submitted(script, version))
        if redirects_output(script):
            place.notice("now sends the job's output to a file in the driver's pod, and not to its log; use `| tee`")
        return place.becomes(failing_with_its_steps(script, assignments)), environment
    except Unclear as error:
        place.error(str(error))
    except ValueError as error:
        place.error(f"is not a whole shell command, as {error}; mend that")
    return place.becomes(None), environment


def _own_command(variables: SubmitterVariables) -> tuple[Script, Node, bool]:
    """The job, its runtime_env, and whether the light submitter sent it."""
    command, environment = variables.container["command"], variables.runtime_env
    given = [word.text for word in (*command, *variables.container["args"])]
    in_shell = "--" not in given[:-2] and any(map(SCRIPT_FLAG.fullmatch, given[1:-1]))
    script = Script(variables.after_kubelet(given[-1] if in_shell else shlex.join(given)))
    words = _without_preamble(script.tokens)
    values = [word.value for word in words]
    flags, job = (values[: values.index("--")], words[values.index("--") + 1 :]) if "--" in values else ([], [])
    pairs = [part for word in flags for part in (word.split("=", 1) if word.startswith("--") else [word])]
    unknown = sorted({word for word in pairs if word.startswith("--")} - set(_SUBMIT_FLAGS.split()))
    is_light = flags[:1] == [_LIGHT_SUBMITTER]
    submits = job and (is_light or flags[:3] == ["ray", "job", "submit"]) and all(word.pieces for word in words)
    options = {flag: value for flag, value in pairwise(pairs) if flag in ("--runtime-env-json", "--working-dir")}
    # A variable in one of those would have been the submitter's own.
    if not submits or unknown or any("$" in value or "`" in value for value in options.values()):
        reason = f", with {' and '.join(unknown)}" if submits and unknown else ""
        raise Unclear(f"does more than submit one job{reason}. Remove it, and set `entrypoint` and `runtimeEnvYAML`.")
    if "--runtime-env-json" in options:
        environment = embedded_document(command.becomes(options["--runtime-env-json"]), "a dict")
    if "--working-dir" in options:
        environment["working_dir"] = command.becomes(options["--working-dir"])
    return Script(" ".join(map(_respelt, job))), environment, is_light


def _without_preamble(tokens: list[Token]) -> list[Token]:
    """`set -e` and `exec` change nothing for a script of one command."""
    if tokens and tokens[0].text == "set":
        end = next((index for index, token in enumerate(tokens) if token.ends_command), len(tokens))
        tokens = tokens[end:]
    while tokens and tokens[0].text in (";", "\n", "&&", "exec"):
        tokens = tokens[1:]
    return tokens


def _respelt(word: Token) -> str:
    return word.text if word.expands or re.search(r"[*?[{~]", word.bare) else shlex.quote(word.value)


def _check_needs_no_submitter(script: Script, variables: SubmitterVariables, place: Node) -> None:
    """All of the script now runs beside the driver, where a missing file or variable may go unnoticed."""
    container, first = variables.container, script.first_command
    has_steps = len(first) < len(script.tokens)
    reads_files = (
        has_steps or script.inner or any(word.is_redirection or re.search(r"[*?]", word.bare) for word in first)
    )
    needed = [key for key in ("volumeMounts", "workingDir") if reads_files and container[key].value]
    if has_steps or script.inner:
        needed += ["envFrom"] if container["envFrom"].value else []
        needed += ["env"] if _unused(variables) else []
    needed += ["image"] if script.inner and variables.has_own_image else []
    if needed:
        place.error(
            f"ran partly in the submitter's pod, whose {' and '.join(needed)} the driver lacks; "
            "move what it needs to the head, and remove that from submitterPodTemplate"
        )


def _unused(variables: SubmitterVariables) -> list[str]:
    return [entry["name"].text for entry in variables.container["env"] if entry["name"].text not in variables.used]


def _in_working_dir(spec: Node, entrypoint: Node, environment: Node) -> dict[str, Node]:
    """The submitter uploaded a local folder from its own image, which by default was the head's."""
    command = {"entrypoint": entrypoint, "runtime_env": environment}
    if not environment["working_dir"].text or "://" in environment["working_dir"].text:
        return command
    folder = environment["working_dir"].take()
    _name_folder(environment, folder.text)
    if spec["submitterPodTemplate"].given or folder.text.endswith((".zip", ".tar.gz", ".tgz", ".tar.xz")):
        folder.error("is a path in the submitter's pod, and there is none; use a remote URI, or `cd` in the entrypoint")
        return command
    folder.notice(
        "is no longer uploaded: the driver starts in this folder of the head's image, and tasks import from it on "
        "their own node; use a remote URI if a worker's image lacks it, or if tasks open files by relative path"
    )
    variables = environment["env_vars"]
    if variables.items() or not variables.plain:
        variables["PYTHONPATH"] = f"{folder.text}:{variables['PYTHONPATH'].text or '${PYTHONPATH}'}"
        environment["env_vars"] = variables
    return command | {"entrypoint": entrypoint.becomes(f"cd {shlex.quote(folder.text)} || exit; {entrypoint.text}")}


def _name_folder(environment: Node, folder: str) -> None:
    """Ray sets its variable for the working directory only if it has one."""
    for line in environment.walk():
        if isinstance(line.value, str) and WORKING_DIR_REFERENCE.search(line.value):
            line.value = WORKING_DIR_REFERENCE.sub(lambda _: folder.rstrip("/"), line.value)
            if not folder.startswith("/"):
                line.error(f"refers to the working_dir {folder!r}, which is no longer uploaded; give that whole path")


def _runner(template: Node, variables: SubmitterVariables) -> Node:
    if not template.given:
        return template
    pod, container = template["spec"], variables.container
    known = (*_PLACEMENT, "containers", "initContainers", "restartPolicy")
    if left_out := [key for key, _ in pod.items() if key not in known]:
        pod.notice(f"the runner has no use for {', '.join(left_out)}; move what the driver needs to the head")
    if left_out := _container_settings(variables):
        container.notice(
            f"the runner has a container of its own, so {', '.join(left_out)} will be left out; move what the driver "
            "needs to the head, and size the runner with an override of `runner`"
        )
    sidecars = [entry for entry in pod["initContainers"] if entry["restartPolicy"].value == "Always"]
    for sidecar in (*list(pod["containers"])[1:], *sidecars):
        name = sidecar["name"].text
        sidecar.notice(f"the container {name!r} is left out, as the runner has no other; move it to the head's pod")
    for step in (entry for entry in pod["initContainers"] if entry not in sidecars):
        step.error(
            f"the init container {step['name'].text!r} would be skipped, as there is no submitter's pod; "
            "move it to the head's initContainers, or remove it"
        )
    metadata = {key: template["metadata"][key] for key in ("labels", "annotations")}
    parts = {"metadata": metadata, "spec": {key: pod[key] for key in _PLACEMENT}}
    kept = template.becomes({key: template.becomes(value).unless({}) for key, value in parts.items()})
    return template.becomes({"pod_template": kept.unless({})}).unless({})


def _container_settings(variables: SubmitterVariables) -> list[str]:
    container = variables.container
    has_command = container["command"].value and variables.spec["submissionMode"].value != "HTTPMode"
    read = [*_IDLE_KEYS, "env", *(("command", "args") if has_command else ())]
    read += [] if variables.has_own_image and not has_command else ["image"]
    settings = [key for key, setting in container.items() if key not in read and setting.plain not in ({}, [])]
    return settings + [f"env {name}" for name in _unused(variables)]
