import pytest

from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.objects import all_objects, front_objects, shared_objects
from pulumi_raycluster.render.versions import RENDER_VERSIONS
from tests.released.second.components import components
from tests.rendering import SECRETS, packed, secret
from tests.specs import cluster, job, parsed, rendered, service

COMPONENTS = components(secret, packed)


@pytest.mark.parametrize("name", COMPONENTS)
def test_the_objects_that_are_registered_before_the_plan_is_known_have_one_shape_in_every_version(name):
    def shape(version):
        instance = instance_of(parsed({"name": name, **COMPONENTS[name][1]}).spec, render_version=version)
        return {
            key: (each["kind"], list(each))
            for key, each in (shared_objects(instance) | front_objects(instance)).items()
        }

    first, *later = map(shape, RENDER_VERSIONS)
    assert all(each == first for each in later)


@pytest.mark.parametrize("kind", [cluster, service, job])
def test_no_file_of_the_users_is_in_a_config_map(kind):
    spec = parsed(kind(files={"key.pem": "the private key", "weights": packed("weights")})).spec
    objects = all_objects(instance_of(spec, secrets=SECRETS))
    pods = [each["spec"]["template"]["spec"] for each in objects if each["kind"] == "StatefulSet"]
    volumes = [each for each in pods[0]["volumes"] if each["name"] in ("raycluster-packed", "raycluster-texts")]
    assert {kind for each in volumes for source in each["projected"]["sources"] for kind in source} == {"secret"}
    assert "the private key" not in str(objects)


def test_the_agent_and_the_runner_may_read_the_secrets_that_ray_reads_and_no_other():
    container = {"name": "ray", "envFrom": [{"secretRef": {"name": "settings"}}]}
    sidecar = {"name": "logs", "image": "busybox", "envFrom": [{"secretRef": {"name": "of-the-sidecar"}}]}
    worker = {
        "env": {"HF_TOKEN": {"secret": "hub", "key": "token"}},
        "pod_template": {"spec": {"containers": [container, sidecar]}},
    }
    for data, role in ((service(worker), "Role/api-1-agent"), (job(worker), "Role/train-runner")):
        assert {
            "apiGroups": [""],
            "resources": ["secrets"],
            "verbs": ["get"],
            "resourceNames": ["hub", "settings"],
        } in rendered(data)[role]["rules"]
