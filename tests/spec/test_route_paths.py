import pytest

from pulumi_raycluster.spec.placeholders import UNKNOWN
from tests.specs import application, errors, service, warnings

PATTERNS = {"gateway": "RegularExpression", "ingress": "ImplementationSpecific"}

both = pytest.mark.parametrize("field", PATTERNS)


def routed(field, path, prefix="/v1/chat", serve=None, **route):
    route |= {"name": "edge"} if field == "gateway" else {}
    serve = {"applications": [application(route_prefix=prefix)], **(serve or {})}
    return service(serve=serve, **{field: {"path": path, **route}})


@both
@pytest.mark.parametrize(("path", "route"), [("/chat", {}), ("/v1/chats", {}), ("/v1", {"path_type": "Exact"})])
def test_a_path_that_reaches_no_application_is_an_error(field, path, route):
    assert errors(routed(field, path, **route)) == [
        f"{field}.path: {path!r} is passed on as it is, and the applications are at '/v1/chat', so requests would get "
        "404; change it, or a `route_prefix`"
    ]


@both
@pytest.mark.parametrize("path", ["/", "/v1", "/v1/", "/v1/chat", "/v1/chat/stream", "/-/healthz", UNKNOWN])
def test_a_path_above_or_below_an_application_passes(field, path):
    assert warnings(routed(field, path)) == []


@both
@pytest.mark.parametrize("prefix", ["/", UNKNOWN])
def test_an_application_that_may_be_anywhere_takes_any_path(field, prefix):
    assert warnings(routed(field, "/chat", prefix)) == []


@both
@pytest.mark.parametrize(
    "key", ["nginx.ingress.kubernetes.io/rewrite-target", "traefik.ingress.kubernetes.io/router.middlewares"]
)
def test_a_path_that_the_controller_rewrites_passes(field, key):
    assert warnings(routed(field, "/chat", annotations={key: "/v1/chat"})) == []


@both
def test_a_pattern_gets_a_warning_only_if_its_start_rules_out_every_application(field):
    for path in ("/v[12]/.*", "/(chat|v1)/.*", "/a|/v1/chat", "/v1/chat/(.*)", "/*", "/x?v1/chat"):
        assert warnings(routed(field, path, path_type=PATTERNS[field])) == []
    (found,) = warnings(routed(field, "/chat/.*", path_type=PATTERNS[field]))
    assert "may get 404" in found


@both
def test_a_path_under_the_root_path_gets_a_warning(field):
    serve = {"http_options": {"root_path": "/api"}}
    assert "may get 404" in warnings(routed(field, "/api/v1/chat", serve=serve))[0]
    assert "would get 404" in errors(routed(field, "/chat", serve=serve))[0]
