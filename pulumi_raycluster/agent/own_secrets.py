"""The values of the user's own Secrets that Ray's pods read, which must be blanked like those of the program."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterable
from typing import Any

from .protocol import SecretReference


def secret_values(
    get_secret: Callable[[str], dict[str, Any] | None], references: Iterable[SecretReference]
) -> set[str]:
    keys: dict[str, set[str | None]] = {}
    for reference in references:
        keys.setdefault(reference["name"], set()).add(reference["key"])
    values = set()
    for name, wanted in keys.items():
        for key, value in ((get_secret(name) or {}).get("data") or {}).items():
            if key in wanted or None in wanted:
                values.add(base64.b64decode(value).decode(errors="replace"))
    return values
