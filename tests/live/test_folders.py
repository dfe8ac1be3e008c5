"""A folder of code, in services, clusters and jobs."""

import hashlib
import json
import os
import random

import pytest

from tests.live.job import Job
from tests.live.lab import eventually
from tests.live.plugin import YamlService
from tests.live.service import HEAD, IMAGE, Service, source_of
from tests.live.stack import Code, declaration
from tests.live.traffic import Load

pytestmark = pytest.mark.soak
SHIPPED = [".gitignore", "helpers/version.py", "main.py", "run.sh", "weights.bin", "with space é.txt"]
APPLICATION = {"name": "echo", "import_path": "main:app"}
PREAMBLE = "from pathlib import Path\n"


def write_folder(stack, size=1000):
    """Returns the digest of its binary file."""
    weights = random.Random(1).randbytes(size)
    files = {"main.py": source_of("folder_application.py"), "helpers/version.py": "VERSION = 'v1'", ".env": "KEY=1"}
    files |= {".gitignore": "*.log", "a.log": "", "run.sh": "#!/bin/sh\nprintf ran", "with space é.txt": ""}
    (stack.folder / "app/helpers").mkdir(parents=True)
    for name, text in files.items():
        (stack.folder / "app" / name).write_text(text)
    (stack.folder / "app/weights.bin").write_bytes(weights)
    return hashlib.sha256(weights).hexdigest()


def set_version(stack, version):
    (stack.folder / "app/helpers/version.py").write_text(f"VERSION = {version!r}")


def uploads(stack):
    return [each["metadata"] for each in stack.namespace.find("secrets", "pulumi-raycluster/code")]


def test_a_service_ships_eight_megabytes_and_rolls_when_a_file_changes(stack):
    weights = write_folder(stack, 8_300_000)
    files = {".": Code("Path('app')"), "key.txt": Code("pulumi.Output.secret('canary-123')")}
    service = Service(stack, {"files": files, "serve.applications.0": APPLICATION}, PREAMBLE)
    service.deploy()
    found = json.loads(service.get("/?report"))
    assert (found["names"], found["weights"], service.get("/?run")) == (sorted([*SHIPPED, "key.txt"]), weights, "ran")
    assert (
        stack.namespace.python("api-1-head-0", "print(open('/opt/pulumi-raycluster/files/key.txt').read())")
        == "canary-123"
    )
    assert len(stack.state()) < 2_000_000
    assert "canary-123" not in stack.state()

    os.utime(stack.folder / "app/main.py", (0, 0))
    (stack.folder / "app/.env").write_text("KEY=2")
    stack.preview("--expect-no-changes").succeeds()

    lost = uploads(stack)[3]["name"]
    stack.namespace.kubectl("delete", "secret", lost)
    assert f"Secret {lost!r} is missing" in service.status().stdout
    service.deploy()
    assert (len(uploads(stack)), service.status().returncode) == (9, 0)

    set_version(stack, "v2")
    assert "api: blue/green, because files.helpers/version.py changed" in stack.preview().succeeds().output
    with Load(service.address) as load:
        service.deploy()
    assert (load.failures, set(load.replies)) == ([], {"v1", "v2"})
    assert {each["labels"]["ray.io/cluster"] for each in uploads(stack)} == {"api-2"}
    stack.destroy().succeeds()
    assert stack.namespace.objects() == []


def test_a_yaml_service_takes_a_local_working_dir_and_an_archive(stack):
    weights = write_folder(stack)
    application = APPLICATION | {"runtime_env": {"working_dir": "app"}}
    files = {"fn::assetArchive": {"extra.py": {"fn::stringAsset": "X = 1"}, "lib": {"fn::fileArchive": "app/helpers"}}}
    service = YamlService(stack, {"files": files, "serve.applications.0": application})
    service.deploy()
    assert json.loads(service.get("/?report")) == {
        "version": "v1",
        "names": SHIPPED,
        "weights": weights,
        "is_cwd": True,
    }
    listing = "import glob; print(*sorted(glob.glob('/opt/pulumi-raycluster/files/**/*.py', recursive=True)))"
    assert [each.partition("files/")[2] for each in stack.namespace.python("api-1-head-0", listing).split()] == [
        "extra.py",
        "lib/version.py",
    ]
    stack.preview("--expect-no-changes").succeeds()
    (stack.folder / "app/run.sh").write_text("#!/bin/sh")
    assert "runtime_env.working_dir.run.sh changed" in stack.preview().succeeds().output


def test_a_cluster_and_the_jobs_on_it_get_their_folders(stack):
    def deploy():
        cluster = declaration("RayCluster", "batch", {"image": IMAGE, "head": HEAD, "files": "app/helpers"})
        job = {"on": Code("batch"), "entrypoint": "python main.py", "runtime_env": {"working_dir": "app"}}
        stack.write(cluster + declaration("RayJob", "train", job)).up().succeeds()
        [line] = [each for each in Job(stack).logs().splitlines() if '"weights"' in each]
        return json.loads(line[line.index("{") :])

    def on_the_head():
        return stack.namespace.python("batch-head-0", "print(open('/opt/pulumi-raycluster/files/version.py').read())")

    weights = write_folder(stack, 8_000_000)
    assert deploy() == {"version": "v1", "names": SHIPPED, "weights": weights, "is_cwd": True}
    before = {each["name"] for each in uploads(stack)}
    set_version(stack, "v2")
    assert (deploy()["version"], on_the_head()) == ("v2", "VERSION = 'v2'")
    assert not before & {each["name"] for each in uploads(stack)}
    stack.destroy().succeeds()
    eventually(lambda: not stack.namespace.objects(), 30, "nothing is left")
