"""Keeps Python's traceback out of a run that is interrupted."""

import sys
import threading
from functools import cache
from types import TracebackType


@cache
def end_quietly_on_interrupt() -> None:
    """After a failure, and on a cancel, the engine interrupts a program that has not ended yet."""
    if threading.current_thread() is not threading.main_thread():
        return  # An inline program of the Automation API, whose process is not ours.
    show = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if not isinstance(error, KeyboardInterrupt):
            show(kind, error, trace)

    sys.excepthook = hook
