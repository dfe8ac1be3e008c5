import pytest

from pulumi_raycluster.spec.files import packed_placeholder
from pulumi_raycluster.spec.placeholders import UNKNOWN, secret_placeholder
from tests.specs import application, errors, job, service, warnings

FOLDER = {"main.py": packed_placeholder("0" * 20)}
IN_WORKING_DIR = "-r ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}/requirements.txt"


def in_job(environment, **cluster):
    return job(runtime_env=environment, cluster=cluster)


def in_application(environment, **cluster):
    return service(serve={"applications": [application(runtime_env=environment)]}, cluster=cluster)


def in_deployment(environment, inherited=None, **cluster):
    deployment = {"name": "Model", "ray_actor_options": {"runtime_env": environment}}
    own = application(deployments=[deployment], runtime_env=inherited or {})
    return service(serve={"applications": [own]}, cluster=cluster)


everywhere = pytest.mark.parametrize("place", [in_job, in_application, in_deployment])


@everywhere
@pytest.mark.parametrize(
    ("environment", "error"),
    [
        ({"pip": ["a"], "uv": ["b"]}, "uv: cannot stand beside `pip`"),
        ({"pip": [], "conda": "base"}, "conda: cannot stand beside `pip`"),
        ({"image_uri": "a/b:1", "pip": ["a"]}, "pip: cannot stand beside `image_uri`"),
        ({"image_uri": "a/b:1", "container": {"image": "a"}}, "container: cannot stand beside `image_uri`"),
        ({"container": {"image": "a"}, "working_dir": FOLDER}, "working_dir: cannot stand beside `container`"),
        ({"working_dir": "https://a.example/code/"}, "working_dir: 'https://a.example/code/' is no archive"),
        ({"working_dir": "s3://a/b.whl"}, "working_dir: 's3://a/b.whl' is no archive"),
        ({"working_dir": "s3://a/b.tar.bz2"}, "working_dir: 's3://a/b.tar.bz2' is no archive"),
        ({"working_dir": "https://u:pw@a.example/b?sig=c.zip"}, "working_dir: 'https://a.example/b' is no archive"),
        ({"working_dir": "git://a/b.zip"}, "working_dir: 'git://a/b.zip' has a scheme that Ray cannot"),
        ({"working_dir": "https://[a/b.zip"}, "working_dir: 'https://[a/b.zip' is not a URI"),
        ({"working_dir": "local://app"}, "working_dir: 'local://app' must name a folder"),
        ({"working_dir": "local:///a.zip"}, "working_dir: 'local:///a.zip' must name a folder"),
        ({"working_dir": ["s3://a/b.zip"]}, "working_dir: ['s3://a/b.zip'] is not a URI"),
        ({"py_modules": "s3://a/b.zip"}, "py_modules: 's3://a/b.zip' is not a list"),
        ({"py_modules": ["lib"]}, "py_modules[0]: 'lib' is a local path"),
        ({"py_modules": ["s3://a/b.py"]}, "py_modules[0]: 's3://a/b.py' is no archive"),
        ({"pip": "torch==2.3"}, "pip: 'torch==2.3' is taken for the name of a file"),
        ({"pip": ["a", {"b": 1}]}, "pip[1]: {'b': 1} is not text"),
        ({"pip": {"pip_check": True}}, "pip.packages: is required"),
        ({"pip": {"package": ["a"]}}, "pip.package: unknown key; did you mean 'packages'?"),
        ({"pip": {"packages": ["a"], "index_url": "b"}}, "pip.index_url: unknown key; Ray takes only"),
        ({"pip": {"packages": ["a"], "pip_check": "no"}}, "pip.pip_check: 'no' is not True or False"),
        ({"pip": {"packages": ["a"], "pip_version": 24.1}}, "pip.pip_version: 24.1 is not text"),
        ({"pip": [IN_WORKING_DIR]}, "refers to the working directory, and there is none"),
        ({"uv": {"packages": "a.txt"}}, "uv.packages: 'a.txt' is not a list"),
        ({"uv": {"packages": [], "uv_pip_install_options": "-U"}}, "uv.uv_pip_install_options: '-U' is not a list"),
        ({"conda": ["numpy"]}, "conda: ['numpy'] is neither"),
        ({"conda": {"dependencies": "numpy"}}, "conda.dependencies: 'numpy' is not a list"),
        ({"container": "a/b:1"}, "container: 'a/b:1' is not a dict"),
        ({"image_uri": {"image": "a"}}, "image_uri: {'image': 'a'} is not text"),
        ({"excludes": "*.csv"}, "excludes: '*.csv' is not a list"),
        ({"env_vars": ["A=b"]}, "env_vars: is not a dict"),
        ({"env_vars": {"A": True}}, "env_vars.A: True is not text"),
        ({"env_vars": {"A=b": ""}}, "env_vars: has a name that is empty or holds '='"),
        ({"config": {"setup_timeout_seconds": 0}}, "config.setup_timeout_seconds: 0 is not a whole number"),
        ({"config": {"setup_timeout_seconds": "60"}}, "config.setup_timeout_seconds: '60' is not a whole number"),
        ({"config": {"eager_install": None}}, "config.eager_install: None is not True or False"),
        ({"config": {"log_files": "a.log"}}, "config.log_files: 'a.log' is not a list"),
        ({"nsight": "all"}, "nsight: 'all' is not 'default'"),
        ({"preload_modules": ["scikit-learn"]}, "preload_modules[0]: 'scikit-learn' is not the name of a module"),
        ({"worker_process_setup_hook": ["a.b"]}, "worker_process_setup_hook: ['a.b'] is not text"),
    ],
)
def test_what_ray_refuses_is_an_error(place, environment, error):
    (found,) = errors(place(environment))
    assert error in found


