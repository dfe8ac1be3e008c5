import asyncio

from pulumi_raycluster import RayCluster


def test_the_sdk_does_not_wait_on_every_output_anew_as_each_resolves(run, monkeypatch):
    waited_on, wait = [], asyncio.wait

    def counted(futures, **options):
        waited_on.append(len(futures))
        return wait(futures, **options)

    monkeypatch.setattr(asyncio, "wait", counted)
    stack = run(lambda: [RayCluster(f"c{n}", image="rayproject/ray:2.61.0") for n in range(5)], preview=True)
    assert sum(waited_on) < 10 * len(stack.registered)
