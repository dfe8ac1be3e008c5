"""The command line, run from outside the lab with the documented Role for on-call use."""

import json
import signal
from contextlib import contextmanager
from functools import cache

from tests.live.stack import Run


class OnCall:
    def __init__(self, stack):
        stack.namespace.add_account("on-call")
        kubeconfig = stack.folder / "on-call"
        kubeconfig.write_text(json.dumps(stack.namespace.deployer_kubeconfig(account="on-call")))
        self._folder, self._env = stack.folder, {**stack.env, "KUBECONFIG": str(kubeconfig)}

    def start(self, *arguments):
        print("$ pulumi-raycluster", *arguments)
        return Run(["pulumi-raycluster", *arguments], self._folder, self._env)

    def run(self, *arguments):
        return self.start(*arguments).wait()

    def causes(self, name):
        done = self.run("status", name, "--json")
        found = json.loads(done.output)
        assert (done.code, found["unchecked"]) == (1 if found["causes"] else 0, [])
        return found["causes"]

    @contextmanager
    def running(self, *arguments):
        """For a command that runs until Ctrl-C."""
        run = self.start(*arguments)
        try:
            yield run
        finally:
            run.cancel().wait()
        assert run.code == 128 + signal.SIGINT


@cache
def on_call_for(stack):
    """A namespace gets the account once."""
    return OnCall(stack)