@everywhere
@pytest.mark.parametrize(
    "environment",
    [
        {"working_dir": "https://a.example/b.zip?sig=c", "py_modules": ["gs://a/b.whl", "gcs://_ray_pkg_1.zip"]},
        {"working_dir": "local:///app", "pip": [IN_WORKING_DIR], "uv": None, "excludes": []},
        {"image_uri": "a/b:1", "env_vars": {"A": "b"}, "config": {"setup_timeout_seconds": -1, "log_files": None}},
        {"pip": {"packages": ["a"], "pip_check": False, "pip_install_options": ["-U"]}, "nsight": "default"},
        {"conda": {"dependencies": ["pip", {"pip": ["a"]}]}, "preload_modules": ["torch.nn"]},
        {"working_dir": secret_placeholder("a"), "pip": [UNKNOWN], "uv": UNKNOWN, "py_modules": [UNKNOWN]},
        {"pip": {"packages": UNKNOWN, "pip_check": UNKNOWN}, "config": {"setup_timeout_seconds": UNKNOWN}},
    ],
)
def test_what_ray_takes_passes(place, environment):
    assert warnings(place(environment)) == []


@everywhere
@pytest.mark.parametrize(
    ("environment", "last_without", "first_with"),
    [
        ({"working_dir": "azure://a/b.zip"}, "2.47", "2.48"),
        ({"pip": {"packages": ["a"], "pip_install_options": []}}, "2.48", "2.49"),
        ({"working_dir": "abfss://a@b/c.zip"}, "2.49", "2.50"),
        ({"working_dir": "http://a/b.zip"}, "2.55", "2.56"),
        ({"py_modules": ["s3://a/b.tar.gz"]}, "2.55", "2.56"),
        ({"working_dir": "s3://a/b.tar.xz"}, "2.59", "2.60"),
        ({"working_dir": "local:///app"}, "2.59", "2.60"),
    ],
)
def test_a_newer_form_is_refused_only_on_a_ray_that_is_known_to_lack_it(place, environment, last_without, first_with):
    (found,) = errors(place(environment, image=f"rayproject/ray:{last_without}.0"))
    assert f"needs Ray {first_with}, and the cluster has {last_without}" in found
    for image in (f"rayproject/ray:{first_with}.0", "own/ray:1"):
        assert "runtime_env" not in str(warnings(place(environment, image=image)))


@everywhere
def test_all_mistakes_come_at_once(place):
    environment = {"working_dir": "https://a.example/b/", "pip": ["a"], "uv": ["b"], "env_vars": {"A": 1}}
    assert len(errors(place(environment))) == 3


@pytest.mark.parametrize(
    ("inherited", "own", "error"),
    [
        ({"pip": ["a"]}, {"uv": ["b"]}, "uv: cannot stand beside the application's `pip`"),
        ({"working_dir": FOLDER}, {"image_uri": "a"}, "image_uri: cannot stand beside the application's `working_dir`"),
        ({"pip": ["a"], "uv": ["b"]}, {}, "applications[0].runtime_env.uv: cannot stand beside `pip`"),
        ({}, None, "ray_actor_options.runtime_env: is null"),
        ({"env_vars": None}, {}, "applications[0].runtime_env.env_vars: is null"),
        ({}, {"py_modules": None}, "ray_actor_options.runtime_env.py_modules: is null"),
    ],
)
def test_a_deployments_environment_is_judged_together_with_its_applications(inherited, own, error):
    (found,) = errors(in_deployment(own, inherited))
    assert error in found


def test_a_deployment_may_replace_its_applications_installer_and_use_its_working_dir():
    assert warnings(in_deployment({"pip": None, "uv": [IN_WORKING_DIR]}, {"pip": ["a"], "working_dir": FOLDER})) == []


def test_serve_may_find_a_requirements_file_in_the_image():
    (found,) = warnings(in_application({"pip": "requirements.txt"}))
    assert "looks for in the head's image" in found


@pytest.mark.parametrize("environment", [{"image_uri": "a/b:1"}, {"container": {"image": "a/b:1"}}])
def test_a_jobs_files_are_its_working_dir(environment):
    files = {"main.py": "print(1)"}
    (found,) = errors(job(runtime_env=environment, files=files))
    assert found.startswith("files: cannot be used")
    assert f"`runtime_env.{next(iter(environment))}`; put the code in the image" in found
    assert warnings(job(runtime_env={"pip": [IN_WORKING_DIR]}, files=files)) == []
