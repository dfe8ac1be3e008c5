import pytest

from tests.kuberay.manifests import cluster, errors, head, job, notices, objects, worker

QUEUE = {"kueue.x-k8s.io/queue-name": "team"}
PROVISIONING = {"provreq.kueue.x-k8s.io/maxRunDurationSeconds": "5400"}


def test_the_gangs_pods_carry_what_kueue_passes_on_to_a_provisioning_request():
    manifest = cluster(None, worker(replicas=1), metadata={"labels": QUEUE, "annotations": PROVISIONING})
    workloads = [found for found in objects(manifest).values() if found["kind"] in ("StatefulSet", "Deployment")]
    assert len(workloads) == 2
    for workload in workloads:
        assert workload["spec"]["template"]["metadata"]["annotations"].items() >= PROVISIONING.items()
    assert notices(manifest) == ""


def test_resizing_pods_in_place_is_refused():
    (error,) = errors(cluster(metadata={"annotations": {"ray.io/ippr": "{}"}}))
    assert "metadata.annotations.ray.io/ippr: No pod is resized in place" in error


@pytest.mark.parametrize(
    ("metadata", "notice"),
    [
        ({"annotations": PROVISIONING}, "has no effect without the label kueue.x-k8s.io/queue-name"),
        ({"labels": QUEUE | {"kueue.x-k8s.io/max-exec-time-seconds": "60"}}, "max-exec-time-seconds: is left out"),
        ({"annotations": {"ray.io/of-a-later-release": "a"}}, "of-a-later-release: reaches no pod"),
        ({"annotations": {"volcano.sh/preemptable": "true"}}, "preemptable: reaches no pod"),
        ({"annotations": {"kai.scheduler/topology": "a"}}, "topology: reaches no pod"),
        ({"labels": {"ray.io/ft-enabled": "true"}}, "has no effect among the labels; move it to the annotations"),
    ],
)
def test_a_key_that_something_acted_on_gets_a_notice(metadata, notice):
    (found,) = notices(cluster(metadata=metadata)).splitlines()
    assert notice in found


def test_so_does_one_of_kueues_on_a_pod():
    first = head()
    first["template"]["metadata"] = {"annotations": {"kueue.x-k8s.io/podset-group-name": "a"}}
    assert "podset-group-name: is left out" in notices(cluster(first, metadata={"labels": QUEUE}))


def test_so_does_the_queue_of_a_job_on_an_existing_cluster():
    manifest = job(rayClusterSpec=None, clusterSelector={"ray.io/cluster": "big"})
    manifest["metadata"]["labels"] = QUEUE
    assert "queue-name: is left out: a job on an existing cluster" in notices(manifest)


def test_the_operators_own_records_get_none():
    metadata = {"labels": {"ray.io/cronjob-name": "a"}, "annotations": {"ray.io/cronjob-scheduled-timestamp": "b"}}
    assert notices(cluster(metadata=metadata)) == ""
