"""What a host must know to run a converted kernel. The fields are those of docs/reflection.md."""

import json
from dataclasses import dataclass, field, is_dataclass
from types import UnionType
from typing import Self, get_args, get_origin


@dataclass(frozen=True, slots=True)
class Place:
    """Where the host puts something. A field that does not apply is None."""

    storage: str | None = None
    set: int | None = None
    binding: int | None = None
    offset: int | None = None
    size: int | None = None


@dataclass(frozen=True, slots=True)
class Argument:
    ordinal: int
    name: str
    kind: str
    place: Place | None = None
    length_id: int | None = None
    element_size: int | None = None
    channel_order: Place | None = None
    channel_data_type: Place | None = None
    sampler_mask: Place | None = None


@dataclass(frozen=True, slots=True)
class Kernel:
    name: str
    arguments: tuple[Argument, ...]
    required_size: tuple[int, int, int] | None = None


@dataclass(frozen=True, slots=True)
class Relocation:
    target: int
    offset: int
    size: int


@dataclass(frozen=True, slots=True)
class ProgramScope:
    place: Place
    data: bytes = field(repr=False)
    relocations: tuple[Relocation, ...]


@dataclass(frozen=True, slots=True)
class LiteralSampler:
    place: Place
    mask: int


@dataclass(frozen=True, slots=True)
class Format:
    id: int
    text: str
    argument_sizes: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Printf:
    place: Place
    buffer_size: int
    formats: tuple[Format, ...]


@dataclass(frozen=True, slots=True)
class Trap:
    code: int
    message: str
    file: str
    line: int


@dataclass(frozen=True, slots=True)
class Reflection:
    """A module's reflection. `json` is what `--reflection` writes."""

    kernels: tuple[Kernel, ...]
    literal_samplers: tuple[LiteralSampler, ...]
    traps: tuple[Trap, ...]
    unread: tuple[int, ...]
    json: str = field(repr=False)
    workgroup_size_ids: tuple[int, int, int] | None = None
    global_offset_ids: tuple[int, int, int] | None = None
    work_dimensions_id: int | None = None
    subgroup_max_size_id: int | None = None
    program_scope: ProgramScope | None = None
    printf: Printf | None = None
    trap_buffer: Place | None = None

    @classmethod
    def _parse(cls, text: str) -> Self:
        reflection = _build(cls, json.loads(text) | {"json": text})
        assert isinstance(reflection, cls)
        return reflection


def _build(kind: object, value: object) -> object:
    """Makes a value of the type `kind` from its JSON."""
    if isinstance(kind, UnionType):
        return _build(get_args(kind)[0], value)
    if get_origin(kind) is tuple and isinstance(value, list):
        return tuple(_build(get_args(kind)[0], item) for item in value)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        fields = kind.__annotations__.items()
        return kind(**{name: _build(part, value[name]) for name, part in fields if name in value})
    return bytes.fromhex(value) if kind is bytes and isinstance(value, str) else value
