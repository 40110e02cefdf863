import gc
import operator
import pickle

import qptr
from support import LINKED_LIST, SHADER, TestCase, kernel


class QueriesTest(TestCase):
    def setUp(self) -> None:
        self.program = qptr.analyze(SHADER)

    def test_walks(self) -> None:
        program = self.program
        self.assertEqual([function.name for function in program], ["pick", "main"])
        entry, loop, done = program.function("start")
        self.assertEqual(set(loop.successors), {loop.id, done.id})
        self.assertEqual(program.block("loop"), loop)
        [step] = [at for at in entry if at.opcode == "OpLoad"]
        self.assertEqual(program.definition("step"), step)
        self.assertEqual(str(step), "%step = OpLoad %uint %a")
        self.assertEqual(step.accesses, (qptr.Access(program.id("a"), 4, True, False),))
        self.assertEqual((program.constant("one"), program.constant(step)), (1, None))
        self.assertEqual(
            program.entry_points, (qptr.EntryPoint("start", "GLCompute", step.function or 0),)
        )
        self.assert_typed(*program.globals, *program.functions, *program.variables)

    def test_answers(self) -> None:
        program = self.program
        self.assertEqual(str(program.points_to("total")), "out[4]")
        self.assertEqual(program.storage_classes("total"), ("StorageBuffer",))
        self.assertEqual((program.alignment("total"), program.size_of("total")), (4, 4))
        self.assertTrue(program.is_pointer("total") and not program.is_pointer("sum"))
        self.assertTrue(program.may_alias("out", "total"))
        self.assertFalse(program.may_alias("out", "total", sizes=(4, 4)))
        self.assertTrue(program.may_alias("out", "total", sizes=(None, 4)))
        footprint = program.footprint("start")
        self.assertEqual([str(each) for each in footprint.reads], ["4 bytes at a[0]"])
        self.assertIn("4 bytes at out[4]", map(str, footprint.writes))
        layout = program.declared_layout("out")
        assert layout
        self.assertEqual(
            [(each.name, each.offset) for each in layout.members], [("", 0), ("total", 4)]
        )
        self.assertIs(layout.members[0].layout, layout.members[1].layout)
        self.assert_typed(
            program.points_to("first"), footprint, layout, program.recovered_layout("out")
        )
        self.assertTrue(qptr.analyze(LINKED_LIST).points_to("node").may_be_address)

    def test_models_differ(self) -> None:
        self.assertTrue(qptr.analyze(SHADER, provenance="inclusion").may_alias("first", "second"))
        self.assertFalse(qptr.analyze(SHADER, provenance="call-sites").may_alias("first", "second"))

    def test_a_kernels_pointers_name_its_variables(self) -> None:
        program = qptr.analyze(kernel("histogram.cl"))
        written = {str(each.variable) for each in program.footprint("histogram").writes}
        self.assertEqual(written, {"counts", "totals"})

    def test_refuses_what_names_nothing(self) -> None:
        self.assertRaisesRegex(LookupError, "nothing is named", self.program.points_to, "lost")
        self.assertRaises(LookupError, self.program.points_to, -1)
        self.assertRaises(LookupError, self.program.footprint, "a")
        self.assertRaises(TypeError, self.program.points_to, None)
        self.assertTrue(self.program.points_to(1 << 31).may_be_anything)
        self.assertRaises(qptr.MalformedError, qptr.analyze, b"no module")

    def test_names_need_not_be_unicode(self) -> None:
        binary = qptr.legalize(SHADER).binary.replace(b"start", b"st\xffrt")
        self.assertEqual(qptr.analyze(binary).entry_points[0].name, "st\\xffrt")

    def test_answers_outlive_the_program(self) -> None:
        answers = (self.program.functions, self.program.declared_layout("out"))
        pickled = pickle.dumps(answers)
        del self.program
        gc.collect()
        self.assertEqual(answers, pickle.loads(pickled))


class DataflowTest(TestCase):
    def setUp(self) -> None:
        self.program = qptr.analyze(SHADER)
        self.sets = qptr.Lattice(frozenset[str](), operator.or_)

    def test_sparse_facts_cross_calls(self) -> None:
        def transfer(at: qptr.Instruction, facts: list[frozenset[str]]) -> frozenset[str]:
            own = [self.program.name(at)] if at.opcode == "OpVariable" else []
            return frozenset(own).union(*facts)

        facts = qptr.solve_sparse(self.program, self.sets, transfer)
        self.assertEqual((facts["first"], facts["sum"], facts["next"]), ({"a", "b"}, {"a"}, set()))
        self.assertEqual(dict(facts)[self.program.id("pick")], {"a", "b"})
        self.assertNotIn("uint", facts)

    def greatest(self, at: qptr.Instruction, facts: list[float]) -> float:
        return min(sum(facts), 1e9) if at.opcode == "OpIAdd" else self.program.constant(at) or 0

    def test_a_tall_lattice_needs_widening(self) -> None:
        with self.assertRaisesRegex(qptr.LimitError, "widen"):
            qptr.solve_sparse(self.program, qptr.Lattice(0.0, max), self.greatest)
        widened = qptr.Lattice(0.0, max, lambda grown, before: 1e9)
        facts = qptr.solve_sparse(self.program, widened, self.greatest)
        self.assertEqual((facts["count"], facts["one"]), (1e9, 1))

    def test_dense_backward(self) -> None:
        def live(at: qptr.Instruction, after: set[int]) -> set[int]:
            after.discard(at.result or 0)  # It has a copy to change.
            return after | set(at.operands)

        sets = qptr.Lattice(set[int](), operator.or_)
        facts = qptr.solve_dense(self.program, sets, set(), live, direction="backward")
        step, total = self.program.id("step"), self.program.definition("sum")
        assert total
        self.assertIn(step, facts.before(self.program.block("loop").instructions[0]))
        self.assertIn(step, facts.before(total))
        self.assertNotIn(step, facts.after(total))

    def test_dense_forward_follows_calls_if_asked(self) -> None:
        def seen(at: qptr.Instruction, before: frozenset[str]) -> frozenset[str]:
            return before | {at.opcode}

        for follows in (False, True):
            facts = qptr.solve_dense(
                self.program, self.sets, frozenset({"start"}), seen, follows_calls=follows
            )
            at_end = facts.after(self.program.block("done").instructions[-1])
            self.assertLessEqual({"start", "OpPhi"}, at_end)
            self.assertEqual("OpReturnValue" in at_end, follows)

    def test_an_exception_reaches_the_caller(self) -> None:
        dividing = qptr.Lattice(0, operator.floordiv)
        with self.assertRaises(ZeroDivisionError):
            qptr.solve_sparse(self.program, dividing, lambda at, facts: 0)
        with self.assertRaises(ZeroDivisionError):
            qptr.solve_dense(self.program, qptr.Lattice(0, max), 0, lambda at, fact: 1 // 0)
