"""The contract with the internals of Pulumi's SDK: the real executable, asked as the engine asks it."""

import json
import subprocess
import sys
from pathlib import Path

import grpc
import pytest
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Struct
from pulumi.runtime import proto
from pulumi.runtime.proto.provider_pb2_grpc import ResourceProviderStub

from pulumi_raycluster.plugin.construct import in_python, schema_file
from pulumi_raycluster.spec.components import RayServiceSpec
from tests.specs import parsed, service

SECRET = {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270"}


@pytest.fixture(scope="module")
def plugin():
    command = [Path(sys.executable).with_name("pulumi-resource-raycluster"), "--logtostderr", "-v=9", "127.0.0.1:1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        with grpc.insecure_channel(f"127.0.0.1:{int(process.stdout.readline())}") as channel:
            yield ResourceProviderStub(channel)
        process.terminate()


def urn(kind):
    return f"urn:pulumi:dev::ml::raycluster:index:RayService$raycluster:index:{kind}::a::b"


def test_it_serves_the_schema_as_it_is(plugin):
    assert plugin.GetSchema(proto.GetSchemaRequest()).schema == schema_file().read_text()


def test_a_plan_is_decided_and_its_secrets_stay_secret(plugin, tmp_path):
    news = {
        "spec": json.dumps(parsed(service()).dump()),
        "key": "k",
        "prior_state_file": str(tmp_path / "prior"),
    }
    news |= {"kind": "RayService", "neighbours": "{}", "preview": False}
    news |= {"secrets": {**SECRET, "value": '{"values": {}}'}, "login": {**SECRET, "value": "{}"}}
    checked = plugin.Check(proto.CheckRequest(urn=urn("Plan"), news=ParseDict(news, Struct()))).inputs
    created = plugin.Create(proto.CreateRequest(urn=urn("Plan"), properties=checked)).properties
    outputs = MessageToDict(created)
    assert outputs["generation"] == 1
    assert sorted(key for key, value in outputs.items() if isinstance(value, dict)) == ["login", "secrets"]
    diff = plugin.Diff(proto.DiffRequest(urn=urn("Plan"), olds=created, news=checked))
    assert diff.changes == proto.DiffResponse.DIFF_NONE


def test_a_failure_is_its_message_alone(plugin):
    with pytest.raises(grpc.RpcError) as raised:
        plugin.Create(proto.CreateRequest(urn=urn("Gate"), properties=ParseDict({"problem": "No good."}, Struct())))
    assert raised.value.details() == "No good."


def test_fields_are_renamed_and_other_keys_are_not():
    group = {"minReplicas": 2.0, "podTemplate": {"spec": {"nodeSelector": {"myKey": "a"}}}, "env": {"myKey": "b"}}
    given = {"cluster": {"workers": {"myGroup": group}}, "serve": {"myKey": 1}, "notAField": 1}
    converted = in_python(given, [RayServiceSpec])
    renamed = {"min_replicas": 2, "pod_template": group["podTemplate"], "env": group["env"]}
    assert json.dumps(converted) == json.dumps({**given, "cluster": {"workers": {"myGroup": renamed}}})
