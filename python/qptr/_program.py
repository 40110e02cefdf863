"""Questions about a module's pointers. docs/queries.md says what the answers mean."""

from collections.abc import Iterator
from functools import cached_property
from typing import Unpack

from . import _core
from ._errors import Diagnostic, error_for
from ._facts import (
    Block,
    EntryPoint,
    Footprint,
    Function,
    Instruction,
    Layout,
    Pointees,
    Variable,
)
from ._options import AnalyzeOptions, settings_for
from ._source import Source, read

Reference = int | str | Instruction | Block | Function | EntryPoint | Variable
"""An id, a name that one id has, or the thing itself."""


class Program:
    """A module and what is known of it, from `analyze`. Iterates over its functions.

    An answer holds on every run whose behavior is defined, and what is not known is "may".
    """

    def __init__(self, native: _core.Program) -> None:
        self._native = native

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Warnings only."""
        return self._native.diagnostics()

    @cached_property
    def globals(self) -> tuple[Instruction, ...]:
        """Types, constants and variables."""
        return self._native.globals()

    @cached_property
    def functions(self) -> tuple[Function, ...]:
        return self._native.functions()

    @cached_property
    def instructions(self) -> tuple[Instruction, ...]:
        """Those of every block."""
        return tuple(each for function in self.functions for each in function.instructions)

    @cached_property
    def entry_points(self) -> tuple[EntryPoint, ...]:
        return self._native.entry_points()

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return self._native.variables()

    @cached_property
    def pointers(self) -> tuple[int, ...]:
        """The id of every value that is a pointer."""
        return self._native.pointers()

    def find(self, name: str) -> tuple[int, ...]:
        """The ids that have a name or a number. "f:p" is the `p` in function `f`."""
        return self._native.find(name)

    def id(self, reference: Reference) -> int:
        """The id that is meant. Raises LookupError unless there is exactly one."""
        match reference:
            case int() if 0 <= reference < 1 << 32:
                return reference
            case int():
                raise LookupError(f"{reference} is no id")
            case str():
                return self._id_named(reference)
            case Instruction(result=int(result)):
                return result
            case Instruction():
                raise LookupError(f"{reference} has no result")
            case EntryPoint():
                return reference.function
            case Block() | Function() | Variable():
                return reference.id
        raise TypeError(f"expected an id or a name, not {type(reference).__name__}")

    def name(self, reference: Reference) -> str:
        """The id's name in the text or the debug information, or else its number."""
        return self._native.name(self.id(reference))

    def definition(self, reference: Reference) -> Instruction | None:
        return self._native.definition(self.id(reference))

    def function(self, reference: Reference) -> Function:
        """A function, which may be named by its entry point. Raises LookupError for other ids."""
        entries = (entry.function for entry in self.entry_points if entry.name == reference)
        found = self._functions.get(next(entries, None) or self.id(reference))
        if found is None:
            raise LookupError(f"{reference!r} is no function")
        return found

    def block(self, reference: Reference) -> Block:
        """Raises LookupError if the id is no block's."""
        if found := self._blocks.get(self.id(reference)):
            return found
        raise LookupError(f"{reference!r} is no block")

    def variable(self, reference: Reference) -> Variable:
        """Raises LookupError if the id is no variable's."""
        if found := self._variables.get(self.id(reference)):
            return found
        raise LookupError(f"{reference!r} is no variable")

    def is_pointer(self, reference: Reference) -> bool:
        return self._native.is_pointer(self.id(reference))

    def constant(self, reference: Reference) -> int | None:
        """The value of an integer constant, unsigned."""
        return self._native.constant(self.id(reference))

    def points_to(self, pointer: Reference) -> Pointees:
        """Of all the values that the pointer ever has. What is no pointer may be anything."""
        return self._native.points_to(self.id(pointer))

    def may_alias(
        self, a: Reference, b: Reference, sizes: tuple[int | None, int | None] | None = None
    ) -> bool:
        """Whether the bytes at any value of `a` may overlap those at any value of `b`.

        `sizes` are by default each pointer's `size_of`. A size of None is any size.
        """
        if sizes is None:
            return self._native.may_alias(self.id(a), self.id(b))
        a_size, b_size = sizes
        if any(size is not None and not 0 <= size < 1 << 64 for size in sizes):
            raise ValueError(f"{sizes} are no sizes in bytes")
        return self._native.may_overlap(self.id(a), a_size, self.id(b), b_size)

    def size_of(self, pointer: Reference) -> int | None:
        """Covers the pointer's declared pointee, and whatever is accessed through it."""
        return self._native.size_of(self.id(pointer))

    def storage_classes(self, pointer: Reference) -> tuple[str, ...]:
        """The classes of the memory that the pointer may point into, in alphabetical order."""
        return self._native.storage_classes(self.id(pointer))

    def alignment(self, pointer: Reference) -> int:
        """A power of two that divides each address that the pointer has. 1 if none is known."""
        return self._native.alignment(self.id(pointer))

    def declared_layout(self, reference: Reference) -> Layout | None:
        """Of a type, or of a variable as it is declared."""
        return self._native.declared_layout(self.id(reference))

    def recovered_layout(self, variable: Reference) -> Layout | None:
        """Of a variable, as its accesses alone show it. None if nothing accesses it."""
        return self._native.recovered_layout(self.id(variable))

    def footprint(self, function: Reference) -> Footprint:
        """What an entry point or a function may read and write, with all that it calls."""
        return self._native.footprint(self.function(function).id)

    def __iter__(self) -> Iterator[Function]:
        return iter(self.functions)

    def __repr__(self) -> str:
        return f"<qptr.Program with entry points {[entry.name for entry in self.entry_points]}>"

    def _id_named(self, name: str) -> int:
        found = self.find(name)
        if not found:
            raise LookupError(f"nothing is named {name!r}")
        if len(found) > 1:
            raise LookupError(f"the ids {found} are all named {name!r}: give one, or FUNCTION:NAME")
        return found[0]

    @cached_property
    def _functions(self) -> dict[int, Function]:
        return {function.id: function for function in self.functions}

    @cached_property
    def _blocks(self) -> dict[int, Block]:
        return {block.id: block for function in self.functions for block in function}

    @cached_property
    def _variables(self) -> dict[int, Variable]:
        return {variable.id: variable for variable in self.variables}


def analyze(module: Source, **options: Unpack[AnalyzeOptions]) -> Program:
    """Finds what each pointer may point into, under the model that `provenance` names."""
    settings = settings_for("analyze", AnalyzeOptions, options)
    content, path = read(module, settings)
    native = _core.analyze(content, settings)
    if not native.ok():
        raise error_for(native.diagnostics(), path)
    return Program(native)
