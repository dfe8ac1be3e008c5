"""What runs on the user's machine must work on Windows, which lacks these modules and calls."""

import subprocess
import sys

PROGRAM = """
import importlib, os, pathlib, pkgutil, signal, sys
import pulumi, pulumi.dynamic

sys.modules.update(dict.fromkeys(("fcntl", "grp", "pty", "pwd", "resource", "termios", "tty")))
for module, names in (
    (os, "chown fchmod fork geteuid getgid getuid killpg mkfifo setsid uname O_NOFOLLOW"),
    (signal, "SIGALRM SIGHUP SIGKILL SIGPIPE alarm"),
):
    for name in names.split():
        delattr(module, name)

import pulumi_raycluster

for each in pkgutil.walk_packages(pulumi_raycluster.__path__, "pulumi_raycluster."):
    if ".agent." not in each.name and each.name.split(".")[1] != "fetcher" and not each.name.endswith("__main__"):
        importlib.import_module(each.name)


class Mocks(pulumi.runtime.Mocks):
    def new_resource(self, args):
        print(args.typ)
        return args.name, args.inputs

    def call(self, args):
        return {}


pulumi.runtime.set_mocks(Mocks(), preview=True)
pulumi.runtime.set_all_config({"kubernetes:kubeconfig": "~/no-such-kubeconfig"})


@pulumi.runtime.test
def preview():
    serve = {"applications": [{"name": "chat", "import_path": "chat:app"}]}
    cluster = {"image": "rayproject/ray:2.61.0"}
    return pulumi_raycluster.RayService("api", cluster=cluster, serve=serve, files=pathlib.Path("app")).url


preview()
"""


def test_the_package_imports_and_previews_a_service_with_a_folder(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/chat.py").write_text("app = None")
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "kubernetes:apps/v1:StatefulSet" in done.stdout.split()
