"""Writes the acceptance suite's kernels, with their launches as inputs, for `qptr evaluate`.

The suite is no part of qptr. This calls its own code to compile each item and to read its
arguments, so its `check ... kernels` must have installed the compilers and the sources.
"""

import argparse
import csv
import importlib
import itertools
import json
import os
import re
import shutil
import struct
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any


def to_words(data: bytes) -> list[object]:
    padded = data + bytes(-len(data) % 4)
    words: list[object] = []
    for (word,), run in itertools.groupby(struct.iter_unpack("<I", padded)):
        count = sum(1 for _ in run)
        words.append(word if count == 1 else {"repeat": count, "word": word})
    return words


def to_inputs(launch: Any) -> dict[str, object]:  # noqa: ANN401 (the suite's own class)
    buffers: list[object] = []
    arguments: list[object] = []
    for ordinal, argument in enumerate(launch.arguments):
        if argument.kind == "buffer":
            buffers.append({"name": f"argument {ordinal}", "words": to_words(argument.data)})
            arguments.append({"buffer": f"argument {ordinal}"})
        elif argument.kind == "same":
            arguments.append({"buffer": f"argument {argument.other}"})
        elif argument.kind == "local":
            arguments.append({"local": len(argument.data)})
        else:
            arguments.append({"words": to_words(argument.data)})
    return {
        "version": 1,
        "entry_point": launch.kernel,
        "groups": [size // group for size, group in zip(launch.size, launch.group, strict=True)],
        "buffers": buffers,
        "launch": {
            "arguments": arguments,
            "local_size": launch.group,
            "global_offset": launch.offset,
            "dimensions": launch.dimensions,
        },
    }


def export(row: dict[str, str], out: Path) -> bool:
    """Writes GROUP/PROGRAM@COMPILER.spv, and an inputs file beside it for each launch."""
    failure = importlib.import_module("sdk").Failure
    item = importlib.import_module("kernels.suite").Item(row["item"], row["result"])
    stem = out / row["item"]
    stem.parent.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            launches = item.launches(Path(scratch))
            shutil.copyfile(item.module(Path(scratch)), f"{stem}.spv")
    except (failure, OSError, StopIteration) as error:
        print(f"{row['item']}: {str(error) or 'the suite is not installed'}", file=sys.stderr)
        return False
    for number, launch in enumerate(launches, start=1):
        Path(f"{stem}.inputs.{number:03}.json").write_text(json.dumps(to_inputs(launch)) + "\n")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="the folder that has `check` and kernels/")
    parser.add_argument("out", type=Path, help="the folder to write")
    parser.add_argument("pattern", nargs="?", default="", help="a regex on an item's name")
    arguments = parser.parse_args()
    items = arguments.suite / "kernels/items.tsv"
    if not items.is_file():
        parser.error(f"there is no {items}")
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(arguments.suite.resolve()))

    table = csv.DictReader(items.read_text().splitlines(), delimiter="\t")
    rows = [row for row in table if re.search(arguments.pattern, row["item"])]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        written = sum(pool.map(export, rows, itertools.repeat(arguments.out)))
    print(f"{written} written, {len(rows) - written} failed")
    return 0 if rows and written == len(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
