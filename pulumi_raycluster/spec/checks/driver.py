"""Whether a pod offers what a job's driver reserves. Ray would leave the job pending until its start times out."""

from collections.abc import Iterator, Mapping

from ..cluster import Cluster
from ..offers import may_offer_more, offer_fields, offered
from ..problems import Problem


def check_fit(reserved: Mapping[str, float], cluster: Cluster) -> Iterator[Problem]:
    wanted = {name: amount for name, amount in sorted(reserved.items()) if amount}
    groups = [cluster.head, *filter(cluster.may_have_pods, cluster.workers.values())]
    offers = [{name: offered(group, name) for name in wanted} for group in groups]
    if any(all(offer[name] >= amount for name, amount in wanted.items()) for offer in offers):
        return
    most = {name: max(offer[name] for offer in offers) for name in wanted}
    short = [f"{most[name]:g} {name}" for name, amount in wanted.items() if most[name] < amount]
    reason = f"no pod offers more than {' or '.join(short)}" if short else "no one pod offers all of that"
    amounts = " and ".join(f"{amount:g} {name}" for name, amount in wanted.items())
    message = f"reserves {amounts}, but {reason}, so the job would never start; reserve less, or add a group that fits"
    unsure = any(may_offer_more(cluster, group) for group in groups)
    yield Problem(("driver",), message, warning=unsure, reads=offer_fields())
