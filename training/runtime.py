"""Interpreter settings for the commands and their worker processes."""

import gc

_GC_THRESHOLD = 50_000


def raise_gc_threshold() -> None:
    """Collect garbage less often. Call it only in a process that this project starts.

    Importing torch creates a million long-lived objects, and traversing them repeatedly slows the
    import. ``gc.freeze`` would also save a second at exit, but triton then reports them as leaks.
    """
    gc.set_threshold(_GC_THRESHOLD)
