"""A client that lists each kind of object once, and answers from that. So a fleet takes no more requests than one."""

import copy
import re
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar, cast

from ..errors import Forbidden, RolloutError
from ..render.labels import API_VERSIONS, OWNER_LABEL
from ..spec.owned import GROUP_LABEL
from ..spec.tree import Json, dig
from .client import Api
from .rights import missing_rights

T = TypeVar("T")
_SELECTORS = {"Pod": GROUP_LABEL, "EndpointSlice": OWNER_LABEL, **dict.fromkeys(API_VERSIONS, OWNER_LABEL)}
#: These ConfigMaps are large and immutable, so their metadata will do.
_CODE = re.compile(r"-(agent(-v\d+)?|watchdog-\w{8})$")
#: Proxies refuse much longer URLs.
_MOST_EXCLUDED = 150


class ListedApi(Api):
    """It can only read. The namespace of `api` may be empty, for all."""

    def __init__(self, api: Api) -> None:
        self._api, self.namespace, self.clock = api, api.namespace, api.clock
        self._answers: dict[Hashable, Future[Any]] = {}
        self._lock = threading.Lock()

    def prefetch(self, kinds: Iterable[str]) -> None:
        """It leaves out what may not be read, as a refused request is tried again for two seconds."""

        def fetch(kind: str) -> None:
            with suppress(RolloutError):  # Whoever needs the list gets the error.
                if not missing_rights(self, {kind: ("list",)}):
                    self._objects(kind)

        with ThreadPoolExecutor(8) as threads:
            list(threads.map(fetch, kinds))

    def within(self, namespace: str) -> Api:
        view = copy.copy(self)
        view.namespace = namespace
        return view

    def get(self, kind: str, name: str) -> Json | None:
        with suppress(Forbidden):  # A Role may let one get what it does not let one list.
            return self._objects(kind).get(self.namespace, {}).get(name)
        return self._api.within(self.namespace).get(kind, name)

    def find(
        self, kind: str, labels: Mapping[str, str], *, fields: str = "", metadata_only: bool = False
    ) -> list[Json]:
        listed = self._objects(kind)
        scope = [listed.get(self.namespace, {})] if self.namespace else listed.values()
        wanted, (field, _, value) = labels.items(), fields.partition("=")
        found = [each for named in scope for each in named.values() if wanted <= each["metadata"]["labels"].items()]
        return [each for each in found if dig(each, *field.split(".")) == value] if fields else found

    def granted_rules(self) -> list[Json]:
        return self._once("rules", self._api.granted_rules) if self._api.namespace else []

    def may(self, verb: str, group: str, resource: str) -> bool:
        return self._once((verb, group, resource), lambda: self._api.may(verb, group, resource))

    def _objects(self, kind: str) -> dict[str, dict[str, Json]]:
        """By namespace and name."""

        def index() -> dict[str, dict[str, Json]]:
            found: dict[str, dict[str, Json]] = {}
            for each in self._fetch(kind):
                each["metadata"].setdefault("labels", {})
                found.setdefault(each["metadata"].get("namespace", ""), {})[each["metadata"]["name"]] = each
            return found

        return self._once(kind, index)

    def _fetch(self, kind: str) -> list[Json]:
        selector, fields = _SELECTORS.get(kind, ""), "type=Warning" if kind == "Event" else ""
        if kind != "ConfigMap":
            return self._api._list(kind, selector, fields, metadata_only=kind == "Secret")
        listed = self._api._list(kind, selector, "", metadata_only=True)
        code = sorted({name for each in listed if _CODE.search(name := each["metadata"]["name"])})[:_MOST_EXCLUDED]
        others = self._api._list(
            kind, selector, ",".join(f"metadata.name!={name}" for name in code), metadata_only=False
        )
        return [*listed, *others]

    def _once(self, question: Hashable, ask: Callable[[], T]) -> T:
        with self._lock:
            answer = self._answers.setdefault(question, own := Future[T]())
        if answer is own:
            try:
                own.set_result(ask())
            except Exception as error:
                own.set_exception(error)
        return cast(T, answer.result())
