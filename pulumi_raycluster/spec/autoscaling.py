"""Ray's own autoscaler, in a sidecar of the head."""

from typing import Literal

from pydantic import Field

from .fields import Cpu, Env, Memory, Model, Seconds


class Autoscaling(Model):
    """Adds workers for what Ray cannot place, and removes idle ones. `pod_template` reaches container `autoscaler`."""

    idle_timeout_seconds: Seconds = 60
    """How long a worker may be idle before it goes."""
    upscaling_mode: Literal["default", "conservative"] = "default"
    """`conservative` starts no more workers at once than the cluster already has."""
    cpu: Cpu = "500m"
    """The sidecar's CPU limit."""
    memory: Memory = "512Mi"
    """The sidecar's memory limit."""
    env: Env = Field(default_factory=dict)
    """Variables of the sidecar, such as `AUTOSCALER_UPDATE_INTERVAL_S`."""
