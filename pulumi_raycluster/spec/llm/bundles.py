"""What one replica reserves."""

from collections.abc import Iterable
from typing import Any

from ..placeholders import is_placeholder
from ..tree import Json, dig, leaves
from .sizes import is_count

Bundle = dict[str, float]

#: Far above any real model. It keeps a slip of the finger from filling the memory with bundles.
MOST_DEVICES = 4096


def numbers(resources: Any) -> Bundle:
    listed = resources.items() if isinstance(resources, dict) else ()
    return {name: amount for name, amount in listed if type(amount) in (int, float) and amount}


def added(bundles: Iterable[Bundle]) -> Bundle:
    total: Bundle = {}
    for bundle in bundles:
        total |= {name: total.get(name, 0) + amount for name, amount in bundle.items()}
    return total


def actor_bundle(options: Any, cpus: float | None = None) -> Bundle:
    """From `ray_actor_options`, with the CPUs that it has if they name none."""
    own = {"CPU": dig(options, "num_cpus", default=cpus), "GPU": dig(options, "num_gpus")}
    return numbers(dig(options, "resources")) | numbers(own)


def accelerator_kind(config: Json) -> Any:
    """None, where that is secret or not known."""
    placement = config.get("placement_group_config")
    if any(is_placeholder(leaf) for _, leaf in leaves([placement, config.get("accelerator_config")])):
        return None
    if kind := dig(config, "accelerator_config", "kind"):
        return kind
    if placement:
        asked = {path[-1] for path, amount in leaves(placement) if path and amount}
        return "tpu" if "TPU" in asked else "gpu" if "GPU" in asked else "cpu"
    return "tpu" if str(config.get("accelerator_type")).startswith("TPU") else "gpu"


def model_bundles(config: Json) -> list[Bundle]:
    """Nothing, where a value that decides it is wrong, secret or not known."""
    engine, placement = dig(config, "engine_kwargs", default={}), config.get("placement_group_config")
    degrees = [dig(engine, f"{way}_parallel_size", default=1) for way in ("tensor", "pipeline")]
    kind, accelerator = accelerator_kind(config), config.get("accelerator_type")
    if not isinstance(engine, dict) or not all(map(is_count, degrees)) or kind not in ("cpu", "gpu", "tpu"):
        return []
    # Ray reserves a slice of TPUs only once the replica runs.
    if (devices := int(degrees[0] * degrees[1])) > MOST_DEVICES or dig(config, "accelerator_config", "topology"):
        return []
    listed = dig(placement, "bundles")
    if not isinstance(listed, list):
        listed = [dig(placement, "bundle_per_worker", default={kind.upper(): 1})] * devices
    typed: Bundle = {}
    if accelerator and not is_placeholder(accelerator) and kind != "cpu":
        typed[f"accelerator_type:{'A10G' if accelerator == 'A10' else accelerator}"] = 0.001
    bundles = [typed | numbers(each) for each in listed]
    options = dig(config, "deployment_config", "ray_actor_options")
    own = actor_bundle(options, cpus=1) | numbers({"memory": dig(options, "memory")})
    return [added([*bundles[:1], own]), *bundles[1:]]
