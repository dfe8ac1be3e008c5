"""GCS fault tolerance through Redis, from `gcsFaultToleranceOptions` or from the older annotation and variables."""

import re
from dataclasses import replace
from urllib.parse import unquote

from ...spec.owned import FAULT_TOLERANCE_VARIABLES
from ...spec.start_params import variable_name
from ..source import Node, Sensitive
from .container import REFERENCE, as_number, hide_passwords, secret_reference
from .template import groups_of, ray_container

_NAMESPACE = "ray.io/external-storage-namespace"
_TIMEOUT = "ray.io/gcs-ft-deletion-timeout"


def take_fault_tolerance(cluster: Node, annotations: Node) -> Node:
    options, head = cluster["gcsFaultToleranceOptions"], cluster["headGroupSpec"]
    switch, env = annotations["ray.io/ft-enabled"], ray_container(head)["env"]
    # An address from `envFrom` cannot be read here. It is refused below, as all generations would share one state.
    may_have_address = env.named("RAY_REDIS_ADDRESS").given or ray_container(head)["envFrom"].value
    if switch.is_true and not (options.given or may_have_address):
        switch.drop("it has no effect while the head has no RAY_REDIS_ADDRESS; set that variable, or remove this")
    on = options["backend"].value != "rocksdb" and (options.given or switch.is_true)
    # Only a head with fault tolerance talks to Redis.
    for group in (*cluster["workerGroupSpecs"], *([] if on else [head])):
        for flag in ("redis-password", "redis-username"):
            group["rayStartParams"][flag].take()
    for worker in map(ray_container, cluster["workerGroupSpecs"]):
        for name in FAULT_TOLERANCE_VARIABLES if on else ("RAY_REDIS_ADDRESS",):
            if name.startswith("REDIS_"):
                worker["env"].named(name).drop(f"only the head gets {name}; rename it if your own code reads it")
            worker["env"].named(name).take()
    if not on:
        return options.becomes(None)
    if options["storage"].given:
        options["storage"].error("has no effect with Redis; remove it, or set `backend: rocksdb`")

    if options.given and switch.given:
        switch.error("cannot be used together with gcsFaultToleranceOptions; remove it")
    flags, ray = head["rayStartParams"], ray_container(head)
    address = _one_of(options["redisAddress"], env.named("RAY_REDIS_ADDRESS"))
    username = _one_of(options["redisUsername"], _flag(flags["redis-username"], ray), env.named("REDIS_USERNAME"))
    password = _one_of(options["redisPassword"], _flag(flags["redis-password"], ray), env.named("REDIS_PASSWORD"))
    pinned = _one_of(
        env.named("RAY_external_storage_namespace"), options["externalStorageNamespace"], annotations[_NAMESPACE]
    )
    arguments = {
        "redis_address": _first_address(_value(address, env)),
        "redis_username": _value(username, env),
        "redis_password": _value(password, env),
        "storage_prefix": _prefix(pinned, env),
        "cleanup_timeout_seconds": as_number(annotations[_TIMEOUT]),
    }
    for entry in env:
        if entry["name"].value in FAULT_TOLERANCE_VARIABLES:
            entry.take()
    uri = arguments["redis_address"].text
    with_password = (arguments["redis_password"].text, uri if "@" in uri else "")
    for group in groups_of(cluster):
        hide_passwords(group["template"]["spec"], with_password)
    if not address.given:
        missing = options["redisAddress"] if options.given else switch
        missing.error("is required" if options.given else "needs the variable RAY_REDIS_ADDRESS in the head's `env`")
        return options.becomes(None)
    if pinned.given:
        pinned.notice(
            "becomes the start of a fresh storage namespace; the old keys are not read, so delete them yourself"
        )
    return (options if options.given else switch).becomes(_with_password_hidden(arguments))


def _one_of(*sources: Node) -> Node:
    """A copy of the first that says anything, which outlasts the removal of the original."""
    return next((replace(each) for each in sources if each.text or each.items()), sources[0].becomes(None))


def _first_address(address: Node) -> Node:
    """Of a list, Ray uses the first."""
    listed = "," in address.text and "@" not in address.text
    return address.becomes(address.text.partition(",")[0]) if listed else address


def _prefix(pinned: Node, env: Node) -> Node:
    """It only starts a fresh name, so one that is known only in the pod is not missed."""
    if pinned["valueFrom"].given:
        return pinned.becomes(None)
    prefix = _value(pinned, env)
    return prefix.becomes(re.sub(r"[^-\w.]", "-", prefix.text, flags=re.ASCII)[:128] or None)


def _flag(flag: Node, container: Node) -> Node:
    """A start flag's value, or the variable that it names."""
    flag, env, sources = flag.take(), container["env"], list(container["envFrom"])
    text = re.sub(r"""^(["'])(.*)\1$""", r"\2", flag.text)
    reference = REFERENCE.fullmatch(text)
    name = None if flag.text.startswith("'") else variable_name(text) or (reference and reference[1])
    if not name:
        return flag.becomes(text or None)
    if not env.named(name).given:
        if len(sources) == 1 and (secret := sources[0]["secretRef"]["name"]).given and not sources[0]["prefix"].value:
            return flag.becomes({"valueFrom": {"secretKeyRef": {"name": secret, "key": name}}})
        flag.error("names a variable that is not in the container's `env`; define it there, with a secretKeyRef")
    return env.named(name)


def _value(source: Node, env: Node) -> Node:
    """Text or a Secret's key, from plain text or from something shaped like a variable."""
    if (alias := REFERENCE.fullmatch(source["value"].text)) and env.named(alias[1]).given:
        source = env.named(alias[1])
    if source["valueFrom"].given:
        if (optional := source["valueFrom"]["secretKeyRef"]["optional"]).value:
            optional.drop("the head now needs this key to start; remove the whole setting if Redis asks for none")
        if not (reference := secret_reference(source)).given:
            source["valueFrom"].error("must be a required secretKeyRef; move the value to a Secret, or write it here")
        return reference
    if not isinstance(source.value, dict):
        return source.becomes(source.text or None)

    def expand(match: re.Match[str]) -> str:
        other = env.named(match[1])
        if other["valueFrom"].given or REFERENCE.search(other["value"].text):
            source["value"].error(
                "is put together from values that only the pod has; write it out, or use a secretKeyRef"
            )
        return other["value"].text if other.given else match[0]

    return source["value"].becomes(REFERENCE.sub(expand, source["value"].text).replace("$$", "$") or None)


def _with_password_hidden(arguments: dict[str, Node]) -> dict[str, Node]:
    address = arguments["redis_address"]
    if parts := re.fullmatch(r"(\w+://)?(?:([^:]*):)?(.*)@([^@]*)", address.text, re.DOTALL):
        arguments["redis_address"] = address.becomes(f"{parts[1] or ''}{parts[4]}")
        for name, text in (("redis_username", parts[2]), ("redis_password", parts[3])):
            if text and not arguments[name].given:
                arguments[name] = address.becomes(unquote(text))
    if (password := arguments["redis_password"]).text:
        arguments["redis_password"] = password.becomes(Sensitive(password.text))
    return arguments
