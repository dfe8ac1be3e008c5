"""The real KubeRay operator, as a process inside the lab."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.live.lab import INSIDE, kubectl, provide


def crds():
    return str(Path(os.environ["PULUMI_HOME"]).parent / "kuberay-config/crd/bases")


@contextmanager
def kuberay_operator(log, *more_flags, **variables):
    """On the way out it goes in the order of the migration guide: the resources, the operator, the CRDs."""
    provide("kuberay")
    kubectl("apply", "--server-side", "-f", crds())
    kubectl("wait", "--for=condition=Established", "-f", crds())
    flags = ["--enable-leader-election=false", "--use-kubernetes-proxy", "--metrics-addr=0", *more_flags]
    # The clean-up Job of a cluster with Redis would never get a node, and would hold up its deletion.
    env = {**os.environ, "ENABLE_GCS_FT_REDIS_CLEANUP": "false", **variables}
    with (
        log.open("w") as output,
        subprocess.Popen([*INSIDE, "kuberay", *flags], env=env, stdout=output, stderr=output) as process,
    ):
        try:
            yield
        finally:
            kubectl("delete", "rayservices,rayclusters", "--all", "--all-namespaces", "--wait=false")
            process.terminate()
    kubectl("delete", "-f", crds())
