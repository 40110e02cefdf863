import pickle
import tempfile
import typing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import qptr
from support import LINKED_LIST, SHADER, TestCase, command, kernel


class LegalizeTest(TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_takes_a_module_in_any_form(self) -> None:
        expected = command("legalize", LINKED_LIST, "-o", "-")
        content = LINKED_LIST.read_bytes()
        forms: list[qptr.Source] = [LINKED_LIST, str(LINKED_LIST), content.decode(), content]
        for form in [*forms, bytearray(content), memoryview(content)]:
            self.assertEqual(bytes(qptr.legalize(form)), expected)

        result = qptr.legalize(LINKED_LIST)
        result.save(self.folder / "list.spv")
        again = command("legalize", self.folder / "list.spv", "-o", "-")
        self.assertEqual(qptr.legalize(result).binary, again)
        self.assertEqual(qptr.legalize(result.words).binary, again)
        self.assertEqual(pickle.loads(pickle.dumps(result)), result)
        self.assert_typed(result)

    def test_options_are_the_flags_of_the_command(self) -> None:
        (self.folder / "list.spv").write_bytes(kernel("list.c"))
        (self.folder / "shader.spvasm").write_text(SHADER)
        cases: list[tuple[str | Path, dict[str, Any]]] = [
            ("list.spv", {"arguments": "addresses"}),
            ("list.spv", {"strip_reflection": True}),
            ("list.spv", {"local_size": (8, 2, 1)}),
            ("list.spv", {"checks": "bounds", "trap_buffer": (2, 1)}),
            (LINKED_LIST, {"interface": "recover"}),
            (LINKED_LIST, {"pointers": "untyped"}),
            (LINKED_LIST, {"default_layout": "std140"}),
            ("shader.spvasm", {"provenance": "unification"}),
        ]
        for name, options in cases:
            with self.subTest(options):
                path, flags = self.folder / name, ["--target-env=vulkan1.3"]
                for key, value in options.items():
                    text = ",".join(map(str, value)) if isinstance(value, tuple) else value
                    flags.append(f"--{key.replace('_', '-')}" + f"={text}" * (value is not True))
                result = qptr.legalize(path, target_env="vulkan1.3", **options)
                self.assertEqual(result.binary, command("legalize", path, "-o", "-", *flags))

    def test_the_extension_reads_every_option(self) -> None:
        calls: dict[type, Any] = {
            qptr.LegalizeOptions: qptr.legalize,
            qptr.AnalyzeOptions: qptr.analyze,
            qptr.RunOptions: lambda module, **options: qptr.run(module, {}, **options),
            qptr.EvaluateOptions: qptr.evaluate,
        }
        for kind, call in calls.items():
            for name in typing.get_type_hints(kind):
                with self.assertRaisesRegex(TypeError, f"^{name} takes "):
                    call(SHADER, **{name: object()})

    def test_says_what_is_wrong_with_an_option(self) -> None:
        cases: list[tuple[dict[str, Any], type[Exception], str]] = [
            ({"target_evn": "vulkan1.2"}, TypeError, "Did you mean 'target_env'"),
            ({"allow_capabilities": "Int8"}, TypeError, "takes a sequence"),
            ({"interface": "lose"}, qptr.OptionsError, "one of keep, recover, not 'lose'"),
            ({"provenance": "exact"}, qptr.OptionsError, "call-sites"),
            ({"target_env": "vulkan9"}, qptr.OptionsError, "vulkan9"),
            ({"max_ids": -1}, ValueError, "from 0 to"),
            ({"local_size": (1, 1)}, ValueError, "three numbers"),
            ({"pointer_size": 3}, qptr.OptionsError, "pointer"),
        ]
        for options, kind, message in cases:
            with self.subTest(options), self.assertRaisesRegex(kind, message):
                qptr.legalize(SHADER, **options)

    def test_raises_by_problem(self) -> None:
        self.assertRaises(qptr.MalformedError, qptr.legalize, b"")
        self.assertRaises(qptr.MalformedError, qptr.legalize, kernel("list.c")[:200])
        self.assertRaises(FileNotFoundError, qptr.legalize, self.folder / "missing.spv")
        self.assertRaises(TypeError, qptr.legalize, 7)
        self.assertRaises(qptr.LimitError, qptr.legalize, LINKED_LIST, max_input_bytes=100)
        undefined = kernel("int f(void); kernel void k(global int* p) { *p = f(); }")
        with self.assertRaises(qptr.InexpressibleError) as raised:
            qptr.legalize(undefined, target_env="vulkan1.2")
        self.assert_typed(*raised.exception.diagnostics)
        self.assertEqual(str(pickle.loads(pickle.dumps(raised.exception))), str(raised.exception))

    def test_a_diagnostic_names_its_line_and_escapes_the_module(self) -> None:
        path = self.folder / "bad.spvasm"
        path.write_text("OpCapability Shader\nOpNonsense\n")
        with self.assertRaisesRegex(qptr.MalformedError, "bad.spvasm:2: error: .*OpNonsense"):
            qptr.legalize(path)
        self.assertEqual(str(qptr.Diagnostic("warning", "a\x1b[2J")), "warning: a\\x1b[2J")

    def test_reflection(self) -> None:
        result = qptr.legalize(kernel("histogram.cl"), target_env="vulkan1.2")
        [histogram] = result.reflection.kernels
        kinds = [argument.kind for argument in histogram.arguments]
        self.assertEqual(kinds, ["buffer", "buffer", "local", "value"])
        self.assertEqual(
            histogram.arguments[1].place, qptr.reflection.Place("storage_buffer", 0, 1)
        )
        self.assertEqual(qptr.reflect(result), result.reflection)
        self.assertRaises(qptr.MalformedError, qptr.reflect, b"no module")

        printing = kernel('kernel void k(int n) { printf("%d", n); }')
        reflection = qptr.legalize(printing, target_env="vulkan1.2").reflection
        self.assertEqual(reflection.printf and reflection.printf.formats[0].text, "%d")
        self.assert_typed(result, reflection)

    def test_threads_agree(self) -> None:
        with ThreadPoolExecutor(4) as pool:
            results = pool.map(qptr.legalize, [LINKED_LIST] * 16)
        self.assertEqual(len({result.binary for result in results}), 1)
