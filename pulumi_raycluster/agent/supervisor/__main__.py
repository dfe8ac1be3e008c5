"""The agent: a sidecar of a service's head. No error ends it, since that would make the head unready."""

import atexit
import json
import logging
import os
import signal
import sys
import threading
import time

from ..kubernetes import Kubernetes
from ..protocol import SETTINGS_VARIABLE, Settings
from .dashboard import Dashboard
from .head_lease import HeadLease, lease_client
from .supervisor import Supervisor


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    # Process 1 ignores a signal that it has no handler for, and would sit out the grace period.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    settings, head_uid = Settings(**json.loads(os.environ[SETTINGS_VARIABLE])), os.environ["POD_UID"]
    if settings.lease_seconds:
        lease = HeadLease(lease_client(settings), settings, head_uid)
        threading.Thread(target=lease.keep, daemon=True).start()
        atexit.register(lease.release)
    changed = threading.Event()
    supervisor = Supervisor(
        settings, head_uid, Kubernetes(settings.namespace), Dashboard(settings.dashboard_port), changed
    )
    if settings.metrics_port:
        supervisor.observer.listen(settings.metrics_port)
    last_error = ""
    while True:
        try:
            changed.wait(supervisor.step())
            last_error = ""
        except Exception as error:
            if repr(error) != last_error:
                logging.error("%s: %s", type(error).__name__, error)
            last_error = repr(error)
            time.sleep(1)


if __name__ == "__main__":
    main()
