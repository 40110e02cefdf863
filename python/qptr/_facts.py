"""The parts of a `Program` and its answers: plain values, which outlive it and can be pickled.

Ids are the module's own. Sizes and offsets are in bytes, and a size of None is any number of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from ._errors import printable


@dataclass(frozen=True, slots=True)
class Access:
    """One use of memory. An atomic may both read and write."""

    pointer: int
    size: int | None
    reads: bool
    writes: bool


@dataclass(frozen=True, slots=True, repr=False)
class Instruction:
    """`str` gives it as a line of assembly."""

    index: int
    """Counts the program's instructions, from 0."""
    opcode: str
    """Such as "OpLoad"."""
    result: int | None
    type: int | None
    words: tuple[int, ...]
    """The operands, which leave out the result and its type."""
    operands: tuple[int, ...]
    """Those of the words that are ids."""
    accesses: tuple[Access, ...]
    """Of a call: only its ByVal arguments, and those of an import."""
    function: int | None
    block: int | None
    file: str
    line: int
    """In `file`. 0 if unknown."""
    text: str

    def __hash__(self) -> int:
        return self.index

    def __str__(self) -> str:
        return printable(self.text)

    def __repr__(self) -> str:
        return f"<qptr.Instruction {self}>"


@dataclass(frozen=True, slots=True)
class Block:
    """Iterates over its instructions, which leave out the label."""

    id: int
    instructions: tuple[Instruction, ...] = field(repr=False, hash=False)
    predecessors: tuple[int, ...]
    successors: tuple[int, ...]

    def __iter__(self) -> Iterator[Instruction]:
        return iter(self.instructions)


@dataclass(frozen=True, slots=True)
class Function:
    """Iterates over its blocks. The first is the entry, and an import has none."""

    id: int
    name: str
    parameters: tuple[int, ...]
    blocks: tuple[Block, ...] = field(repr=False, hash=False)

    @property
    def instructions(self) -> tuple[Instruction, ...]:
        return tuple(instruction for block in self.blocks for instruction in block)

    def __iter__(self) -> Iterator[Block]:
        return iter(self.blocks)


@dataclass(frozen=True, slots=True)
class EntryPoint:
    name: str
    model: str
    """Such as "GLCompute" or "Kernel"."""
    function: int


@dataclass(frozen=True, slots=True)
class Variable:
    """What a pointer can point into. That includes the memory behind a kernel's argument."""

    id: int
    name: str
    storage_class: str
    function: int | None
    size: int | None
    is_argument: bool
    alignment: int

    def __str__(self) -> str:
        return printable(self.name)


@dataclass(frozen=True, slots=True)
class Offsets:
    """The numbers from `least` to `greatest` that leave `remainder` when divided by `stride`.

    A bound of None is no bound, and the stride of a single number is 0.
    """

    least: int | None
    greatest: int | None
    stride: int
    remainder: int

    def __contains__(self, offset: int) -> bool:
        return (
            (self.least is None or offset >= self.least)
            and (self.greatest is None or offset <= self.greatest)
            and (self.stride == 0 or offset % self.stride == self.remainder)
        )

    def __str__(self) -> str:
        if self.stride == 0:
            return str(self.least)
        bounds = ("" if bound is None else str(bound) for bound in (self.least, self.greatest))
        phase = f" from {self.remainder}" if self.least is None and self.remainder else ""
        return "..".join(bounds) + (f" by {self.stride}{phase}" if self.stride > 1 else "")


@dataclass(frozen=True, slots=True)
class Pointee:
    variable: Variable
    offsets: Offsets

    def __str__(self) -> str:
        return f"{self.variable}[{self.offsets}]"


@dataclass(frozen=True, slots=True)
class Pointees:
    """What a pointer may point into. Iterates over `targets`."""

    targets: tuple[Pointee, ...]
    may_be_null: bool
    """Or another number that leads to no memory."""
    may_be_address: bool
    """Into memory of the host's, which no variable need name."""
    may_be_anything: bool
    """The analysis has lost it, and `targets` has every variable."""

    @property
    def variables(self) -> frozenset[Variable]:
        return frozenset(target.variable for target in self.targets)

    def __iter__(self) -> Iterator[Pointee]:
        return iter(self.targets)

    def __str__(self) -> str:
        others = ["null"] * self.may_be_null + ["an address"] * self.may_be_address
        listed = ", ".join([*map(str, self.targets), *others])
        return "anything" if self.may_be_anything else listed or "nothing"


@dataclass(frozen=True, slots=True)
class Bytes:
    """`size` bytes at each of the offsets. With no variable, they are behind addresses."""

    variable: Variable | None
    offsets: Offsets
    size: int | None

    def __str__(self) -> str:
        size = "any" if self.size is None else self.size
        return f"{size} bytes at {self.variable or 'an address'}[{self.offsets}]"


@dataclass(frozen=True, slots=True)
class Footprint:
    reads: tuple[Bytes, ...]
    writes: tuple[Bytes, ...]


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    offset: int
    layout: "Layout"


@dataclass(frozen=True, slots=True)
class Layout:
    """Where the scalars of some memory lie."""

    kind: Literal["scalar", "pointer", "handle", "vector", "matrix", "array", "struct"]
    name: str
    """Such as "f32", or the name of a struct. May be empty."""
    size: int | None
    members: tuple[Member, ...] = field(repr=False, hash=False)
    element: "Layout | None" = field(repr=False, hash=False)
    """Of a vector, a matrix or an array, which has `count` of them `stride` apart."""
    stride: int
    count: int | None
