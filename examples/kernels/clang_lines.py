#!/usr/bin/env python3
"""Compiles a kernel as clang does, and gives the module the source lines that clang leaves out.

    qptr-clang-lines SOURCE -o KERNEL.spv --target=spirv64-intel -O2 [more of clang's flags]

LLVM 22's SPIR-V back end emits no lines, even with -g. So this has clang optimize with -g, puts a
call that names the line before each access and call in the result, has clang compile that, and
turns those calls into OpLine. $CLANG is the compiler, and by default `clang`.
"""

import argparse
import array
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

MARKER = "qptr.line"
HEADER_WORDS, BOUND_WORD = 5, 3

OP_SOURCE, OP_NAME, OP_STRING, OP_LINE, OP_CONSTANT, OP_LABEL = 3, 5, 7, 8, 43, 248
OP_FUNCTION, OP_FUNCTION_END, OP_FUNCTION_CALL, OP_DECORATE, OP_NO_LINE = 54, 56, 57, 71, 317

METADATA = re.compile(r"^!(\d+) = (?:distinct )?!DI\w+\((.*)\)$", re.MULTILINE)
MARKED = re.compile(r"  (?:%\S+ = )?(?:load|store|atomicrmw|cmpxchg|(?:tail |notail )?call) ")
ESCAPE = re.compile(rb"\\(?:([0-9A-F]{2})|\\)")

# The back end turns each memset that is not constant into a call of one loop, which has no line.
# So each gets a loop of its own.
MEMSET = re.compile(r"@llvm\.memset\.p(\d+)\.(i\d+)(?=\()")
CONSTANT_FILL = re.compile(r", i8 -?\d+, i\d+ \d+, i1 ")
FILL_LOOP = """
define internal void {name}(ptr addrspace({space}) %to, i8 %byte, {size} %count, i1 %volatile) {{
entry:
  %none = icmp eq {size} %count, 0
  br i1 %none, label %done, label %loop
loop:
  %at = phi {size} [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr i8, ptr addrspace({space}) %to, {size} %at
{marker}
  store i8 %byte, ptr addrspace({space}) %place
  %next = add {size} %at, 1
  %more = icmp ult {size} %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}}"""


class Locations:
    """The files and lines of LLVM IR's debug information."""

    def __init__(self, text: str) -> None:
        self._nodes = dict(METADATA.findall(text))
        self.files: list[bytes] = []

    def _field(self, node: str, name: str) -> str:
        found = re.search(rf'\b{name}: (?:!?(\d+)|"([^"]*)")', self._nodes.get(node, ""))
        return (found[1] or found[2]) if found else ""

    def of(self, instruction: str) -> tuple[int, int]:
        """The number of its file, from 1, and its line. Two zeros if it has none."""
        found = re.search(r"!dbg !(\d+)", instruction)
        line = int(self._field(found[1], "line") or 0) if found else 0
        if not found or line == 0:
            return 0, 0
        file = self._field(self._field(found[1], "scope"), "file")
        escaped = self._field(file, "filename").encode("latin-1")
        name = ESCAPE.sub(lambda code: bytes([int(code[1], 16)]) if code[1] else b"\\", escaped)
        if name not in self.files:
            self.files.append(name)
        return self.files.index(name) + 1, line


def mark(text: str, locations: Locations) -> str:
    lines: list[str] = []
    loops: list[str] = []
    for line in text.split("\n"):
        if not MARKED.match(line):
            lines.append(line)
            continue
        file, number = locations.of(line)
        marker = f"  call spir_func void @{MARKER}(i32 {file}, i32 {number})"
        memset = MEMSET.search(line)
        if memset and not CONSTANT_FILL.search(line):
            name = f"@qptr.memset.{len(loops)}"
            loops.append(
                FILL_LOOP.format(name=name, space=memset[1], size=memset[2], marker=marker)
            )
            lines += [marker, line.replace(memset[0], name)]
        else:
            lines += [marker, line]
    return "\n".join([*lines, *loops, f"declare spir_func void @{MARKER}(i32, i32)\n"])


def instructions(words: list[int]) -> Iterator[tuple[int, list[int]]]:
    at = HEADER_WORDS
    while at < len(words):
        count = max(words[at] >> 16, 1)
        yield words[at] & 0xFFFF, words[at + 1 : at + count]
        at += count


def string_words(text: bytes) -> list[int]:
    return array.array("I", text + bytes(4 - len(text) % 4)).tolist()


def replace_marks(words: list[int], files: list[bytes]) -> list[int]:
    name = string_words(MARKER.encode())
    markers = {rest[0] for op, rest in instructions(words) if op == OP_NAME and rest[1:] == name}
    constants = {rest[1]: rest[2] for op, rest in instructions(words) if op == OP_CONSTANT}
    first_string = words[BOUND_WORD]
    result = words[:HEADER_WORDS]
    result[BOUND_WORD] += len(files)

    def emit(op: int, operands: list[int]) -> None:
        result.extend([(len(operands) + 1) << 16 | op, *operands])

    has_strings = is_in_marker = False
    place: list[int] = []  # The operands of the OpLine that holds, if any.
    for op, operands in instructions(words):
        if op in (OP_SOURCE, OP_NAME) and not has_strings:
            has_strings = True
            for number, file in enumerate(files):
                emit(OP_STRING, [first_string + number, *string_words(file)])
        if is_in_marker or (op == OP_FUNCTION and operands[1] in markers):
            is_in_marker = op != OP_FUNCTION_END
        elif op == OP_FUNCTION_CALL and operands[2] in markers:
            file_number, line = (constants.get(argument, 0) for argument in operands[3:])
            place = [first_string + file_number - 1, line, 0] if line != 0 else []
            emit(OP_LINE if place else OP_NO_LINE, place)
        elif op not in (OP_NAME, OP_DECORATE) or operands[0] not in markers:
            emit(op, operands)
        # A line ends with its block, and the back end makes several blocks of a memmove.
        if op == OP_FUNCTION_END:
            place = []
        elif op == OP_LABEL and place:
            emit(OP_LINE, place)
    return result


def clang(arguments: list[str], text: str = "") -> bytes:
    command = [os.environ.get("CLANG", "clang"), *arguments, "-o", "-"]
    return subprocess.run(
        command, input=text.encode("latin-1"), stdout=subprocess.PIPE, check=True
    ).stdout


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("-o", dest="output", type=Path, required=True, help="the Kernel module")
    options, flags = parser.parse_known_args()
    flags = [flag for flag in flags if flag != "-c"]
    try:
        front = ["-gline-tables-only", "-fno-discard-value-names", "-S", "-emit-llvm"]
        text = clang([*flags, *front]).decode("latin-1")
        target = re.search(r'^target triple = "(spirv.*)"$', text, re.MULTILINE)
        if not target:
            parser.error("give a SPIR-V target, such as --target=spirv64-intel")
        locations = Locations(text)
        # The back end gets its own flags, but must not optimize the marked code again.
        back = [
            flag
            for before, flag in zip(["", *flags], flags, strict=False)
            if "-mllvm" in (before, flag) or flag.startswith(("-O", "--no-default-config"))
        ]
        back += [f"--target={target[1]}", "-Xclang", "-disable-llvm-passes", "-c", "-x", "ir", "-"]
        words = array.array("I", clang(back, mark(text, locations))).tolist()
        options.output.write_bytes(array.array("I", replace_marks(words, locations.files)))
    except subprocess.CalledProcessError as error:
        return error.returncode
    except OSError as error:
        print(f"{parser.prog}: error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
