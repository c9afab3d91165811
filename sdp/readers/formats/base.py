"""The registry entry of a file format, and the probe that its signature is tested on."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Self

from sdp.readers.options import ReadOptions
from sdp.readers.text import PROBE_BYTES, decode_start
from sdp.signals import SignalSet


@dataclass(frozen=True)
class Probe:
    r"""The start of a file.

    Args:
        path: The file.
        start: Its first ``PROBE_BYTES`` bytes.
        text: ``start`` decompressed and decoded, with ``\n`` line ends. Empty for a binary file.
    """

    path: Path
    start: bytes
    text: str

    @classmethod
    def from_path(cls, path: Path, encoding: str) -> Self:
        """Read the start of the file at ``path``."""
        with path.open("rb") as file:
            start = file.read(PROBE_BYTES)
        text = decode_start(start, encoding).replace("\r\n", "\n").replace("\r", "\n")
        return cls(path, start, text)


type Signature = Callable[[Probe], object]


@dataclass(frozen=True)
class Format:
    """A file format.

    Args:
        reader: ``module:function`` of a function ``(path, options) -> SignalSet``. The module is
            imported on first use.
        signature: Returns a true value for the probe of a file in this format.
        extensions: Regular expression for the lower-case extensions, without the dot, that only
            this format uses. A file that matches no signature goes to the reader of its
            extension, which reports what is wrong with it.
    """

    reader: str
    signature: Signature
    extensions: str | None = None

    def matches_extension(self, path: Path) -> bool:
        """Return whether ``path`` has one of ``extensions``."""
        return bool(self.extensions and re.fullmatch(self.extensions, path.suffix[1:].lower()))

    def read(self, path: Path, options: ReadOptions) -> SignalSet:
        """Import the reader and call it."""
        return resolve_name(self.reader)(path, options)


def match_bytes(pattern: bytes) -> Signature:
    """Return a signature that matches the regular expression ``pattern`` at the first byte."""
    expression = re.compile(pattern, re.DOTALL)
    return lambda probe: expression.match(probe.start)


def search_text(*patterns: str) -> Signature:
    """Return a signature that finds each of ``patterns`` in the text; ``^`` starts a line."""
    expressions = [re.compile(pattern, re.IGNORECASE | re.MULTILINE) for pattern in patterns]
    return lambda probe: all(expression.search(probe.text) for expression in expressions)
