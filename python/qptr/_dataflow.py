"""Analyses written in Python: a lattice and a transfer function, on qptr's own solvers."""

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from . import _core
from ._errors import Diagnostic, LimitError, OptionsError
from ._facts import Instruction
from ._program import Program, Reference

Fact = TypeVar("Fact")


@dataclass(frozen=True)
class Lattice(Generic[Fact]):
    """Facts are any values that `==` compares. They are shared, so never change one."""

    least: Fact
    """What holds of code that never runs."""
    join: Callable[[Fact, Fact], Fact]
    widen: Callable[[Fact, Fact], Fact] | None = None
    """`widen(grown, before)` is asked once a fact has grown a dozen times. It must cover `grown`,
    and may differ from `before` only a few times in a row."""


class SparseFacts(Mapping[int, Fact]):
    """The fact of each value, and for each function the join of what it returns.

    A key may be given as a name or an instruction too.
    """

    def __init__(self, program: Program, facts: dict[int, Fact]) -> None:
        self._program = program
        self._facts = facts

    def __getitem__(self, value: Reference) -> Fact:
        try:
            return self._facts[self._program.id(value)]
        except LookupError as error:
            raise KeyError(*error.args) from None

    def __iter__(self) -> Iterator[int]:
        return iter(self._facts)

    def __len__(self) -> int:
        return len(self._facts)

    def __repr__(self) -> str:
        return f"<qptr.SparseFacts of {len(self)} ids>"


class DenseFacts(Generic[Fact]):
    """The fact at each point of each block. Before and after are in the order that they run."""

    def __init__(self, facts: dict[int, tuple[Fact, Fact]]) -> None:
        self._facts = facts

    def before(self, instruction: Instruction) -> Fact:
        return self._facts[instruction.index][0]

    def after(self, instruction: Instruction) -> Fact:
        return self._facts[instruction.index][1]

    def __repr__(self) -> str:
        return f"<qptr.DenseFacts of {len(self._facts)} instructions>"


def solve_sparse(
    program: Program,
    lattice: Lattice[Fact],
    transfer: Callable[[Instruction, list[Fact]], Fact],
    *,
    steps: int = _core.DEFAULT_STEPS,
) -> SparseFacts[Fact]:
    """Follows values to their uses, across calls.

    `transfer(instruction, facts)` gives the fact of a result from those of its `operands`. The
    solver itself joins at phis, parameters and the results of calls. It also asks `transfer` of an
    import's call, and of a parameter that may be given from outside. Raises LimitError past `steps`
    for each instruction.
    """
    ids = [id for function in program for id in (function.id, *function.parameters)]
    ids += [at.result for at in (*program.globals, *program.instructions) if at.result and at.type]
    facts = program._native.solve_sparse(lattice, transfer, _checked(steps), sorted(ids))
    return SparseFacts(program, _settled(facts, steps))


def solve_dense(
    program: Program,
    lattice: Lattice[Fact],
    boundary: Fact,
    transfer: Callable[[Instruction, Fact], Fact],
    *,
    direction: Literal["forward", "backward"] = "forward",
    follows_calls: bool = False,
    steps: int = _core.DEFAULT_STEPS,
) -> DenseFacts[Fact]:
    """Follows the control flow.

    `transfer(instruction, fact)` gives the fact on the far side of an instruction from a shallow
    copy of that on its near side. `boundary` holds where each function starts, or going backward,
    where it ends. With `follows_calls`, facts go into callees and come back, and `boundary` holds
    only where a function may be called from outside. Raises LimitError past `steps` for each
    instruction.
    """
    if direction not in ("forward", "backward"):
        message = f"direction takes forward or backward, not {direction!r}"
        raise OptionsError([Diagnostic("options", message)])

    def apply(instruction: Instruction, fact: Fact) -> Fact:
        return transfer(instruction, copy.copy(fact))

    facts = program._native.solve_dense(
        lattice, apply, _checked(steps), boundary, direction == "backward", bool(follows_calls)
    )
    return DenseFacts(_settled(facts, steps))


def _checked(steps: int) -> int:
    if not 0 <= steps < 1 << 32:
        message = f"steps takes an integer from 0 to 4294967295, not {steps}"
        raise OptionsError([Diagnostic("options", message)])
    return steps


def _settled(facts: dict[int, Fact] | None, steps: int) -> dict[int, Fact]:
    if facts is None:
        message = f"the analysis has not settled in {steps} steps for each instruction"
        hint = "give the lattice a widen function if its facts can grow for long, or raise steps"
        raise LimitError([Diagnostic("limit", message, hint)])
    return facts
