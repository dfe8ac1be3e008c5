import pytest

from tests.specs import errors, parsed, service


@pytest.mark.parametrize(
    ("fields", "start"),
    [
        ({"checks": [{}]}, "checks[0].path: is required"),
        ({"checks": [{"path": "/a b"}]}, "checks[0].path: '/a b' must be a path"),
        ({"checks": [{"path": "/", "body_contain": "a"}]}, "checks[0].body_contain: unknown key; did you mean"),
        (
            {"checks": [{"path": "/", "headers": {"A": "b\r\nC: d"}}]},
            "checks[0].headers.A: 'b\\r\\nC: d' must be one line",
        ),
        ({"checks": [{"path": "/", "headers": {"Content-Length": 1}}]}, "checks[0].headers.Content-Length: follows"),
        ({"canary": {"share": 10}}, "canary.share: 10 must be 0.9 or less"),
        ({"canary": {"share": -0.1}}, "canary.share: -0.1 must be 0 or more"),
        ({"canary": {"promote": False}, "strategy": "recreate"}, "canary: needs the old generation beside the new one"),
        ({"canary": {"promote": False}, "update_serve_in_place": True}, "canary.promote: False cannot hold"),
        ({"canary": True, "strategy": "recreate"}, "canary: needs the old generation beside the new one"),
    ],
)
def test_a_mistake_is_named(fields, start):
    [error] = errors(service(**fields))
    assert error.startswith(start)


@pytest.mark.parametrize(
    ("canary", "holds"), [(None, False), (True, False), ({"share": 0.9}, False), ({"share": 0, "promote": False}, True)]
)
def test_only_promote_false_holds_a_new_version(canary, holds):
    assert parsed(service(canary=canary)).spec.holds is holds
