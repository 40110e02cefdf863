"""The forms in which a module is given."""

import os
from pathlib import Path
from typing import Protocol, SupportsBytes

from . import _core


class Buffer(Protocol):
    """Anything that `memoryview` takes: bytes, an `array.array`, a NumPy array."""

    def __buffer__(self, flags: int, /) -> memoryview: ...


Source = str | os.PathLike[str] | Buffer | SupportsBytes
"""A path, a string of several lines, or bytes. It holds a binary module, assembly or IR text."""


def read(source: Source, settings: _core.Settings) -> tuple[bytes, str]:
    """Gives the contents, and the path if there is one."""
    if isinstance(source, str) and "\n" in source:
        return source.encode(), ""
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            # One byte more is enough to be refused, and the file may have no end.
            return file.read(settings.max_input_bytes() + 1), os.fspath(source)
    if isinstance(source, SupportsBytes):
        return bytes(source), ""
    try:
        return memoryview(source).tobytes(), ""
    except TypeError:
        raise TypeError(f"expected a path, text or bytes, not {type(source).__name__}") from None
