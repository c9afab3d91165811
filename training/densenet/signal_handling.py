"""Conventional outcomes for SIGINT and SIGTERM while Lightning runs.

Lightning turns Ctrl-C into exit status 1, and SIGTERM into exit status 0.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from lightning import Trainer
from lightning.pytorch.utilities.exceptions import SIGTERMException

SIGTERM_EXIT_STATUS = 128 + signal.SIGTERM


@contextmanager
def propagate_signals(trainer: Trainer) -> Iterator[None]:
    """Wrap a call of ``trainer``, and restore the caller's signal handlers afterwards.

    Raises:
        KeyboardInterrupt: The process received SIGINT.
        SystemExit: The process received SIGTERM. The exit status is 143.
    """
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    except SIGTERMException:
        raise SystemExit(SIGTERM_EXIT_STATUS) from None
    except SystemExit as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            raise error.__context__ from None
        raise
    finally:
        # After an early interrupt, Lightning leaves SIGINT ignored.
        for number, handler in handlers.items():
            if handler is not None and signal.getsignal(number) is not handler:
                signal.signal(number, handler)
    # Lightning discards a SIGTERM that arrives after its last check.
    if trainer.received_sigterm:
        raise SystemExit(SIGTERM_EXIT_STATUS)
