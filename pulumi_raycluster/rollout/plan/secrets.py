"""Numbers the values that each secret has had. Only the number is public, as a short secret can be guessed from a hash."""

from typing import Any, TypedDict

from ...spec.placeholders import UNKNOWN, digest, secret_key, secret_placeholder
from ...spec.tree import Json, map_leaves


class Secrets(TypedDict):
    values: dict[str, Any]
    #: For each key, the fingerprint of each revision. An old value gets its old number, so a revert finds its pods.
    history: dict[str, list[str]]


def number_secrets(data: Json, values: dict[str, Any], earlier: Secrets | None) -> tuple[Json, Secrets]:
    history = {key: list(seen) for key, seen in (earlier["history"] if earlier else {}).items()}
    revisions = {}
    for key, value in values.items():
        seen, fingerprint = history.setdefault(key, []), digest(value, 32)
        if fingerprint not in seen:
            seen.append(fingerprint)
        revisions[key] = seen.index(fingerprint) + 1

    def stamp(_: object, leaf: Any) -> Any:
        key = secret_key(leaf)
        return (secret_placeholder(key, revisions[key]) if key in revisions else UNKNOWN) if key else leaf

    return map_leaves(data, stamp), Secrets(values=values, history=history)
