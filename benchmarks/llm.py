"""What forwarding costs a streamed answer of the real `ray.serve.llm`. One canary has both ways side by side."""

from statistics import median

from tests.live.gpus import fake_gpus
from tests.live.guide import MODEL, STAND_IN, Guide

from .bench import new_stack
from .figures import Figure

_ONE_REPLICA = {f"{MODEL}.deployment_config.num_replicas": 1, "cluster.workers.model.replicas": 1}


def answers_in_a_canary():
    with fake_gpus(2), new_stack() as stack:
        guide = Guide(stack, STAND_IN | _ONE_REPLICA | {"canary": {"seconds": 100, "share": 0.5}})
        guide.deploy()
        run = guide.propose(guide.next_version()).up().until(r"canary \d", 600)
        with guide.chats():
            run.until(r"canary \S+ failing, [1-9]\d/")
        with guide.chats() as chats:
            run.until(r"canary \S+ failing, 9\d/")
        run.succeeds()
    return chats.answers


def measure(rounds):
    seen = [answers_in_a_canary() for _ in range(rounds)]

    def of(version, key, factor=1):
        """The median of each round."""
        return [factor * median(each[key] for each in answers if each["text"].startswith(version)) for answers in seen]

    return [
        Figure("First token, forwarded", "ms", of("v2", "first", 1000), "Not forwarded", of("v1", "first", 1000), 1.1),
        Figure("Tokens a second, forwarded", "tokens", of("v2", "rate"), "Not forwarded", of("v1", "rate")),
    ]
