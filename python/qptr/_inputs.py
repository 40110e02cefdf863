"""What a run is given. It reaches the interpreter as the JSON of docs/interpreter.md."""

import json
import os
import struct
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral, Real

from . import _core
from ._errors import Diagnostic, Error, LimitError
from ._options import Triple
from ._source import Buffer, read


class InputsError(Error, ValueError):
    """The inputs of a run are wrong, or do not suit the module."""


@dataclass(frozen=True, slots=True)
class Local:
    """The argument for a local pointer, with its size in bytes."""

    size: int


@dataclass(frozen=True, slots=True)
class Value:
    """An argument by its bytes: a double, a vector or a struct."""

    data: Buffer


@dataclass(frozen=True, slots=True)
class Inputs:
    """A kernel's arguments, or a shader's buffers. A run copies the buffers, and changes none.

    An argument is a buffer, an integer of up to 64 bits, a 32-bit float, a `Local` or a `Value`.
    An object that is given twice is one buffer. A key of `bindings` is a binding in set 0, or a set
    and a binding.
    """

    arguments: Sequence[Buffer | int | float | Local | Value] | None = None
    _: KW_ONLY
    bindings: Mapping[int | tuple[int, int], Buffer] = field(default_factory=dict)
    uniforms: Mapping[int | tuple[int, int], Buffer] = field(default_factory=dict)
    push_constants: Buffer | None = None
    groups: Triple = (1, 1, 1)
    local_size: Triple | None = None
    global_offset: Triple = (0, 0, 0)
    dimensions: int = 3


AnyInputs = Inputs | Mapping[str, object] | str | os.PathLike[str]
"""`Inputs`, or the JSON of docs/interpreter.md as a mapping, a text or a path."""

Shapes = dict[str, tuple[str, int]]
"""For each buffer's name, the type code of its items and its size."""


def _words(data: Buffer) -> list[int]:
    content = memoryview(data).tobytes()
    return array("I", content + bytes(-len(content) % 4)).tolist()


class _Encoder:
    def __init__(self) -> None:
        self.buffers: list[dict[str, object]] = []
        self.shapes: Shapes = {}
        self._names: dict[int, str] = {}

    def add(self, name: str, data: Buffer, **place: object) -> str:
        view = memoryview(data)
        code = view.format.lstrip("@")
        self.shapes[name] = (code if code in list("bBhHiIlLqQfd") else "B", view.nbytes)
        self.buffers.append({"name": name, "words": _words(view), **place})
        return name

    def bind(self, kind: str, buffers: Mapping[int | tuple[int, int], Buffer]) -> None:
        for key, data in buffers.items():
            group, binding = key if isinstance(key, tuple) else (0, key)
            self.add(f"binding {group},{binding}", data, kind=kind, set=group, binding=binding)

    def argument(self, number: int, given: Buffer | int | float | Local | Value) -> object:
        if isinstance(given, Local):
            return {"local": given.size}
        if isinstance(given, Value):
            return {"words": _words(given.data)}
        # The interpreter ignores the bytes past a parameter's size.
        if isinstance(given, int | Integral):
            if not -(1 << 63) <= int(given) < 1 << 64:
                raise OverflowError(f"argument {number} does not fit 64 bits")
            return {"words": _words(struct.pack("Q", int(given) % (1 << 64)))}
        if isinstance(given, float | Real):
            return {"words": _words(struct.pack("f", given))}
        if id(given) not in self._names:
            try:
                self._names[id(given)] = self.add(f"argument {number}", given)
            except TypeError:
                advice = "give a number, or a buffer such as array.array('i', ...)"
                raise TypeError(
                    f"argument {number} is a {type(given).__name__}: {advice}"
                ) from None
        return {"buffer": self._names[id(given)]}

    def encode(self, inputs: Inputs) -> dict[str, object]:
        self.bind("storage", inputs.bindings)
        self.bind("uniform", inputs.uniforms)
        if inputs.push_constants is not None:
            self.add("push constants", inputs.push_constants, kind="push")
        job: dict[str, object] = {"groups": inputs.groups, "buffers": self.buffers}
        if inputs.arguments is not None:
            job["launch"] = {
                "arguments": [self.argument(*each) for each in enumerate(inputs.arguments)],
                "global_offset": inputs.global_offset,
                "dimensions": inputs.dimensions,
                **({"local_size": inputs.local_size} if inputs.local_size else {}),
            }
        return job


def encode(inputs: AnyInputs, settings: _core.Settings) -> tuple[bytes, str, Shapes]:
    """Gives the JSON, its path if it has one, and the shapes that are known."""
    if isinstance(inputs, Inputs | Mapping):
        encoder = _Encoder()
        job = encoder.encode(inputs) if isinstance(inputs, Inputs) else inputs
        return json.dumps({"version": 1, **job}).encode(), "", encoder.shapes
    if isinstance(inputs, str) and inputs.startswith("{"):
        return inputs.encode(), "", {}
    if not isinstance(inputs, str | os.PathLike):
        raise TypeError(f"expected qptr.Inputs, a mapping or a path, not {type(inputs).__name__}")
    content, path = read(inputs, settings)
    if len(content) > settings.max_input_bytes():
        message = f"the inputs are larger than the limit of {settings.max_input_bytes()} bytes"
        raise LimitError([Diagnostic("limit", message, "raise max_input_bytes")], path)
    return content, path, {}
