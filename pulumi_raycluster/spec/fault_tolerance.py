"""GCS fault tolerance."""

import re
from typing import Annotated

from pydantic import Field, field_validator

from .fields import Model, Seconds, SecretKey, TextOrSecret, matching


class FaultTolerance(Model):
    """Keeps the head's state in Redis, so that workers carry on while the head restarts."""

    redis_address: TextOrSecret
    """`host:port`, or a `redis://` or `rediss://` (TLS) URI."""
    redis_username: TextOrSecret | None = None
    """The Redis user."""
    redis_password: TextOrSecret | None = None
    """The Redis password: a Pulumi secret, or a key of an existing Secret."""
    redis_ca: SecretKey | None = None
    """The certificate authority that signed Redis's certificate, if the system does not trust it."""
    storage_prefix: Annotated[str, matching(r"[-\w.]+", 128, "letters, digits, '-', '_' and '.'")] | None = None
    """The start of the storage namespace in Redis. Each incarnation of a cluster adds its own ending."""
    cleanup_timeout_seconds: Annotated[Seconds, Field(ge=1)] = 60
    """How long the removal of a deleted cluster's keys may take."""

    @field_validator("redis_address")
    @classmethod
    def _whole_port(cls, address: str | SecretKey) -> str | SecretKey:
        """A port that comes from another stack is a float, and is formatted as 6379.0."""
        return re.sub(r"(:\d+)\.0$", r"\1", address) if isinstance(address, str) else address
