"""Builds an application of `ray.serve.llm` whose configs are files, with each model read from the cache."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any


def build(given: dict[str, Any]) -> Any:
    for model in given["models"]:
        holder, (*steps, key) = given["args"], model["at"]
        for step in steps:
            holder = holder[step]
        holder[key] = importlib.import_module("yaml").safe_load(Path(holder[key]).read_bytes())
        holder[key]["model_loading_config"]["model_source"] = model["folder"]
    return getattr(importlib.import_module("ray.serve.llm"), given["builder"])(given["args"])
