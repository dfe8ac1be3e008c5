"""Runs each rendered command as the kubelet would, against a `ray` that records what it was given."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pulumi_raycluster.plan.capacity import capacity
from pulumi_raycluster.render.autoscaler import scaling
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.start_command import start_flags, uncounted_gpus
from tests.specs import cluster, errors, parsed, ray_container, service, template, warnings

HEAD = "batch-head-svc.ml.svc.cluster.local"
CALLBACK = "RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH"
RAY = f"""#!/bin/sh
printf '%s\\0' "$(ulimit -n)" "$PROBE" "$PYTHONPATH ${CALLBACK} $RAYCLUSTER_USER_PROXY_CALLBACK" "$@" > "$RECORD"
"""
PIECES = ["'", '"', " ", "  ", "\n", "\\", "$", "$$", "$(echo x)", "`echo x`", "$(RAY_PORT)", "${PATH}", "*", ";", "é"]
awkward = st.lists(st.sampled_from([*PIECES, "a", "(", ")", "[a]", "#"]), max_size=6).map(lambda s: "x" + "".join(s))


@dataclass
class Run:
    status: int
    output: str
    open_files: str | None = None
    probe: str | None = None
    imports: str | None = None
    arguments: list | None = None

    @property
    def flags(self):
        assert self.arguments[0] == "start"
        assert all(each.startswith("--") for each in self.arguments[1:])
        return {
            flag: value if sign else True for flag, sign, value in (a[2:].partition("=") for a in self.arguments[1:])
        }


def expand(text, variables):
    """The kubelet's rule: `$$` is `$`, and `$(NAME)` is replaced if NAME is defined and kept whole if not."""
    return re.sub(r"\$\$|\$\(([^)]*)\)", lambda m: "$" if m[0] == "$$" else variables.get(m[1], m[0]), text)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pod")
    (folder / "ray").write_text(RAY)
    (folder / "ray").chmod(0o755)
    (folder / "python3").symlink_to(sys.executable)
    record = folder / "record"

    def run(data, group="cpu", limit=None, from_image=()):
        container, variables = ray_container(data, group), dict(from_image)
        for each in container["env"]:
            variables[each["name"]] = expand(each.get("value", "from-elsewhere"), variables)
        command = [expand(each, variables) for each in container["command"] + container.get("args", [])]
        if limit:
            command = ["sh", "-c", f'ulimit -n {limit} && ulimit -Sn 64 && exec "$@"', "sh", *command]
        record.unlink(missing_ok=True)
        # Without KUBERNETES_SERVICE_HOST a worker's wait for its head opens no socket.
        env = {"PATH": f"{folder}:/usr/bin:/bin", "RECORD": str(record), **variables}
        done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True, timeout=30)
        if not record.exists():
            return Run(done.returncode, done.stdout)
        open_files, probe, imports, *arguments = record.read_bytes().decode().split("\0")[:-1]
        return Run(done.returncode, done.stdout, open_files, probe, imports, arguments)

    return run


@pytest.fixture(params=["sh", "bash"])
def shell(request):
    return [request.param, "-c"]


def test_the_head_starts_with_flags_from_its_size(run, shell):
    assert run(cluster(head={"cpu": "1500m", "memory": "8Gi", "gpu": 2, "shell": shell}), "head").flags == {
        "head": True,
        "block": True,
        "dashboard-host": "",
        "dashboard-agent-listen-port": "52365",
        "metrics-export-port": "8080",
        "num-cpus": "2",
        "num-gpus": "2",
        "memory": "8589934592",
    }


def test_a_worker_dials_the_port_that_the_head_listens_on(run):
    data = cluster({"labels": {"b": 2, "a": "x"}}, head={"ray_start_params": {"port": "6400"}})
    assert run(data, "head").flags["port"] == "6400"
    assert run(data).flags == {
        "address": f"{HEAD}:6400",
        "block": True,
        "dashboard-agent-listen-port": "52365",
        "metrics-export-port": "8080",
        "labels": "a=x,b=2",
    }


