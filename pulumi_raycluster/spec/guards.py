"""What a new version must show before it takes the traffic."""

from typing import Annotated, Any, ClassVar

from pydantic import Field

from .fields import Amount, Count, Model, Seconds, Text, matching
from .marks import MAY_BE_SECRET, USER_DATA, Inside

_HeaderName = Annotated[str, matching(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+", 256, "a header's name, such as 'Content-Type'")]
_HeaderValue = Annotated[Text, matching(r"[^\x00-\x08\x0a-\x1f\x7f]*", 8192, "one line of text")]

#: The old generation must answer some requests, to be compared with.
MOST_SHARE = 0.9


class Check(Model):
    """An HTTP request, made inside the cluster, and the answer that it must get."""

    path: Annotated[str, matching(r"/[!-~]*", 2048, "a path that begins with '/', with %-escapes for spaces")]
    """The path, with any query."""
    method: Annotated[str, matching(r"[A-Z]+", 16, "an upper-case method, such as 'POST'")] = "GET"
    """The HTTP method."""
    headers: dict[_HeaderName, Annotated[_HeaderValue, MAY_BE_SECRET]] = Field(default_factory=dict)
    """The request's headers. A value may be a Pulumi secret."""
    body: Annotated[Any, MAY_BE_SECRET, Inside(MAY_BE_SECRET, "*"), USER_DATA] = None
    """Text is sent as it is, and anything else as JSON. It may be, or hold, a Pulumi secret."""
    status: Annotated[Count, Field(ge=100, le=599)] = 200
    """The status that the reply must have."""
    body_contains: Text | None = None
    """Text that the first mebibyte of the reply must contain."""
    max_latency_seconds: Annotated[Seconds, Field(gt=0)] | None = None
    """How long the reply may take. If it is slower, the request is sent once more, because the first one may have had
    to wake the application."""


class Canary(Model):
    """A trial of a new version on a share of the real requests, before it gets all the traffic."""

    MOST_PERIODS: ClassVar[int] = 4

    seconds: Annotated[Seconds, Field(ge=1)] = 120
    """How long the trial lasts. It goes on for up to four times as long while there are too few requests to tell
    whether the new version is slow."""
    share: Annotated[Amount, Field(le=MOST_SHARE)] = 0.1
    """The fraction of requests that the new generation answers meanwhile, and while it is held. With 0 it gets none,
    and there is no trial."""
    promote: bool = True
    """False holds a new version on its `share` after the trial, while the old one keeps serving. `up` succeeds. Set it
    to True to promote the held version, or edit the program to replace or revert it."""
    max_error_rate: Annotated[Amount, Field(le=1)] = 0.01
    """How far the new version's error rate may exceed the old version's. 0.01 is one percentage point."""
    max_latency_ratio: Annotated[Amount, Field(ge=1)] = 2
    """How many times as long as the old version the new one may take, for a reply's first byte and for each event of a
    stream, at the median and at the 95th percentile."""
    min_requests: Count = 20
    """How many requests the new version must answer during the trial, or `up` fails. With 0, a service that gets no
    traffic passes."""
