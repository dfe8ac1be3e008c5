"""The user's own prices, and the type of a pod's GPUs, by which they are counted and priced."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from .fields import Accepts, Amount, Model
from .placeholders import UNKNOWN
from .tree import Json, dig

#: The key of the price of any GPU that has no price of its own.
ANY_GPU = "*"
#: The node labels that name a GPU.
_GPU_LABELS = (
    *("ray.io/accelerator-type", "nvidia.com/gpu.product", "cloud.google.com/gke-accelerator", "accelerator"),
    *("karpenter.k8s.aws/instance-gpu-name", "eks.amazonaws.com/instance-gpu-name", "k8s.amazonaws.com/accelerator"),
    *("karpenter.azure.com/sku-gpu-name", "gpu.nvidia.com/model", "amd.com/gpu.product-name"),
)
_MACHINE_LABEL = "node.kubernetes.io/instance-type"
TYPE_LABELS = (*_GPU_LABELS, _MACHINE_LABEL)
_MAKERS = re.compile(r"^((nvidia|tesla|amd|instinct)[-_ ])+", re.IGNORECASE)


def _by_type(given: Any) -> Any:
    """One price may be text, as `pulumi config set --path` stores a fraction."""
    try:
        return given if isinstance(given, dict) else {ANY_GPU: TypeAdapter(Amount).validate_python(given)}
    except ValidationError:
        raise ValueError("must be a price, or a price for each type, such as {'H100': 4.2}") from None


_ByType = BeforeValidator(_by_type)


class Prices(Model):
    """What an hour costs you, in any one currency."""

    gpu: Annotated[dict[str, Amount], _ByType, Accepts(dict[str, float], float)] = Field(default_factory=dict)
    """The price of one GPU by its type, such as `{"H100": 4.2, "T4": 0.35}`, or one price for all. `H100` also matches
    `H100-80GB`, and `*` matches any other GPU. The key `TPU` prices a TPU chip."""
    cpu: Amount = 0
    """The price of one CPU."""
    memory: Amount = 0
    """The price of one GiB of memory."""

    def of_gpu(self, kind: str) -> float | None:
        prices, kind = {_model(key): price for key, price in self.gpu.items()}, _model(kind)
        matching = [key for key in prices if re.match(rf"{re.escape(key)}($|[-_ ])", kind)]
        return prices.get(max(matching, key=len, default=ANY_GPU))


def _model(name: str) -> str:
    return _MAKERS.sub("", name).upper()


def gpu_type(pod: Json, given: str | None = None) -> str:
    """Such as "H100-80GB", from a PodSpec. It is empty if nothing tells."""
    labels = dict(dig(pod, "nodeSelector", default={}))
    required = dig(pod, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", default={})
    terms = dig(required, "nodeSelectorTerms", default=[])
    for rule in dig(terms, 0, "matchExpressions", default=[]) if len(terms) == 1 else ():
        if dig(rule, "operator") == "In" and len(values := dig(rule, "values", default=[])) == 1:
            labels[rule["key"]] = values[0]
    resources = [name for each in pod.get("containers", []) for name in dig(each, "resources", "limits", default={})]
    slices = [name.partition("/")[2] for name in resources if name.startswith("nvidia.com/mig-")]
    # A value with no digit, such as "nvidia" or "true", names no model.
    named = [_model(name) for key in _GPU_LABELS if re.search(r"\d", name := str(labels.get(key)))]
    found = given or next(iter([*slices, *named]), labels.get(_MACHINE_LABEL, ""))
    return "" if found == UNKNOWN else str(found)