@pytest.mark.parametrize("spelling", ['{"slot": 2}', """'{"slot": 2}'""", r'"{\"slot\": 2}"', '"{"slot": 2}"'])
def test_resources_reach_ray_as_one_argument_however_they_were_quoted(run, spelling):
    assert run(cluster({"ray_start_params": {"resources": spelling}})).flags["resources"] == '{"slot":2}'


def test_accelerators_are_counted_and_join_the_custom_resources(run):
    limits = {"google.com/tpu": 4, "nvidia.com/mig-1g.10gb": 2}
    flags = run(cluster({"resources": {"slot": 0.5}, "pod_template": template(resources={"limits": limits})})).flags
    assert (flags["resources"], flags["num-gpus"]) == ('{"TPU":4,"slot":0.5}', "2")


def with_gpus(resource, worker=(), **instance):
    group = {"cpu": 1, "min_replicas": 3, "gpu": 2, "gpu_resource": resource, **dict(worker)}
    return instance_of(parsed(cluster(group, head={"cpu": 1}, autoscaling=True)).spec, **instance)


@pytest.mark.parametrize("resource", ["nvidia.com/gpu", "nvidia.com/gpu.shared", "gpu.intel.com/i915"])
def test_ray_the_autoscaler_and_the_cost_count_a_gpu_whatever_its_resource_is_named(resource):
    instance = with_gpus(resource)
    assert start_flags(instance, instance.cluster.workers["cpu"])["num-gpus"] == "2"
    [group] = scaling(instance, instance.cluster.autoscaling)["groups"]
    assert group["spec"]["rayStartParams"]["num-gpus"] == "2"
    assert capacity(instance)["GPU"] == 6
    assert list(uncounted_gpus(instance)) == []


def test_a_tpu_that_gpu_counts_is_no_gpu():
    instance = with_gpus("google.com/tpu")
    assert "num-gpus" not in start_flags(instance, instance.cluster.workers["cpu"])
    assert (capacity(instance)["GPU"], capacity(instance)["TPU"]) == (0, 6)


def test_render_version_1_keeps_its_flags_and_warns_of_the_gpus_that_ray_lacks():
    instance = with_gpus("nvidia.com/gpu.shared", render_version=1)
    assert "num-gpus" not in start_flags(instance, instance.cluster.workers["cpu"])
    [warning] = map(str, uncounted_gpus(instance))
    assert warning.startswith("workers.cpu.gpu_resource: 'nvidia.com/gpu.shared' is not offered to Ray")
    by_hand = with_gpus("nvidia.com/gpu.shared", {"ray_start_params": {"num-gpus": 2}}, render_version=1)
    assert [*uncounted_gpus(by_hand), *uncounted_gpus(with_gpus("amd.com/gpu", render_version=1))] == []


def test_a_cpu_request_counts_without_a_limit_and_a_memory_request_does_not(run):
    flags = run(cluster({"cpu_request": "500m", "memory_request": "1Gi"})).flags
    assert (flags["num-cpus"], flags.get("memory")) == ("1", None)


@pytest.mark.parametrize(("limit", "size"), [("24G", "24000000000"), ("24Gi", "25769803776")])
def test_memory_comes_from_the_limit(run, limit, size):
    worker = {"memory": limit, "memory_request": "6Gi", "ray_start_params": {"object-store-memory": "11000000000"}}
    flags = run(cluster(worker)).flags
    assert (flags["memory"], flags["object-store-memory"]) == (size, "11000000000")


def test_an_object_store_above_the_memory_limit_is_refused():
    assert errors(cluster({"memory": "8G", "ray_start_params": {"object-store-memory": "11000000000"}})) == [
        "workers.cpu.ray_start_params.object-store-memory: 11000000000 bytes does not fit in the pod's memory, 8G; "
        "lower it or raise `memory`"
    ]


