import json
import pickle
import struct
import tempfile
from array import array
from pathlib import Path
from xml.etree import ElementTree

import qptr
from support import SHADER, TestCase, command, kernel

BOUND = qptr.Inputs(bindings={(1, 2): array("I", [9, 0])})


class RunTest(TestCase):
    def test_a_kernel_and_its_shader_sort(self) -> None:
        numbers = array("i", [5, -3, 8, 1])
        shader = qptr.legalize(kernel("list.c"), target_env="vulkan1.2")
        for module in (kernel("list.c"), shader.binary):
            run = qptr.run(module, qptr.Inputs([numbers, 4]))
            self.assertEqual(run.argument(0), array("i", [-3, 1, 5, 8]))
            self.assertRaises(LookupError, run.argument, 1)
        self.assertEqual(numbers[0], 5)

    def test_workgroups(self) -> None:
        arguments = (bytes([0, 1, 1, 2, 2, 2]), array("I", [0] * 3), qptr.Local(12), 3)
        inputs = qptr.Inputs(arguments, groups=(2, 1, 1), local_size=(3, 1, 1))
        run = qptr.run(kernel("histogram.cl"), inputs)
        self.assertEqual((len(run.argument(0)), run.argument(1).tolist()), (6, [1, 2, 3]))
        fewer = qptr.run(kernel("histogram.cl"), inputs, groups=(1, 1, 1), local_size=(2, 1, 1))
        self.assertEqual(fewer.argument(1).tolist(), [1, 1, 0])

    def test_values_and_a_buffer_given_twice(self) -> None:
        module = kernel(
            "kernel void k(global double* p, global double* q, long n, float f, double d)"
            "{ p[0] = n; q[1] = f; q[2] = d; }"
        )
        out = array("d", [0] * 3)
        inputs = qptr.Inputs([out, out, -(1 << 40), 1.5, qptr.Value(struct.pack("d", 0.1))])
        self.assertEqual(qptr.run(module, inputs).argument(0).tolist(), [-(1 << 40), 1.5, 0.1])

    def test_bindings_and_constants(self) -> None:
        self.assertEqual(qptr.run(SHADER, BOUND).binding(2, set=1).tolist(), [9, 4])
        self.assertEqual(qptr.run(SHADER, BOUND, spec={7: 10}).binding(2, set=1)[1], 11)

    def test_json_is_that_of_the_command(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        module, inputs, trace = (folder / name for name in ("a.spvasm", "in.json", "trace.json"))
        module.write_text(SHADER)
        inputs.write_text(json.dumps(qptr.run(SHADER, BOUND).outputs))
        printed = command("run", module, "--inputs", inputs, f"--trace-pointers={trace}")
        for form in (inputs, inputs.read_text(), json.loads(inputs.read_text())):
            run = qptr.run(module, form, trace_pointers=True)
            self.assertEqual(run.outputs, json.loads(printed))
            self.assertEqual(run.trace and run.trace.json, trace.read_text())

    def test_traces(self) -> None:
        self.assertIsNone(qptr.run(SHADER, BOUND).trace)
        trace = qptr.run(SHADER, BOUND, trace_pointers=True).trace
        assert trace
        named = {each.name: [(to.name, to.min_offset) for to in each.targets] for each in trace}
        self.assertEqual(named["given"], [("a", 0), ("b", 0)])
        self.assertEqual(named["total"], [("out", 4)])
        self.assert_typed(trace)

    def test_faults(self) -> None:
        with self.assertRaisesRegex(qptr.UndefinedError, "out of bounds.*'argument 0'") as raised:
            qptr.run(kernel("list.c"), qptr.Inputs([array("i", [2, 1]), 3]), trace_pointers=True)
        trace = pickle.loads(pickle.dumps(raised.exception)).trace
        self.assertTrue(trace.pointers and not trace.is_complete)
        self.assertRaises(qptr.LimitError, qptr.run, SHADER, BOUND, max_steps=5)
        self.assertRaises(qptr.UnsupportedError, qptr.run, SHADER, qptr.Inputs())
        self.assertRaises(qptr.InputsError, qptr.run, SHADER, {"buffers": 7})
        self.assertRaises(qptr.MalformedError, qptr.run, b"no module", BOUND)


class EvaluateTest(TestCase):
    def test_scores_each_model(self) -> None:
        evaluation = qptr.evaluate(SHADER, BOUND)
        self.assertEqual(tuple(score.model for score in evaluation), qptr.MODELS)
        self.assertEqual({score.soundness for score in evaluation}, {1})
        close, coarse = evaluation["call-sites"], evaluation["inclusion"]
        self.assertEqual((close.precision, close.exact), (1, close.pointers))
        self.assertEqual(coarse.predicted, coarse.observed + 2)
        self.assert_typed(evaluation)
        self.assertRaises(qptr.MalformedError, qptr.evaluate, b"no module")

    def test_totals_and_tables(self) -> None:
        evaluation = qptr.evaluate(kernel("list.c"), models=["inclusion"], trials=2)
        self.assertEqual(evaluation.runs, 2)
        self.assertEqual(qptr.total_scores([evaluation]), evaluation.scores)
        [total] = qptr.total_scores([evaluation, evaluation])
        self.assertEqual(total.observed, 2 * evaluation["inclusion"].observed)
        self.assertRegex(qptr.scores_csv([total]), "\ninclusion,")
        self.assertRegex(qptr.modules_csv({"sort": evaluation}), "\nsort,")
        self.assertRegex(ElementTree.fromstring(qptr.scores_svg(evaluation)).tag, "svg$")
