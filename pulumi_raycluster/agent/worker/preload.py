"""Mends two things in `ray.serve.llm`, in the processes that import it. It costs any other process nothing."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from ..protocol import HUB_TOKEN_FILE_VARIABLE, HUB_TOKEN_VARIABLES
from ..ray_names import PREFIX_TREE


def hide_hub_token() -> None:
    """The builder would copy these variables into its logs and Serve's status. The hub's clients also read a file."""
    if os.environ.get(HUB_TOKEN_FILE_VARIABLE):
        # Empty and not unset, as an application may expect the variable.
        os.environ.update({name: "" for name in HUB_TOKEN_VARIABLES if name in os.environ})


def keep_on_head(module: ModuleType) -> None:
    """The prefix router's actor cannot move. On a worker it would stall a stepwise rollout, and die in an eviction."""
    options = getattr(getattr(module, "PrefixTreeActor", None), "_default_options", {})
    options.update(num_cpus=0, resources={"node:__internal_head__": 0.001}, max_restarts=-1)


class _OnImport:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name == "ray.llm":
            hide_hub_token()
        if name != PREFIX_TREE or not (spec := PathFinder.find_spec(name, path)):
            return None
        loader: Any = spec.loader
        run = loader.exec_module

        def run_and_mend(module: ModuleType) -> None:
            run(module)
            keep_on_head(module)

        loader.exec_module = run_and_mend
        return spec


sys.meta_path.insert(0, _OnImport())
