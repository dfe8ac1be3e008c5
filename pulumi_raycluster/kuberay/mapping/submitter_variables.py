"""The variables of a submitter's pod, which the kubelet and its shell put into the entrypoint and the runtime_env."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property

from ...render.start_command import literal
from ..source import Node
from .command import for_shell
from .entrypoint import BASH_VARIABLES
from .shell_syntax import Script
from .template import ray_container

_JOB_ID, _DASHBOARD = "RAY_JOB_SUBMISSION_ID", "RAY_DASHBOARD_ADDRESS"
_EVERYWHERE = {"HOME", "PATH", "PWD", "PYTHONUNBUFFERED", "RAYCLUSTER_ATTEMPT", "RAYCLUSTER_RUN", *BASH_VARIABLES}
_KUBELET_REFERENCE = re.compile(r"\$\$|\$\(([-.\w]+)\)")
_ANY_REFERENCE = re.compile(r"\$\((\w+)\)|\$\{(\w+)(:?[-=+?][^}]*)?\}|\$([A-Za-z_]\w*)", re.ASCII)
_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)|`[^`]+`")
OFFICIAL_IMAGE = re.compile(r"(?:^|/)rayproject/ray[-a-z]*:(?:(\d+)\.(\d+))?")


@dataclass
class SubmitterVariables:
    spec: Node
    container: Node
    runtime_env: Node
    #: Whether the submitter has another image than the head.
    has_own_image: bool

    def __post_init__(self) -> None:
        #: Those of the container's `env` that have reached the job.
        self.used: set[str] = set()

    @cached_property
    def _values(self) -> dict[str, str]:
        """Those that the manifest spells out."""
        values: dict[str, str] = {}
        for entry in self.container["env"]:
            name, text = entry["name"].text, entry["value"].text
            earlier = [reference for reference in _KUBELET_REFERENCE.findall(text) if reference]
            if entry["valueFrom"].given or any(reference not in values for reference in earlier):
                values.pop(name, None)
            else:
                values[name] = _KUBELET_REFERENCE.sub(lambda match: values[match[1]] if match[1] else "$", text)
        # The operator adds its own after the manifest's.
        values = {name: value for name, value in values.items() if name not in (_JOB_ID, _DASHBOARD)}
        return values | ({_JOB_ID: self.spec["jobId"].text} if self.spec["jobId"].text else {})

    def after_kubelet(self, command: str) -> str:
        """`$(NAME)` becomes its value, or `${NAME}` if only a pod can know that."""

        def expand(match: re.Match[str]) -> str:
            return literal(self._use(match[1])) if match[1] in self._values else match[0]

        env = [*self.container["env"], {"name": _JOB_ID}, {"name": _DASHBOARD}]
        container = self.container.becomes({"env": env, "envFrom": self.container["envFrom"]})
        return for_shell(_KUBELET_REFERENCE.sub(expand, command), container)

    def assignments(self, script: Script, place: Node) -> str:
        """What must come before the script, so that it finds the values that it found in the submitter."""
        lines = []
        for name in dict.fromkeys(script.variables):
            if name in self._values:
                if {"&&", "||", ";", "|"} & set(self._values[name].split()):
                    place.error(f"takes several commands from ${name}; write them in the entrypoint itself")
                lines.append(f"{name}={shlex.quote(self._use(name))}; ")
            elif name == _JOB_ID:
                lines.append(f'{name}="$RAYCLUSTER_RUN-$RAYCLUSTER_ATTEMPT"; ')
                place.notice(
                    f"${name} now names the run and its attempt, and Ray's own id of the job is longer; "
                    "write $RAYCLUSTER_RUN-$RAYCLUSTER_ATTEMPT if that will do"
                )
            elif not re.search(rf"(?<![-\w]){name}=|\b(for|read( -\w+)*) {name}\b", script.text):
                self._check_driver_has(name, place)
        return "".join(lines)

    def expand_in(self, holder: Node) -> None:
        """For the runtime_env and the metadata, which the submitter's script held in double quotes."""
        for node in holder.walk():
            if isinstance(node.value, str):
                node.value = self._expanded(node)

    def _expanded(self, node: Node) -> str:
        def expand(match: re.Match[str]) -> str:
            name = match[1] or match[2] or match[4]
            if self._values.get(name) and "+" not in (match[3] or "")[:2]:
                return self._use(name)
            if name in self._values and not match[3]:
                return self._use(name)
            is_own = name in (_JOB_ID, _DASHBOARD) or self.container["env"].named(name).given
            # Ray expands `env_vars` itself, from the variables of the pod.
            by_ray = node.path[-2:-1] == ("env_vars",) and not (match[1] or match[3])
            if by_ray and self._cluster_has(name):
                self.used.add(name)
            elif is_own or (self.container["envFrom"].value and not _is_rays_or_usual(name)):
                node.error(_lost(name))
            return match[0]

        if not all(_is_variable(inside, self.container) for inside in _SUBSTITUTION.findall(node.text)):
            node.error("holds a command that the submitter's shell ran; write its result, or run it in the entrypoint")
        return _ANY_REFERENCE.sub(expand, node.text)

    def _use(self, name: str) -> str:
        self.used.add(name)
        return self._values[name]

    def _check_driver_has(self, name: str, place: Node) -> None:
        is_own = name == _DASHBOARD or self.container["env"].named(name).given
        from_image = self.has_own_image and not OFFICIAL_IMAGE.search(self.container["image"].text)
        may_be_own = (self.container["envFrom"].value or from_image) and name not in _EVERYWHERE
        if self._cluster_has(name) or (not is_own and self.runtime_env["env_vars"][name].given):
            self.used.add(name)
        elif is_own or may_be_own:
            place.error(_lost(name))

    def _cluster_has(self, name: str) -> bool:
        """Whether the driver gets it from the same source. One that reserves something may run on any pod."""
        cluster, own = self.spec["rayClusterSpec"], self.container["env"].named(name)
        reserves = any(self.spec[f"entrypoint{key}"].value for key in ("NumCpus", "NumGpus", "Resources"))
        groups = [cluster["headGroupSpec"], *(cluster["workerGroupSpecs"] if reserves else ())]
        sources = [source.plain for source in self.container["envFrom"]]

        def has(ray: Node) -> bool:
            if own.given or ray["env"].named(name).given:
                return ray["env"].named(name).given and (not own.given or ray["env"].named(name).plain == own.plain)
            shared = [source.plain for source in ray["envFrom"]]
            return bool(sources) and name not in (_JOB_ID, _DASHBOARD) and all(source in shared for source in sources)

        return all(has(ray_container(group)) for group in groups)


def _is_variable(name: str, container: Node) -> bool:
    return (name.isidentifier() and name.isupper()) or container["env"].named(name).given


def _is_rays_or_usual(name: str) -> bool:
    return name in _EVERYWHERE or name.startswith("RAY_RUNTIME_ENV_") or name.endswith("PATH")


def _lost(name: str) -> str:
    advice = {
        _JOB_ID: "read RAYCLUSTER_RUN and RAYCLUSTER_ATTEMPT in the job instead",
        _DASHBOARD: "give the head Service's address instead, as in <name>-head-svc:8265",
    }.get(name, "move the variable to the `env` of the Ray containers")
    return f"reads ${name} in the submitter's pod, and there is no such pod now; {advice}"
