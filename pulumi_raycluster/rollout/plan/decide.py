"""The Plan: from the last run's record and this run's spec to the record that everything else is built from."""

import json
from typing import Any, TypedDict

from ...render.instance import RENDER_VERSION
from ...spec.components import RayServiceSpec
from ...spec.problems import Problem, SpecError, dotted
from .edits import changed_paths, part_digests, part_of
from .generations import Entry, pick
from .secrets import number_secrets
from .stored import assume_unchanged, restore, store
from .summary import describe_cluster


class Plan(TypedDict):
    spec: str
    #: A Secrets, as JSON.
    secrets: str
    #: Counts changes, a revert included, so that the Gate runs after each.
    revision: int
    generation: int
    render_version: int
    #: The table of generations, as JSON.
    generations: str
    #: What the last change did to a plain cluster. A service's depends on what is serving, which the Gate knows.
    summary: str


def decide(earlier: Plan | None, spec_text: str, secret_values: dict[str, Any]) -> Plan:
    before = json.loads(earlier["spec"]) if earlier else None
    old_secrets = json.loads(earlier["secrets"]) if earlier else None
    after, secrets = number_secrets(json.loads(spec_text), secret_values, old_secrets)
    if earlier and store(after) == earlier["spec"]:
        return earlier

    table: list[Entry] = json.loads(earlier["generations"]) if earlier else []
    assumed = assume_unchanged(after, before or {})
    spec, _ = restore(assumed)
    if isinstance(spec, RayServiceSpec):
        known = len(table)
        parts = part_digests(assumed, spec.cluster.version)
        table = pick(table, parts, serve_in_place=spec.update_serve_in_place)
        if before and spec.strategy == "none" and len(table) > known:
            changed = changed_paths(before, assumed)
            fields = ", ".join(dotted(path) for path in [each for each in changed if part_of(each)] or changed)
            advice = "undo the edit, or set strategy to 'blue_green' or 'recreate'"
            problem = Problem(("strategy",), f"'none' forbids new pods, which this edit needs ({fields}); {advice}")
            raise SpecError(f"RayService {spec.name!r}", [problem])
    return Plan(
        spec=store(after),
        secrets=store(dict(secrets)),
        revision=int(earlier["revision"]) + 1 if earlier else 1,
        generation=table[0]["generation"] if table else 1,
        render_version=table[0]["render_version"]
        if table
        else int(earlier["render_version"] if earlier else RENDER_VERSION),
        generations=json.dumps(table, sort_keys=True, separators=(",", ":")),
        summary="" if table else describe_cluster(before, after),
    )
