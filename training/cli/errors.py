"""Conversion of expected exceptions to a message and an exit status."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sdp.exceptions import InputError
from training.reports.flags import format_flags


@contextmanager
def report_errors(flag_prefix: str = "") -> Iterator[None]:
    """Print an ``InputError`` or an ``OSError`` without a traceback, and exit with status 2.

    Args:
        flag_prefix: The ``prefix`` of ``format_flags``, which rewrites the message's parameters.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A character that the console cannot encode must not abort the run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except InputError as error:
        message = format_flags(str(error), flag_prefix)
    except BrokenPipeError:
        raise SystemExit(1) from None
    except OSError as error:
        message = f"{error}. Check the path, its permissions and the free space."
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    else:
        return
    print(f"error: {message}", file=sys.stderr)
    raise SystemExit(2)
