import ast
import importlib.metadata
import sys
import typing
from pathlib import Path

import qptr
from qptr import _core
from support import TestCase, command

PACKAGE = Path(qptr.__file__).parent


class PackageTest(TestCase):
    def assert_declares(self, body: list[ast.stmt], owner: object) -> None:
        declared = set()
        for node in body:
            if isinstance(node, ast.AnnAssign):
                declared.add(ast.unparse(node.target))
            elif isinstance(node, ast.ClassDef):
                declared.add(node.name)
                self.assert_declares(node.body, getattr(owner, node.name))
            elif isinstance(node, ast.FunctionDef):
                declared.add(node.name)
                [(signature, *_)] = getattr(owner, node.name).__nb_signature__
                [real] = ast.parse(f"{signature}: ...").body
                assert isinstance(real, ast.FunctionDef)
                counts = {len(each.args.posonlyargs + each.args.args) for each in (node, real)}
                self.assertEqual(len(counts), 1, signature)
        names = {name for name in vars(owner) if not name.startswith("_")}
        self.assertEqual(declared - {"__init__"}, names)

    def test_the_stub_declares_the_extension(self) -> None:
        self.assertTrue((PACKAGE / "py.typed").exists())
        self.assert_declares(ast.parse((PACKAGE / "_core.pyi").read_text()).body, _core)
        self.assertEqual(typing.get_args(qptr.Model), qptr.MODELS)

    def test_has_the_version_of_the_command(self) -> None:
        self.assertEqual(importlib.metadata.version("qptr"), qptr.__version__)
        self.assertIn(qptr.__version__, command("--version").decode())

    def test_loads_its_own_libraries(self) -> None:
        self.assertEqual("abi3" in _core.__file__, sys.version_info >= (3, 12))
        self.assertIn(f"{PACKAGE}.libs/libqptr_", Path("/proc/self/maps").read_text())
