"""Runs a compute shader or a kernel on the interpreter."""

import json
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

from . import _core
from ._errors import Diagnostic, Error, LimitError, error_for
from ._inputs import AnyInputs, InputsError, encode
from ._options import RunOptions, settings_for
from ._source import Source, read


@dataclass(frozen=True, slots=True)
class TracedTarget:
    """Something that a pointer named `count` times. `id` is a variable's or a function's.

    Every offset that was seen is `min_offset` plus a multiple of `stride`, up to `max_offset`.
    """

    kind: Literal["variable", "address", "null", "unknown", "function"]
    id: int | None
    name: str
    min_offset: int
    max_offset: int
    stride: int
    count: int
    buffer: str | None
    """The inputs' name for it, if the pointer is an address."""
    aliases: tuple[int, ...]
    """Other variables or arguments that have the same memory."""


@dataclass(frozen=True, slots=True)
class TracedPointer:
    id: int
    name: str
    function: str
    file: str
    line: int
    targets: tuple[TracedTarget, ...]


@dataclass(frozen=True, slots=True)
class Trace:
    """What each pointer really named. Iterates over `pointers`, by ascending id."""

    entry_point: str
    is_complete: bool
    pointers: tuple[TracedPointer, ...] = field(repr=False)
    json: str = field(repr=False)
    """What `--trace-pointers` writes."""

    def __iter__(self) -> Iterator[TracedPointer]:
        return iter(self.pointers)


class RunError(Error):
    """A run began and did not finish. `trace` has what came before, if it was asked for."""

    trace: Trace | None = None


class UndefinedError(RunError):
    """The module did what is undefined, such as an access out of bounds."""


class UnsupportedError(RunError):
    """The module needs something that the interpreter or the inputs lack."""


class RunLimitError(RunError, LimitError):
    """The run was out of steps or memory."""


_ERRORS = {"undefined": UndefinedError, "unsupported": UnsupportedError, "limit": RunLimitError}


@dataclass(frozen=True, slots=True, repr=False)
class Run:
    """A run that finished."""

    buffers: "dict[str, array[Any]]"
    """By name. Each has the item type that it was given with, or unsigned words if from JSON."""
    outputs: dict[str, Any]
    """What `qptr run` prints, which can be the inputs of another run."""
    diagnostics: tuple[Diagnostic, ...]
    """A warning if an invocation trapped."""
    trace: Trace | None
    """With `trace_pointers=True`."""

    def argument(self, number: int) -> "array[Any]":
        """The buffer that was a kernel's argument, counting from 0."""
        arguments = self.outputs.get("launch", {}).get("arguments", [])
        if not 0 <= number < len(arguments) or "buffer" not in arguments[number]:
            raise LookupError(f"argument {number} is no buffer")
        return self.buffers[arguments[number]["buffer"]]

    def binding(self, binding: int, set: int = 0) -> "array[Any]":
        """The buffer that was bound there."""
        for buffer in self.outputs["buffers"]:
            if (buffer.get("set"), buffer.get("binding")) == (set, binding):
                return self.buffers[buffer["name"]]
        raise LookupError(f"no buffer has set {set} and binding {binding}")

    def __repr__(self) -> str:
        return f"<qptr.Run with buffers {list(self.buffers)}>"


def run(module: Source, inputs: AnyInputs, **options: Unpack[RunOptions]) -> Run:
    """Runs a module, valid or loose. Raises a `RunError` at the first undefined access."""
    settings = settings_for("run", RunOptions, options)
    content, path = read(module, settings)
    job, job_path, shapes = encode(inputs, settings)
    status, diagnostics, blames_inputs, text, contents, trace = _core.run(content, job, settings)
    traced = trace if options.get("trace_pointers") else None
    if status == "refused":
        raise InputsError(diagnostics, job_path) if blames_inputs else error_for(diagnostics, path)
    if status != "finished":
        error = _ERRORS[status](diagnostics, path)
        error.trace = traced
        raise error
    outputs = json.loads(text)
    buffers = {}
    for buffer, data in zip(outputs["buffers"], contents, strict=True):
        code, size = shapes.get(buffer["name"], ("I", len(data)))
        buffers[buffer["name"]] = array(code, data[:size])
    return Run(buffers, outputs, diagnostics, traced)
