"""The models that a cluster's pods read, and the volume that holds them."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, Discriminator, Field, Tag

from .fields import DnsName, Env, Memory, Model, PodTemplate, Text, matching
from .marks import LIVE
from .placeholders import digest

MODELS_FOLDER = "/models"
#: A repository of the hub, and then any revision.
HUB_SOURCE = re.compile(r"hf://((?:\w[-\w.]*/)?\w[-\w.]*)(?:@([-\w./]+))?", re.ASCII)

ModelName = Annotated[
    str, matching(r"\w[-\w.]*", 128, "letters, digits, '-', '_' and '.', and not begin with '.' or '-'")
]


class ModelSource(Model):
    """Where a model comes from, and which of its files are needed."""

    source: str
    """`hf://org/name` with an optional `@revision`, an `s3://` or `gs://` prefix, or the HTTP(S) URL of one file."""
    include: list[str] = Field(default_factory=list)
    """Patterns of the files to fetch, such as `*.safetensors`, in which `*` also matches `/`. By default all are."""
    exclude: list[str] = Field(default_factory=list)
    """Patterns of the files to leave out."""
    pin_token: Text | None = None
    """Any text. Changing it moves the model's pin to what the source has then."""


def _one_spelling(given: str | ModelSource) -> str | ModelSource:
    return given.source if isinstance(given, ModelSource) and given == ModelSource(source=given.source) else given


SourceOrSettings = Annotated[
    Annotated[str, Tag("<text>")] | Annotated[ModelSource, Tag("<settings>")],
    Discriminator(lambda value: "<settings>" if isinstance(value, dict | ModelSource) else "<text>"),
    AfterValidator(_one_spelling),
]


class ModelCache(Model):
    """A volume that every node can mount, which `up` fills with the models before it starts or stops a pod."""

    claim: DnsName | None = None
    """An existing ReadWriteMany claim. Components can share one, and use only its folder `pulumi-raycluster`."""
    size: Annotated[Memory | None, LIVE] = None
    """In place of `claim`, the size of a claim that `up` makes and `destroy` deletes. It must hold two versions."""
    storage_class: DnsName | None = None
    """With `size`, a StorageClass that offers ReadWriteMany. By default it is the cluster's default class."""
    env: Annotated[Env, LIVE] = Field(default_factory=dict)
    """Variables that only the download gets, such as `HF_TOKEN`. It gets those of the head too."""
    pod_template: Annotated[PodTemplate, LIVE] = Field(default_factory=dict)
    """A partial PodTemplateSpec for the download's pod, whose container is named `fetcher`."""


@dataclass(frozen=True)
class CachedModel:
    """One that the program lists, or that `ray.serve.llm` names."""

    name: str
    settings: ModelSource
    #: Whether weights in other formats are left out where there are safetensors, as vLLM would leave them.
    one_format: bool = False

    @property
    def path(self) -> str:
        return f"{MODELS_FOLDER}/{self.name}"

    @property
    def key(self) -> str:
        """A model is pinned once for each key, so only an edit moves a pin."""
        return digest([self.settings.model_dump(exclude_defaults=True), self.one_format], 12)


def listed_models(models: dict[str, str | ModelSource]) -> list[CachedModel]:
    return [
        CachedModel(name, ModelSource(source=given) if isinstance(given, str) else given)
        for name, given in sorted(models.items())
    ]
