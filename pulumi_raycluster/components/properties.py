"""A component's arguments as policies and mocks see them.

The engine's time grows with the square of the number of keys in one dict, so what has very many becomes text.
"""

from typing import Any

from ..plan.record import store
from ..spec.files import packed_files, text_files, tree_digest, working_dir_paths
from ..spec.tree import Json, dig

_MOST_PACKED_KEYS = 200
_MOST_KEYS = 1_000


def shown_properties(data: Json) -> Json:
    """It changes `data`, which is a spec in its normal form."""
    places = {
        path: found for path in (("files",), *working_dir_paths(data)) if isinstance(found := dig(data, *path), dict)
    }
    trees = {path: tree for path, found in places.items() if (tree := packed_files(found))}
    if sum(map(len, trees.values())) > _MOST_PACKED_KEYS:
        for path, tree in trees.items():
            listing = "\n".join([f"<files {tree_digest(tree)}>", *sorted(tree)])
            dig(data, *path[:-1])[path[-1]] = text_files(places[path]) | {".": listing}
    # A RayCluster has an output of this name too, to whose type the SDK holds the property.
    if isinstance(models := data.get("models"), dict):
        data["models"] = {name: dig(model, "source", default=model) for name, model in models.items()}
    return dict(_with_large_dicts_as_text(data))


def _with_large_dicts_as_text(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_large_dicts_as_text(item) for item in value]
    if not isinstance(value, dict):
        return value
    return (
        store(value)
        if len(value) > _MOST_KEYS
        else {key: _with_large_dicts_as_text(item) for key, item in value.items()}
    )
