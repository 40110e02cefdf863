"""python gathers.py MODULE: finds the accesses whose address is computed from loaded data."""

import sys

import qptr

program = qptr.analyze(sys.argv[1])


def names(pointer: int) -> frozenset[str]:
    variables = program.points_to(pointer).variables
    return frozenset(each.name for each in variables if each.storage_class != "Input")


def transfer(at: qptr.Instruction, operands: list[frozenset[str]]) -> frozenset[str]:
    """A value comes from the memory that its operands come from, and from any that it reads."""
    read = [names(access.pointer) for access in at.accesses if access.reads]
    return frozenset[str]().union(*operands, *read)


sources = qptr.solve_sparse(program, qptr.Lattice(frozenset[str](), frozenset.union), transfer)
for function in program:
    for at in function.instructions:
        for pointer in [access.pointer for access in at.accesses if sources[access.pointer]]:
            into, by = (", ".join(sorted(each)) for each in (names(pointer), sources[pointer]))
            print(f"{function.name}: {at.opcode} in {into}, at an address that comes from {by}")
