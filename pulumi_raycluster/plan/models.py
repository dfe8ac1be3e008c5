"""What `up` fetches before it starts or stops a pod, in the preview's words."""

from ..render.instance import Instance
from ..spec.placeholders import UNKNOWN
from .capacity import join
from .summary import clause


def fetches(old: Instance | None, new: Instance) -> str:
    if not (cache := new.cluster.model_cache):
        return ""
    earlier = old and old.cluster.model_cache
    is_same = earlier and (earlier.claim, earlier.storage_class) == (cache.claim, cache.storage_class)
    cached = {model.key for model in old.models} if old and is_same else set()
    sources = [model.settings.source for model in new.models if model.key not in cached]
    listed = join(list(dict.fromkeys(source.replace(UNKNOWN, "a source that is not known yet") for source in sources)))
    own = "its claim" if is_same else f"a new claim of {cache.size or 'a size that is not known yet'}"
    where = f"the claim {cache.claim}".replace(UNKNOWN, "that is not known yet") if cache.claim else own
    return f"first fetches {listed} into {where}, with no GPU" if listed else ""


def pulls(old: Instance, new: Instance) -> str:
    """For an edit that stops old pods to make room."""
    before, after = ({str(it.cluster.image_of(group)) for group in it.groups.values()} for it in (old, new))
    images = [image.replace(UNKNOWN, "an image that is not known yet") for image in sorted(after - before)]
    return clause("pulls {} before any pod stops", join(images))
