"""Scraping by Prometheus."""

from typing import Annotated

from pydantic import Field

from .fields import Count, Labels, Model


class PodMonitor(Model):
    """A PodMonitor of the Prometheus Operator, for every Ray pod of the component."""

    labels: Labels = Field(default_factory=dict)
    """The labels by which your Prometheus selects PodMonitors, such as `{"release": "prometheus"}`."""
    interval_seconds: Annotated[Count, Field(ge=1)] | None = None
    """How often to scrape. By default it is Prometheus's own interval."""
