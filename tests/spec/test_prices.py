import pytest

from pulumi_raycluster.spec.prices import Prices, gpu_type
from tests.specs import cluster, errors, parsed


def selecting(**labels):
    return {"nodeSelector": labels}


def requiring(*terms):
    rules = [{"matchExpressions": [{"key": "accelerator", "operator": "In", "values": each}]} for each in terms]
    return {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": rules}}}
    }


@pytest.mark.parametrize(
    ("pod", "kind"),
    [
        (selecting(**{"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3"}), "H100-80GB-HBM3"),
        (selecting(**{"cloud.google.com/gke-accelerator": "nvidia-tesla-t4"}), "T4"),
        (selecting(accelerator="nvidia", **{"node.kubernetes.io/instance-type": "p5.48xlarge"}), "p5.48xlarge"),
        (selecting(accelerator="true", pool="h100"), ""),
        (requiring(["l4"]), "L4"),
        (requiring(["l4", "t4"]), ""),
        (requiring(["l4"], ["t4"]), ""),
        (
            {**requiring(["a100"]), "containers": [{"resources": {"limits": {"nvidia.com/mig-1g.5gb": 1}}}]},
            "mig-1g.5gb",
        ),
    ],
)
def test_the_type_follows_from_where_a_pod_must_run(pod, kind):
    assert (gpu_type(pod), gpu_type(pod, "mine")) == (kind, "mine")


@pytest.mark.parametrize(
    ("kind", "price"), [("H100-80GB", 1), ("h100-nvl", 2), ("A10G", 9), ("L4", 4), ("nvidia-a10", 3), ("", 9)]
)
def test_the_longest_key_that_names_the_gpu_gives_its_price(kind, price):
    assert Prices(gpu={"H100": 1, "H100-NVL": 2, "A10": 3, "nvidia-l4": 4, "*": 9}).of_gpu(kind) == price


@pytest.mark.parametrize("given", [4.2, "4.2", {"*": "4.2"}])
def test_one_price_may_stand_for_all_and_be_text(given):
    assert parsed(cluster(prices={"gpu": given})).dump()["prices"] == {"gpu": {"*": 4.2}}


@pytest.mark.parametrize("given", [-1, True, "$4.20", "nan", [4]])
def test_a_wrong_price_is_named(given):
    [alone], [typed] = (errors(cluster(prices={"gpu": each})) for each in (given, {"H100": given}))
    assert (alone.startswith("prices.gpu: "), typed.startswith("prices.gpu.H100: ")) == (True, True)
