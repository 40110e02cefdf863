#!/usr/bin/env python3
"""Runs the programs of release 0.1.0, and opens its files, with this build."""

import json
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

QPTR = Path("cli/qptr")
HERE = Path("tests/released")
FILES = HERE / "files"
PROGRAMS = HERE / "programs"
SCRATCH = Path(os.environ["TEST_TMPDIR"])


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def words_after(module: Path, *buffers: list[object]) -> list[list[object]]:
    """Runs a module on storage buffers that are bound in order."""
    inputs = SCRATCH / "inputs.json"
    bound = [{"binding": number, "words": words} for number, words in enumerate(buffers)]
    inputs.write_text(json.dumps({"version": 1, "buffers": bound}))
    outcome = json.loads(output_of(QPTR, "run", module, "--inputs", inputs))
    return [buffer["words"] for buffer in outcome["buffers"]]


def members(value: object, path: str = "") -> set[str]:
    """The path of every member in a JSON value, with its type unless it is null."""
    if isinstance(value, dict):
        parts = [members(part, f"{path}.{key}") for key, part in value.items()]
    elif isinstance(value, list):
        parts = [members(part, f"{path}[]") for part in value]
    else:
        parts = []
    own = {path} if value is None else {path, f"{path}: {type(value).__name__}"}
    return own.union(*parts)


class ProgramsTest(unittest.TestCase):
    def expect_sums_the_list(self, *command: object) -> None:
        module = SCRATCH / f"{self.id()}.spv"
        output_of(*command, PROGRAMS / "linked_list.spvasm", module)
        nodes = [30, 0, {"address": "1", "offset": 16}, 12, 0, 0, 0]
        self.assertEqual(words_after(module, [{"address": "1"}, 0, 0], nodes)[0][1], 42)

    def test_c(self) -> None:
        self.expect_sums_the_list(HERE / "legalize_c")

    def test_cpp(self) -> None:
        self.expect_sums_the_list(HERE / "legalize_cpp")

    def test_python(self) -> None:
        library = Path("packaging/libqptr.so.1").resolve()
        self.expect_sums_the_list(sys.executable, PROGRAMS / "legalize.py", library)

    def test_the_tutorials_analysis(self) -> None:
        self.assertEqual(
            output_of(HERE / "tutorial", PROGRAMS / "tutorial/lookup.spvasm").splitlines(),
            [
                "%main reads %table [0, 20)",
                "%main reads %result [4, 8)",
                "%main writes %result [0, 8)",
                "%reset writes %result [4, 8)",
            ],
        )

    def test_the_tutorials_pass(self) -> None:
        module = SCRATCH / "clamped.spv"
        output_of(HERE / "tutorial", PROGRAMS / "tutorial/lookup.spvasm", module)
        for index, found in ((1, 11), (4, 13)):
            self.assertEqual(
                words_after(module, [index, 10, 11, 12, 13, 99], [0, 0])[1], [found, 1]
            )


class FilesTest(unittest.TestCase):
    def setUp(self) -> None:
        self.texts = sorted(FILES.glob("*.qptr"))
        self.assertTrue(self.texts)

    def test_ir_text_opens_whole(self) -> None:
        for text in self.texts:
            with self.subTest(text.stem):
                settings, *lines = text.read_text().splitlines()
                new_settings, *new_lines = output_of(QPTR, "lower", text, "-o", "-").splitlines()
                self.assertLessEqual(set(settings.split()[2:]), set(new_settings.split()))
                self.assertEqual(new_lines, lines)

    def test_ir_text_gives_the_same_buffers_before_and_after_lifting(self) -> None:
        for text in self.texts:
            with self.subTest(text.stem):
                inputs = text.with_suffix(".in.json")
                self.assertEqual(
                    json.loads(output_of(QPTR, "run", text, "--inputs", inputs)),
                    json.loads(text.with_suffix(".out.json").read_text()),
                )
                module = SCRATCH / "lifted.spv"
                output_of(QPTR, "lift", text, "-o", module)
                verdict = output_of(QPTR, "compare", text, module, "--inputs", inputs)
                self.assertIn("no difference", verdict)

    def test_what_run_printed_opens_whole(self) -> None:
        for text in self.texts:
            with self.subTest(text.stem):
                printed = text.with_suffix(".out.json")
                unchanged = output_of(QPTR, "run", text, "--inputs", printed, "--groups", "0,1,1")
                self.assertEqual(
                    json.loads(unchanged)["buffers"], json.loads(printed.read_text())["buffers"]
                )

    def test_a_report_has_every_member_that_it_had(self) -> None:
        old = json.loads((FILES / "tour.report.json").read_text())
        new = json.loads(output_of(QPTR, "analyze", FILES / "tour.spvasm", "--format=json"))
        self.assertEqual((new["format"], new["version"]), (old["format"], old["version"]))
        self.assertEqual(members(old) - members(new), set())
        self.assertEqual(new["listing"], old["listing"])

    def test_every_subcommand_has_its_flags(self) -> None:
        for line in (FILES / "flags.txt").read_text().splitlines():
            subcommand, *flags = line.split()
            listed = re.findall(r"-[\w-]+", output_of(QPTR, subcommand, "--help"))
            self.assertEqual(set(flags) - set(listed), set(), subcommand)


if __name__ == "__main__":
    unittest.main()
