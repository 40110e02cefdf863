"""Compiles the math library, and writes it as the C++ function `CompiledLibrary`.

python embed.py CLANG OUTPUT.cc
"""

import array
import subprocess
import sys
import tempfile
from pathlib import Path

import approximations

SOURCE = Path(__file__).with_name("library.cl")
FLAGS = [
    "--no-default-config",
    "--target=spirv32",
    "-cl-std=CL1.2",
    "-O1",
    "-Wall",
    "-Werror",
    "-ffp-contract=off",
    "-fno-inline",
    "-fno-jump-tables",
    # It would bring in integers of 8 and 64 bits.
    "-mllvm",
    "-opt-disable=instcombine",
]
HEADER_WORDS = 5
OP_TYPE_INT, OP_TYPE_FLOAT, OP_VARIABLE = 21, 22, 59
OP_FUNCTION, OP_FUNCTION_END, OP_LABEL = 54, 56, 248


def check(words: list[int], width: int) -> None:
    """The optimizer may bring in what the source avoids, and the linker cannot take."""
    at, has_body = HEADER_WORDS, False
    while at < len(words):
        opcode = words[at] & 0xFFFF
        if opcode in (OP_TYPE_INT, OP_TYPE_FLOAT):
            allowed = (32, width) if opcode == OP_TYPE_FLOAT else (32,)
            if words[at + 2] not in allowed:
                sys.exit(f"the library for {width} bits has a type of {words[at + 2]} bits")
        if opcode == OP_VARIABLE or (opcode == OP_FUNCTION_END and not has_body):
            sys.exit(f"the library for {width} bits has a variable or an import")
        has_body = opcode == OP_LABEL or (has_body and opcode != OP_FUNCTION)
        at += words[at] >> 16


def compile_library(clang: str, width: int) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "approximations.inc").write_text(approximations.definitions(width))
        output = Path(folder, "library.spv")
        flags = [
            *FLAGS,
            f"-DWIDTH={width}",
            *(["-cl-single-precision-constant"] if width == 32 else []),
        ]
        subprocess.run([clang, *flags, "-I", folder, "-c", SOURCE, "-o", output], check=True)
        words = array.array("I", output.read_bytes()).tolist()
    check(words, width)
    return words


def main(clang: str, output: str) -> None:
    arrays = ""
    for width in (32, 64):
        words = ",".join(map(str, compile_library(clang, width)))
        arrays += f"  static constexpr uint32_t kFor{width}[] = {{{words}}};\n"
    Path(output).write_text(
        '#include "kernel/library_linker.h"\n\n'
        "qptr::ir::Words qptr::ir::library::CompiledLibrary(uint32_t width) {\n"
        f"{arrays}  return width == 64 ? Words(kFor64) : Words(kFor32);\n}}\n"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
