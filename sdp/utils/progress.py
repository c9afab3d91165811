"""Progress bars that appear only after a delay."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

_IS_DISABLED = ContextVar("is_progress_disabled", default=False)
_TERMINAL_FORMAT = "{desc}: {percentage:3.0f}% |{bar:20}| {elapsed} gone, {remaining} left{postfix}"
_LOG_FORMAT = "{desc}: {percentage:3.0f}% {elapsed} gone, {remaining} left{postfix}\n"


@contextmanager
def disable_progress() -> Iterator[None]:
    """Hide the bars in this block, since those of concurrent workers would interleave."""
    token = _IS_DISABLED.set(True)
    try:
        yield
    finally:
        _IS_DISABLED.reset(token)


def track_progress(
    description: str, items: Iterable[Any] | None = None, total: float | None = None
) -> tqdm[Any]:
    """Return a bar on standard error. Without a terminal it prints a line every 10 s or more."""
    is_terminal = sys.stderr.isatty()
    bar_format = None
    if items is not None or total is not None:
        bar_format = _TERMINAL_FORMAT if is_terminal else _LOG_FORMAT
    return tqdm(
        items,
        desc=description,
        total=total,
        disable=_IS_DISABLED.get(),
        leave=not is_terminal,
        delay=1 if is_terminal else 5,
        mininterval=0.2 if is_terminal else 10,
        maxinterval=60,
        position=None if is_terminal else 0,
        bar_format=bar_format,
    )
