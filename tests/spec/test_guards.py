import pytest

from tests.specs import errors, service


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
        ({"canary": {"share": 10}}, "canary.share: 10 must be 0.5 or less"),
        ({"canary": True, "strategy": "recreate"}, "canary: needs the old generation beside the new one"),
    ],
)
def test_a_mistake_is_named(fields, start):
    [error] = errors(service(**fields))
    assert error.startswith(start)
