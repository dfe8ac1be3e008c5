"""A plain cluster that a live test deploys and edits."""

from tests.live.service import edited
from tests.live.stack import declaration

_EXPORTS = """
for key in "gcs_address client_address dashboard_url head_service_name worker_counts queued".split():
    pulumi.export(key, getattr(batch, key))
"""


class Cluster:
    def __init__(self, stack, arguments, preamble=""):
        self.stack, self.namespace, self._preamble = stack, stack.namespace, preamble
        #: The last arguments that were deployed successfully.
        self.arguments = arguments

    def propose(self, changes=None):
        declared = declaration("RayCluster", "batch", edited(self.arguments, changes or {}))
        return self.stack.write(self._preamble + declared + _EXPORTS)

    def deploy(self, changes=None, *flags, preview=False):
        """Returns the output, with that of the preview if there is one."""
        skip = [] if preview else ["--skip-preview"]
        output = self.propose(changes).run("up", "--yes", *skip, *flags).succeeds().output
        self.arguments = edited(self.arguments, changes or {})
        return output

    def deployed(self):
        self.deploy()
        return self

    def workers(self, group=None):
        return self.namespace.pods(f"ray.io/group={group}" if group else "ray.io/node-type=worker")

    def ray(self, source):
        """Runs a driver on the head, and returns its last line."""
        start = "import ray\nray.init(namespace='test', logging_level='ERROR', log_to_driver=False)\n"
        return self.namespace.python("batch-head-0", start + source).rpartition("\n")[2]
