import pytest

from pulumi_raycluster.agent.supervisor.applications import clean, in_fixed_order, ports, summarise, with_agent_path


@pytest.mark.parametrize("shown", ['pä"ss 1', 'pä\\"ss 1', 'p\\u00e4\\"ss 1', "p%C3%A4%22ss%201"])
def test_a_secret_is_blanked_however_a_reply_escapes_it(shown):
    assert clean(f"got {shown}!", ['Bearer pä"ss 1\n']) == "got [secret]!"


@pytest.mark.parametrize(
    ("minimum", "percent", "least"),
    [(None, None, 3), (2, None, 2), (6, None, 3), (4, 50, 2), (3, 50, 2), (2, 10, 1), (0, 50, 0), (2, 0, 0)],
)
def test_a_deployment_says_how_many_replicas_must_run_and_where_they_do(minimum, percent, least):
    scaling = None if minimum is None else {"min_replicas": minimum}
    replicas = [
        {"state": state, "node_ip": ip} for state, ip in [("RUNNING", "a"), ("RUNNING", "a"), ("STARTING", "b")]
    ]
    model = {"status": "HEALTHY", "target_num_replicas": 3, "replicas": replicas}
    model["deployment_config"] = {"autoscaling_config": scaling}
    details = {"applications": {"chat": {"status": "RUNNING", "deployments": {"Model": model}}}}
    summary = summarise(details | {"target_capacity": percent}, [])["chat"]["deployments"]["Model"]
    assert (summary["least"], summary["nodes"]) == (least, {"a": 2})


def test_what_an_external_scaler_asks_for_need_not_all_run():
    model = {"status": "UPSCALING", "target_num_replicas": 9, "replicas": [], "deployment_config": {"num_replicas": 2}}
    application = {"status": "RUNNING", "deployments": {"Model": model}, "external_scaler_enabled": True}
    assert summarise({"applications": {"chat": application}}, [])["chat"]["deployments"]["Model"]["least"] == 2


def test_the_order_of_deployments_does_not_reach_serve():
    def serve(*names):
        return {"applications": [{"deployments": [{"name": name} for name in names]}, {"deployments": None}]}

    assert in_fixed_order(serve("b", "a")) == serve("a", "b")


@pytest.mark.parametrize(("functions", "grpc"), [([], None), (["a.add"], 9000)])
def test_there_is_a_grpc_port_only_where_serve_listens_on_it(functions, grpc):
    details = {"http_options": {"port": 80}, "grpc_options": {"port": 9000, "grpc_servicer_functions": functions}}
    assert (ports(details), ports({})) == ({"http": 80, "grpc": grpc}, None)


def test_a_pythonpath_of_the_applications_own_still_leads_to_the_packages_code():
    def serve(path):
        environment = {"runtime_env": {"env_vars": {"PYTHONPATH": path, "A": "b"}}}
        deployment = {"ray_actor_options": environment, "user_config": {"env_vars": {"PYTHONPATH": "/app"}}}
        return {"applications": [{**environment, "args": {"llm_configs": [environment]}, "deployments": [deployment]}]}

    assert with_agent_path(serve("/app")) == serve("/app:/opt/pulumi-raycluster/agent")
