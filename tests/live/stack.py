"""A Pulumi project of its own for a test, driven through the real command line."""

import json
import os
import re
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from pathlib import Path
from pprint import pformat

from tests.live.lab import eventually

_HEADER = """\
import pulumi
import pulumi_kubernetes as k8s
from pulumi_raycluster import RayCluster, RayJob, RayService
from upstream import Upstream
"""


class Code(str):
    """Python source to stand in a program as it is."""

    __repr__ = str.__str__


def declaration(kind, name, arguments):
    return f"{name} = {kind}({name!r}, **{pformat(arguments, width=10**6, sort_dicts=False)})\n"


def _signal(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def _freeze(pid):
    """Stops a process, so that it starts no other, and returns its children. Any process may end meanwhile."""
    _signal([pid], signal.SIGSTOP)
    listed = subprocess.run(["pgrep", "--parent", str(pid)], capture_output=True, text=True)
    return [int(child) for child in listed.stdout.split()]


class Run:
    """One command. Its output can be read while it runs."""

    def __init__(self, command, folder, env):
        self.output, self._began = "", time.monotonic()
        self._process = subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self):
        for line in self._process.stdout:
            self.output += line
            if (
                not re.match(r"@ | +[]\"{}]|\s*$|.*(creat|delet|updat|refresh)ing \(\d", line)
                or "raycluster:index" in line
            ):
                print(f"{time.monotonic() - self._began:6.1f} {line}", end="")

    @property
    def warnings(self):
        """All but the engine's own, in every run, that the lab's Kubernetes plugin is older than the SDK."""
        lines = [line for line in self.output.splitlines() if "warning: " in line]
        return [line for line in lines if "resource plugin kubernetes is expected to have version" not in line]

    @property
    def is_running(self):
        return self._process.poll() is None

    def until(self, pattern, seconds=240):
        eventually(lambda: re.search(pattern, self.output) or self._process.poll() is not None, seconds, pattern)
        assert re.search(pattern, self.output), f"the run ended without printing {pattern!r}"
        return self

    def wait(self):
        try:
            self.code = self._process.wait(600)
        finally:
            if self._process.poll() is None:
                self.kill()
        self.seconds = time.monotonic() - self._began
        self._reader.join()
        return self

    def succeeds(self):
        assert self.wait().code == 0
        return self

    def fails(self):
        assert self.wait().code != 0
        assert "Traceback" not in self.output
        assert "pulumi_raycluster/" not in self.output
        return self

    def cancel(self, number=signal.SIGINT):
        """As when a CI job is cancelled: the engine alone is interrupted."""
        self._process.send_signal(number)
        return self

    def kill(self):
        """As when a CI runner is lost: the engine and all that it started end at once."""
        self._end(self._freeze_all())

    @contextmanager
    def without_its_engine(self):
        """The engine is killed, and all that it started runs on for the length of the block."""
        engine, *others = self._freeze_all()
        _signal([engine], signal.SIGKILL)
        _signal(others, signal.SIGCONT)
        try:
            yield
        finally:
            self._end(others)

    @contextmanager
    def frozen(self):
        """As when a laptop sleeps."""
        family = self._freeze_all()
        try:
            yield
        finally:
            _signal(family, signal.SIGCONT)

    def _freeze_all(self):
        family = [self._process.pid]
        for pid in family:
            family += _freeze(pid)
        return family

    def _end(self, pids):
        _signal(pids, signal.SIGKILL)
        self._process.wait()
        self._reader.join()


class EngineRun(Run):
    """A command of Pulumi's own."""

    def __init__(self, command, folder, env, namespace):
        self._namespace, self._started = namespace, datetime.now(timezone.utc).strftime("%FT%TZ")
        super().__init__(command, folder, env)

    @property
    def warnings(self):
        """Leaves out Events from before the run, which the Kubernetes plugin may repeat in an object's progress."""
        return [line for line in super().warnings if not self._repeats_past_event(line)]

    def _repeats_past_event(self, line):
        if not re.match(r"[ +~-]+kubernetes:", line):
            return False
        events = self._namespace.find("events")
        same = [each for each in events if line.endswith(f"warning: {each.get('reason')}: {each.get('message')}")]
        return bool(same) and all((each["lastTimestamp"] or each["eventTime"]) <= self._started for each in same)


class Stack:
    def __init__(self, folder, namespace):
        self.folder, self.namespace = folder, namespace
        #: A command to run Pulumi under.
        self.prefix = []
        self.kubeconfig = folder / "kubeconfig"
        self.kubeconfig.write_text(json.dumps(namespace.deployer_kubeconfig()))
        (folder / "Pulumi.yaml").write_text("name: test\nruntime: python\n")
        (folder / "upstream.py").write_text(Path(__file__).with_name("upstream.py").read_text())
        self.env = {
            **os.environ,
            "KUBECONFIG": str(self.kubeconfig),
            "PULUMI_BACKEND_URL": folder.as_uri(),
            "PULUMI_STACK": "test",
            "PYTHONPATH": str(folder),
        }
        self.run("stack", "init", "test").succeeds()

    def write(self, source):
        (self.folder / "__main__.py").write_text(_HEADER + source)
        return self

    def run(self, *arguments):
        print("$ pulumi", *arguments)
        command = [*self.prefix, "pulumi", "--non-interactive", *arguments]
        return EngineRun(command, self.folder, self.env, self.namespace)

    def up(self, *flags):
        return self.run("up", "--yes", "--skip-preview", *flags)

    def preview(self, *flags):
        return self.run("preview", *flags)

    def destroy(self, *flags):
        return self.run("destroy", "--yes", "--skip-preview", *flags)

    def status(self, name, *flags):
        done = subprocess.run(
            ["pulumi-raycluster", "status", name, *flags], env=self.env, capture_output=True, text=True
        )
        print(done.stdout, done.stderr)
        return done

    def changes(self):
        """What a preview would do, as the operation and the name of each resource."""
        preview = subprocess.check_output(["pulumi", "preview", "--json"], cwd=self.folder, env=self.env)
        steps = [each for each in json.loads(preview)["steps"] if each["op"] != "same"]
        return sorted((each["op"], each["urn"].rpartition("::")[2]) for each in steps)

    def summary(self, *flags):
        command = ["pulumi", "preview", "--json", *flags]
        preview = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True)
        command = ["pulumi-raycluster", "summary"]
        done = subprocess.run(command, input=preview.stdout.decode(), capture_output=True, text=True)
        print(done.stdout, done.stderr)
        return done

    def state(self):
        return (self.folder / ".pulumi/stacks/test/test.json").read_text()

    def resources(self):
        return json.loads(self.state())["checkpoint"]["latest"].get("resources", [])

    def outputs(self):
        return next(each for each in self.resources() if each["type"] == "pulumi:pulumi:Stack")["outputs"]

    def urn(self, name):
        return next(each["urn"] for each in self.resources() if each["urn"].endswith(f"::{name}"))

    def unlock(self):
        """The local backend's lock outlives a killed run. This removes the lock and changes no state."""
        self.run("cancel", "--yes").succeeds()