@pytest.mark.parametrize("count", [2.0, "2.0"])
def test_a_start_param_wins_and_loses_the_fraction_that_pulumi_gave_it(run, count):
    assert run(cluster({"cpu": 8, "ray_start_params": {"num-cpus": count}})).flags["num-cpus"] == "2"


def test_switches_stand_alone_and_other_booleans_keep_their_value(run):
    params = {"disable-usage-stats": True, "no-monitor": False, "include-dashboard": False, "from-the-future": "True"}
    flags = run(cluster(head={"ray_start_params": params}), "head").flags
    assert [flags.get(flag) for flag in params] == [True, None, "false", True]


@pytest.mark.parametrize("script", [None, "$KUBERAY_GEN_RAY_START_CMD", 'eval "$KUBERAY_GEN_RAY_START_CMD"'])
def test_a_value_that_names_a_variable_is_expanded(run, script):
    worker = {"env": {"POD_IP": "10.0.0.7"}, "ray_start_params": {"node-ip-address": "$POD_IP"}}
    assert run(cluster(worker | {"command": script and ["sh", "-c", script]})).flags["node-ip-address"] == "10.0.0.7"


@pytest.mark.parametrize(
    "use",
    [
        "$KUBERAY_GEN_RAY_START_CMD",
        "exec ${KUBERAY_GEN_RAY_START_CMD}",
        "eval $KUBERAY_GEN_RAY_START_CMD",
        'eval "$KUBERAY_GEN_RAY_START_CMD"',
        'bash -c "$KUBERAY_GEN_RAY_START_CMD"',
        "$(KUBERAY_GEN_RAY_START_CMD)",
    ],
)
def test_an_own_command_is_untouched_and_can_start_ray_through_the_variable(run, shell, use):
    resources, args = {"a": 1, "b  c*": 2}, [f"echo boot; {use}"]
    data = cluster({"resources": resources, "pod_template": template(command=shell, args=args)})
    assert (ray_container(data)["command"], ray_container(data)["args"]) == (shell, args)
    result = run(data)
    assert (result.output, json.loads(result.flags["resources"])) == ("boot\n", resources)


def test_a_value_that_the_bare_variable_would_split_is_refused_with_a_working_form():
    worker = {"command": ["sh", "-c", "$KUBERAY_GEN_RAY_START_CMD"], "ray_start_params": {"temp-dir": "/a b"}}
    assert errors(cluster(worker)) == [
        "workers.cpu.ray_start_params.temp-dir: '/a b' would be split or globbed by the shell; "
        'use `eval "$KUBERAY_GEN_RAY_START_CMD"`'
    ]


@pytest.mark.parametrize("container", [{"args": ["echo before ray start"]}, {"command": ["/opt/start.sh"]}])
def test_a_command_that_may_not_start_ray_is_warned_of(container):
    [warning] = warnings(cluster({"pod_template": template(**container)}))
    assert "must start Ray itself" in warning
    assert warning.endswith("to run something before Ray, use `setup`")


def test_a_variable_that_the_shell_may_drop_is_warned_of():
    found = warnings(cluster({"env": {"log-level": "1"}}, env={"log.level": "1", "LOG_LEVEL": "1"}))
    assert ["/bin/sh may drop it" in each for each in found] == [True, True]
    assert warnings(cluster({"env": {"log-level": "1"}, "shell": ["/bin/bash", "-c"]})) == []


def test_setup_runs_first_in_the_same_shell(run, shell):
    result = run(cluster({"shell": shell, "setup": "echo before ray start\nexport PROBE=$(echo 'a b') # done"}))
    assert (result.output, result.probe, result.flags["block"]) == ("before ray start\n", "a b", True)


