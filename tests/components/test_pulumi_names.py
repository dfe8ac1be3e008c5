"""The table of Pulumi's private names against the installed SDK, and what happens when one is missing."""

import re
from pathlib import Path
from types import SimpleNamespace

import grpc
import pulumi
import pytest
from google.protobuf.json_format import ParseDict
from pulumi.runtime import settings
from pulumi.runtime.proto import resource_pb2

from pulumi_raycluster import RayCluster
from pulumi_raycluster.components import sdk
from pulumi_raycluster.components.pulumi_names import NAMES, OPTIONAL, PLUGIN, PROGRAM, require
from pulumi_raycluster.components.stages import _reader
from pulumi_raycluster.errors import RolloutError
from pulumi_raycluster.plugin import server
from pulumi_raycluster.rollout.recorded import Record

URN = "urn:pulumi:dev::ml::kubernetes:core/v1:Service::api-serve-svc"


@pytest.mark.parametrize("place", [PROGRAM, PLUGIN, OPTIONAL])
def test_the_installed_sdk_has_every_name(place):
    require(place)


@pytest.mark.parametrize("module", [sdk, server])
def test_the_table_lists_every_name_that_is_used(module):
    used = re.findall(r"(?<![\w.])(?:_types|rpc|settings|proto|resource_pb2)\.(\w+)", Path(module.__file__).read_text())
    assert set(used) <= {name.path.rpartition(":")[2] for name in NAMES}


def test_a_missing_name_stops_a_component_and_says_what_needs_it(run, monkeypatch):
    monkeypatch.delattr("pulumi.dynamic.dynamic.PROVIDER_KEY")
    require.cache_clear()
    with pytest.raises(RolloutError, match=r"lacks pulumi.dynamic.dynamic.PROVIDER_KEY, which the package needs for"):
        run(lambda: RayCluster("batch", image="rayproject/ray:2.61.0"))


def test_a_name_that_only_saves_time_is_warned_of(monkeypatch):
    warnings = []
    monkeypatch.setattr(sdk, "settings", SimpleNamespace())
    monkeypatch.setattr(pulumi.log, "warn", warnings.append)
    sdk.await_registrations_in_turn()
    assert ["_get_rpc_manager" in warning for warning in warnings] == [True]


class EngineError(grpc.RpcError):
    def details(self):
        return self.args[0]


@pytest.fixture
def read_record(monkeypatch):
    def read_record(answer):
        def invoke(_request):
            if isinstance(answer, str):
                raise EngineError(f"invocation of pulumi:pulumi:getResource returned an error: {answer}")
            return ParseDict({"return": answer}, resource_pb2.ResourceInvokeResponse())

        monkeypatch.setattr(settings, "get_monitor", lambda: SimpleNamespace(Invoke=invoke))
        return _reader(URN)()

    return read_record


def test_a_record_is_what_the_provider_last_applied(read_record):
    state = {"__inputs": {"kind": "Service"}, "__fieldManager": "pulumi-kubernetes-1"}
    assert read_record({"state": state}) == Record({"kind": "Service"}, "pulumi-kubernetes-1")


@pytest.mark.parametrize("answer", [f"unknown resource {URN}", {"state": {}}])
def test_a_resource_that_the_engine_has_skipped_has_none(read_record, answer):
    assert read_record(answer) == Record(None, None)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"state": {"kind": "Service", "__fieldManager": "a"}}, "pulumi-kubernetes gives no `__inputs` for 'api-serve"),
        ({"state": {"__inputs": {}}}, "pulumi-kubernetes gives no `__fieldManager`"),
        ({"outputs": {}}, "Pulumi's engine gives no `state`"),
        ("unrecognized function name", "has recorded of 'api-serve-svc': .*unrecognized function name"),
    ],
)
def test_any_other_answer_is_an_error_and_does_not_turn_drift_repair_off(read_record, answer, cause):
    with pytest.raises(RolloutError, match=cause):
        read_record(answer)
