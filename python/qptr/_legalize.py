"""A valid or loose module in, a valid one out."""

import os
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from . import _core
from ._errors import Diagnostic, MalformedError, error_for
from ._options import LegalizeOptions, settings_for
from ._source import Source, read
from .reflection import Reflection


@dataclass(frozen=True, slots=True)
class Statistics:
    """The seconds of each stage, and the counts that `--stats` prints."""

    read: float
    lower: float
    analyze: float
    legalize: float
    lift: float
    write: float
    validate: float
    carriers: int
    tags: int
    views: int
    functions_added: int
    instructions_in: int
    instructions_out: int


@dataclass(frozen=True, slots=True, repr=False)
class Result:
    """A legalized module. It can be given wherever a module is taken."""

    binary: bytes
    diagnostics: tuple[Diagnostic, ...]
    """Warnings only."""
    target_env: str
    statistics: Statistics
    reflection: Reflection

    @property
    def words(self) -> "array[int]":
        return array("I", self.binary)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_bytes(self.binary)

    def __bytes__(self) -> bytes:
        return self.binary

    def __repr__(self) -> str:
        return f"<qptr.Result: {len(self.binary) // 4} words for {self.target_env}>"


def legalize(module: Source, **options: Unpack[LegalizeOptions]) -> Result:
    """Makes a valid module that does the same thing, or raises an `Error` that says why not.

    With `target_env="vulkan1.1"` or later, each kernel becomes a compute shader.
    """
    settings = settings_for("legalize", LegalizeOptions, options)
    content, path = read(module, settings)
    binary, diagnostics, target_env, statistics, reflection = _core.legalize(content, settings)
    if not binary:
        raise error_for(diagnostics, path)
    return Result(binary, diagnostics, target_env, statistics, Reflection._parse(reflection))


def reflect(module: Source) -> Reflection:
    """The reflection that a binary module holds."""
    content, path = read(module, _core.Settings({}))
    reflection = _core.reflect(content)
    if reflection is None:
        raise MalformedError([Diagnostic("malformed", "this is no binary module")], path)
    return Reflection._parse(reflection)