@pytest.mark.parametrize("setup", ["false", "false\ntrue", "false && echo installed", "echo 'open", "no-such-tool"])
def test_a_failing_setup_fails_the_pod_before_ray_starts(run, shell, setup):
    result = run(cluster({"shell": shell, "setup": setup}))
    assert result.status != 0
    assert result.arguments is None


def test_a_low_hard_limit_on_open_files_is_used_in_full_and_stops_nothing(run, shell):
    result = run(cluster({"shell": shell, "env": {"RAY_START_ULIMIT_OPEN_FILES": 2**40}, "setup": "true"}), limit=200)
    assert (result.status, result.open_files) == (0, "200")


def test_the_wanted_limit_on_open_files_can_be_set(run):
    assert run(cluster({"env": {"RAY_START_ULIMIT_OPEN_FILES": 128}}), limit=200).open_files == "128"


def test_files_come_before_the_users_own_import_path(run):
    data = service({"env": {"PYTHONPATH": "/mine"}, "setup": "export PROBE=$PYTHONPATH"}, files={"a.py": ""})
    assert run(data).probe == "/opt/pulumi-raycluster/files:/opt/pulumi-raycluster/agent:/mine"


ADDED_TO = "/opt/pulumi-raycluster/agent:/mine raycluster_agent.middleware.proxy_middlewares my.own"


def test_a_setup_that_overwrites_the_import_path_or_the_callback_keeps_the_drain(run, shell):
    setup = f"export PYTHONPATH=/mine {CALLBACK}=my.own"
    assert run(service({"shell": shell, "setup": setup})).imports == ADDED_TO


def test_an_own_command_keeps_the_images_import_path_and_callback(run):
    data = service({"command": ["sh", "-c", "$KUBERAY_GEN_RAY_START_CMD"]})
    assert run(data, from_image={"PYTHONPATH": "/mine", CALLBACK: "my.own"}).imports == ADDED_TO


@pytest.mark.parametrize("script", [None, 'eval "$KUBERAY_GEN_RAY_START_CMD"'])
@settings(max_examples=20)
@given(name=awkward, param=awkward, value=awkward, shell_name=st.sampled_from(["sh", "bash"]))
@example(name="".join(PIECES), param="".join(PIECES), value="".join(PIECES), shell_name="sh")
def test_names_and_values_stay_text(run, script, name, param, value, shell_name):
    head = {"resources": {name: 1}, "ray_start_params": {"temp-dir": param}, "env": {"PROBE": value}}
    head |= {"command": [shell_name, "-c", script]} if script else {"shell": [shell_name, "-c"]}
    result = run(cluster(head=head), "head")
    assert (json.loads(result.flags["resources"]), result.flags["temp-dir"], result.probe) == ({name: 1}, param, value)


@settings(max_examples=20)
@given(name=awkward, shell_name=st.sampled_from(["sh", "bash"]))
def test_resource_names_stay_text_through_the_bare_variable(run, name, shell_name):
    head = {"resources": {name: 1}, "command": [shell_name, "-c", "$KUBERAY_GEN_RAY_START_CMD"]}
    assert json.loads(run(cluster(head=head), "head").flags["resources"]) == {name: 1}


PLACES = {
    "name": lambda text: {"name": text},
    "label": lambda text: {"head": {"labels": {text: "a"}}},
    "label value": lambda text: {"head": {"labels": {"a": text}}},
    "group": lambda text: {"workers": {text: {}}},
    "variable": lambda text: {"env": {text: "a"}},
    "flag": lambda text: {"head": {"ray_start_params": {text: "a"}}},
    "domain": lambda text: {"cluster_domain": text},
}


@pytest.mark.parametrize("place", PLACES)
@settings(max_examples=20)
@given(before=awkward, piece=st.sampled_from([each for each in PIECES if each.isascii()]), after=awkward)
def test_a_name_that_kubernetes_could_not_carry_as_text_is_refused(place, before, piece, after):
    assert errors(cluster(**PLACES[place](before + piece + after)))
