"""The lab as the live tests use it: kubectl as its administrator, and a way into its network."""

import base64
import json
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
NEWEST_RAY, OLDEST_RAY = "2.61.0", "2.46.0"
NODE_ADDRESS = "10.77.0.1"
INSIDE = [str(ROOT / "lab/cluster"), "in"]
_KINDS = "pods,svc,configmaps,secrets,sa,deployments,statefulsets,roles,rolebindings,pdb,jobs,cronjobs,ing,netpol"
_OURS = "app.kubernetes.io/created-by=pulumi-raycluster"


def cluster(*arguments):
    return subprocess.run(
        [ROOT / "lab/cluster", *arguments], stdout=subprocess.PIPE, text=True, check=True
    ).stdout.strip()


def provide(*programs):
    """Downloads or compiles those that the lab does not have yet."""
    subprocess.run([ROOT / "lab/engine", *programs], check=True)


def kubectl(*arguments, stdin=None, check=True):
    done = subprocess.run(["kubectl", "--context=lab", *arguments], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0 or not check, done.stderr
    return done.stdout if check else done


def eventually(condition, seconds, what):
    """Waits for a state that Kubernetes or Ray reaches by itself, and returns the condition's value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not within {seconds} seconds: {what}"
        time.sleep(0.5)
    return value


@contextmanager
def second_cluster(namespace):
    """One with no node. Gives its kubeconfig, and a function that lists the package's objects in it."""
    there = ["--kubeconfig", cluster("second-api"), "--namespace", namespace]

    def objects():
        found = json.loads(kubectl(*there, "get", _KINDS, "-l", _OURS, "-o=json"))["items"]
        return {f"{each['kind']}/{each['metadata']['name']}" for each in found}

    try:
        kubectl(*there, "create", "namespace", namespace)
        config = json.loads(kubectl(*there, "config", "view", "--raw", "-o=json"))
        config["contexts"][0]["context"]["namespace"] = namespace
        yield config, objects
    finally:
        cluster("stop-second-api")


class Namespace:
    def __init__(self, name):
        self.name = name

    def kubectl(self, *arguments, **options):
        return kubectl("--namespace", self.name, *arguments, **options)

    def create(self):
        kubectl("create", "namespace", self.name)
        self.add_account("deployer")

    def add_account(self, role):
        """With one of the documented Roles, and named after it."""
        self.kubectl("apply", "-f", str(ROOT / f"docs/{role}-role.yaml"))
        self.kubectl("create", "serviceaccount", role)
        self.kubectl("create", "rolebinding", role, f"--role=raycluster-{role}", f"--serviceaccount={self.name}:{role}")

    def delete(self):
        # A pod that its controller has begun to stop would use up its whole grace period.
        for kinds in ("cronjobs,jobs,statefulsets,deployments", "replicasets"):
            self.kubectl("delete", kinds, "--all", "--cascade=orphan")
        self.kubectl("delete", "pods", "--all", "--grace-period=1")
        kubectl("delete", "namespace", self.name, "--wait=false")

    def deployer_kubeconfig(self, *token_options, account="deployer"):
        """A login with the documented Role and nothing else."""
        config = json.loads(kubectl("config", "view", "--raw", "-o=json"))
        token = self.kubectl("create", "token", account, "--duration=6h", *token_options).strip()
        config["users"] = [{"name": "deployer", "user": {"token": token}}]
        config["contexts"][0]["context"] |= {"user": "deployer", "namespace": self.name}
        return config

    def wait_until_refused(self, config):
        """The API server remembers a token for ten seconds."""
        ask = ["get", "services", "--token", config["users"][0]["user"]["token"]]
        eventually(lambda: "Unauthorized" in self.kubectl(*ask, check=False).stderr, 30, "the token is refused")

    @contextmanager
    def watching(self, *arguments):
        """Gives a list, which holds the command's lines once the block has ended."""
        command, lines = ["kubectl", "--context=lab", "--namespace", self.name, *arguments], []
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield lines
            finally:
                process.terminate()
                lines += process.stdout.read().splitlines()

    def apply(self, manifest):
        self.kubectl("apply", "-f", "-", stdin=json.dumps(manifest))

    def get(self, kind, name):
        return json.loads(self.kubectl("get", kind, name, "-o=json"))

    def find(self, kinds, selector=""):
        return json.loads(self.kubectl("get", kinds, "-l", selector, "-o=json"))["items"]

    def pods(self, selector="ray.io/cluster"):
        """Each pod's identity, which changes if it is replaced or a container of it restarts."""
        return {
            pod["metadata"]["name"]: (
                pod["metadata"]["uid"],
                sum(each["restartCount"] for each in pod["status"].get("containerStatuses", [])),
            )
            for pod in self.find("pods", selector)
            # One that has ended holds nothing, and `up` does not wait for the kubelet to remove it.
            if "deletionTimestamp" not in pod["metadata"] or pod["status"]["phase"] not in ("Failed", "Succeeded")
        }

    def objects(self):
        return self.find(_KINDS, _OURS)

    def identities(self):
        """They change if an object is deleted and created again."""
        return {f"{each['kind']}/{each['metadata']['name']}": each["metadata"]["uid"] for each in self.objects()}

    def clusters(self):
        """The Ray clusters that have any object left."""
        return {each["metadata"]["labels"].get("ray.io/cluster") for each in self.objects()} - {None}

    def address(self, service):
        return self.get("service", service)["spec"]["clusterIP"]

    def token(self, component):
        return base64.b64decode(self.get("secret", f"{component}-auth")["data"]["auth_token"]).decode()

    def python(self, pod, source):
        return self.kubectl("exec", pod, "--", "python3", "-c", source).strip()
