"""One request answers the same question of many components, when a run has many at work in one namespace.

The request is sent only after all its questions were asked, so each answer is as fresh as one of its own.
"""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar, cast

T = TypeVar("T")

#: With fewer components than this, a request of its own is quicker for each.
_CROWD = 10
_ACTIVE_SECONDS = 3
#: The time between two requests for one question.
_PAUSE_SECONDS = 0.5


class SharedReads:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._active: dict[int, float] = {}
        self._waiting: dict[Hashable, Future[Any]] = {}
        self._answered_at: dict[Hashable, float] = {}

    def is_crowded(self, reader: object) -> bool:
        now = time.monotonic()
        with self._lock:
            self._active = {key: at for key, at in self._active.items() if now - at < _ACTIVE_SECONDS}
            self._active[id(reader)] = now
            return len(self._active) >= _CROWD

    def ask(self, question: Hashable, request: Callable[[], T]) -> T:
        """The first to ask makes the request, and all that ask until then get its answer or its error."""
        own = Future[T]()
        with self._lock:
            answer = self._waiting.setdefault(question, own)
        if answer is own:
            time.sleep(max(0, self._answered_at.get(question, 0) + _PAUSE_SECONDS - time.monotonic()))
            with self._lock:
                del self._waiting[question]
                self._answered_at[question] = time.monotonic()
            try:
                own.set_result(request())
            except Exception as error:
                own.set_exception(error)
        return cast(T, answer.result())
