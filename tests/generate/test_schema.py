"""What the package schema tells other languages."""

from generate.schema import package_schema
from generate.surface import components
from pulumi_raycluster.components.cluster import CLUSTER_TYPE
from pulumi_raycluster.components.service import SERVICE_TYPE

SCHEMA = package_schema(components())
CLUSTER, SERVICE = SCHEMA["resources"][CLUSTER_TYPE], SCHEMA["resources"][SERVICE_TYPE]
TYPES = {token.removeprefix("raycluster:index:"): each for token, each in SCHEMA["types"].items()}


def test_the_resources_are_the_three_components() -> None:
    assert SCHEMA["name"] == "raycluster"
    assert list(SCHEMA["resources"]) == [f"raycluster:index:Ray{each}" for each in ("Cluster", "Service", "Job")]
    assert CLUSTER["isComponent"]
    assert SERVICE["isComponent"]


def test_required_inputs_leave_out_the_name() -> None:
    assert CLUSTER["requiredInputs"] == []
    assert SERVICE["requiredInputs"] == ["cluster", "serve"]
    assert TYPES["SecretKey"]["required"] == ["secret", "key"]


def test_every_input_is_camel_case_and_described() -> None:
    nested = [each.get("properties", {}) for each in TYPES.values()]
    for properties in [CLUSTER["inputProperties"], SERVICE["inputProperties"], *nested]:
        for name, each in properties.items():
            assert "_" not in name
            assert each.get("description"), f"{name} needs a docstring"


def test_what_decides_which_resources_exist_is_plain() -> None:
    inputs = CLUSTER["inputProperties"]
    assert inputs["workers"]["plain"]
    assert inputs["workers"]["additionalProperties"] == {"$ref": "#/types/raycluster:index:WorkerGroup", "plain": True}
    assert inputs["files"]["plain"]
    text, asset, archive = {"type": "string"}, {"$ref": "pulumi.json#/Asset"}, {"$ref": "pulumi.json#/Archive"}
    by_name = {"type": "object", "additionalProperties": {"oneOf": [text, asset, archive]}}
    assert inputs["files"]["oneOf"] == [by_name, text, archive]
    assert "plain" not in inputs["env"]


def test_defaults() -> None:
    group = TYPES["WorkerGroup"]["properties"]
    assert group["hosts"]["default"] == 1
    assert group["gpu"]["default"] == 0
    assert SERVICE["inputProperties"]["updateServeInPlace"]["default"] is False
    assert "default" not in group["shell"]
    assert group["shell"]["description"].endswith('The default is `["/bin/sh", "-c"]`.')


def test_a_literal_is_an_enum() -> None:
    strategy = SERVICE["inputProperties"]["strategy"]
    assert (strategy["$ref"], strategy["default"]) == ("#/types/raycluster:index:RayServiceStrategy", "blue_green")
    assert [each["value"] for each in TYPES["RayServiceStrategy"]["enum"]] == [
        "blue_green",
        "stepwise",
        "recreate",
        "none",
    ]


def test_a_field_takes_all_that_it_accepts() -> None:
    assert TYPES["Head"]["properties"]["cpu"]["oneOf"] == [{"type": "string"}, {"type": "number"}]
    assert SERVICE["inputProperties"]["serve"]["oneOf"] == [
        {"type": "object", "additionalProperties": {"$ref": "pulumi.json#/Any"}},
        {"type": "string"},
    ]


def test_outputs() -> None:
    assert CLUSTER["properties"]["workerCounts"]["additionalProperties"] == {"type": "integer"}
    assert SERVICE["properties"]["generation"] == {
        "type": "integer",
        "description": "The number of the generation that serves.",
    }
    assert "url" in SERVICE["required"]
    assert "url" not in CLUSTER["properties"]


def test_the_token_is_a_secret_output_and_each_component_has_examples():
    for each in (CLUSTER, SERVICE):
        assert [name for name, output in each["properties"].items() if output.get("secret")] == ["authToken"]
        assert "```yaml" in each["description"]
