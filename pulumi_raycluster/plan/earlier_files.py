"""Keeps the files that an earlier release chose from a folder, for as long as their pods stay.

That release shipped credentials and what a job's `excludes` list, and left out what git tracks in spite of a
.gitignore. Choosing anew would restart pods for an upgrade of the package alone.
"""

import json
from collections.abc import Callable, Iterator, Mapping

from ..spec.files import Tree, packed_code, packed_files, text_files, tree_digest
from ..spec.problems import Path, Problem
from ..spec.tree import Json, dig
from .capacity import join_first
from .record import PlanRecord, assume_unchanged, restore, store

_MOST_NAMED = 10


def store_digests(earlier_trees: Mapping[Path, Tree]) -> str:
    """The Plan needs no more, since it keeps only a tree that it has stored."""
    return store([[path, tree_digest(tree)] for path, tree in earlier_trees.items()])


def keep_earlier_files(
    earlier: PlanRecord, spec_text: str, digests: str, decide: Callable[[str], PlanRecord]
) -> PlanRecord | None:
    """The plan with the stored files, unless they have changed on the disk or the pods are replaced anyway."""
    if not (wanted := json.loads(digests)) or not (code := packed_code(json.loads(earlier["spec"]))):
        return None
    stored, data = {tree_digest(code.files): code.files, **code.working_dirs}, json.loads(spec_text)
    for path, digest in wanted:
        if digest not in stored:
            return None
        texts = text_files(data["files"]) if path == ["files"] else {}
        dig(data, *path[:-1])[path[-1]] = stored[digest] | texts
    plan = decide(store(data))
    return plan if plan is earlier or _keeps_pods(earlier, plan) else None


def kept_files(planned: Json, given: Json, earlier_trees: Mapping[Path, Tree]) -> Iterator[Problem]:
    """Warnings of how the pods' files differ from those that new pods would get."""
    for path, tree in earlier_trees.items():
        if not isinstance(stored := dig(planned, *path), dict) or packed_files(stored) != tree:
            continue
        today = packed_files(dig(given, *path))
        held, lacked = _names(tree.keys() - today.keys()), _names(today.keys() - tree.keys())
        facts = [f"still hold {held}, which new pods do not get" if held else ""]
        facts += [f"lack {lacked}, which new pods get" if lacked else ""]
        advice = "an upgrade of the package restarts no pod, so set a new `restart_token` to replace them"
        yield Problem(path, f"the deployed pods {', and '.join(filter(None, facts))}; {advice}", warning=True)


def _keeps_pods(earlier: PlanRecord, plan: PlanRecord) -> bool:
    before = json.loads(earlier["spec"])
    after = assume_unchanged(plan["kind"], json.loads(plan["spec"]), before)
    kind, version = plan["kind"], earlier["render_version"]
    old = restore(kind, before, generation=earlier["generation"], render_version=version)
    return restore(kind, after, generation=plan["generation"], render_version=version).keeps_pods_of(old)


def _names(names: set[str]) -> str:
    return join_first([repr(name) for name in sorted(names)], _MOST_NAMED, "{:,} more files")
