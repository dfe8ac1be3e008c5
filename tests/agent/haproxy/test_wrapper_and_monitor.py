"""`tests/live/test_haproxy.py` runs these with the real HAProxy."""

from pulumi_raycluster.agent.haproxy.haproxy_monitor import count_requests
from pulumi_raycluster.agent.haproxy.haproxy_wrapper import real_program, with_rules

CONFIG = """\
global
frontend prometheus
    bind :1
frontend http_frontend
    http-request lua.route
    use_backend chat if is_chat
    default_backend none
backend chat
    # the frontend c
"""


def test_each_frontend_gets_the_rule_once():
    config = with_rules(CONFIG)
    assert (config.count("connection close"), with_rules(config)) == (2, config)


def test_a_reload_keeps_the_share_and_draws_before_serves_own_rules():
    config = with_rules(with_rules(CONFIG), 2500, "[fd00::1]:8000")
    order = ["share int(2500)", "http-request allow", "lua.route", "use_backend raycluster_forward", "use_backend chat"]
    assert sorted(order, key=config.index) == order
    assert (config.count("server new"), "server new [fd00::1]:8000 " in config) == (1, True)


def test_the_users_own_haproxy_comes_first(monkeypatch):
    assert real_program() == "haproxy"
    monkeypatch.setenv("RAYCLUSTER_USER_HAPROXY", "/opt/haproxy")
    assert real_program() == "/opt/haproxy"


def test_only_the_requests_to_applications_count():
    rows = [
        "# pxname,svname,scur,stot",
        "http,FRONTEND,9,90",
        "chat,one,2,20",
        "chat,BACKEND,3,20",
        "stats,BACKEND,1,1",
    ]
    assert count_requests("\n".join([*rows, "raycluster_forward,BACKEND,1,5", ""])) == (4, 1, 25)
