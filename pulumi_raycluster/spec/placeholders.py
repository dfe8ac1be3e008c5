"""Text that stands in a spec for a value that is not known yet, or that is secret.

Both are ordinary strings, so a spec can be validated, compared, stored and rendered without the values.
"""

import hashlib
import json
import re
from typing import Any

from .problems import Path, dotted
from .tree import leaves

UNKNOWN = "<unknown until deployed>"

_SECRET = re.compile(r"<secret ([-._a-zA-Z0-9]+) revision \d+>")


def has_unknown(value: Any) -> bool:
    # The first test only saves time, which counts where the value lists thousands of files.
    return UNKNOWN in repr(value) and any(isinstance(leaf, str) and UNKNOWN in leaf for _, leaf in leaves(value))


def digest(value: Any, length: int = 16) -> str:
    """A stable digest of JSON-shaped data, which is unknown if any of the data is."""
    if has_unknown(value):
        return UNKNOWN
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:length]


def data_key(text: str) -> str:
    """`text` as a key of a Secret or a ConfigMap. Different texts give different keys."""
    key = re.sub(r"[^-._a-zA-Z0-9]", "_", text).lstrip(".")[:200]
    return key if key == text else f"{key}-{digest(text, 8)}"


def key_for_secret(path: Path) -> str:
    # The digest keeps {"a.b": x} and {"a": {"b": y}} apart.
    ambiguous = any("." in str(step) for step in path)
    return data_key(dotted(path) + (f"-{digest(list(path), 8)}" if ambiguous else ""))


def secret_placeholder(key: str, revision: int = 1) -> str:
    return f"<secret {key} revision {revision}>"


def secret_key(value: Any) -> str | None:
    """The key of the secret that `value` stands for, if it stands for one."""
    match = _SECRET.fullmatch(value) if isinstance(value, str) else None
    return match[1] if match else None


def is_placeholder(value: Any) -> bool:
    return value == UNKNOWN or secret_key(value) is not None
