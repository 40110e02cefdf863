"""Opens HTML reports in headless browsers and uses them. Start it through check_html."""

import argparse
import functools
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import browsers
from browsers import Browser, Json

ROOT = Path(__file__).resolve().parent.parent
TOUR = ROOT / "report/testdata/tour.spvasm"
PROGRAM = ROOT / "examples/kernels/words.c"
HOSTILE = b"</svg></title><script>document.title=1</script><img src=x onerror=alert(1)>' %head &lt;"
VULKAN = "--target-env=vulkan1.2"

TARGET = "one(':target').innerText"
TARGET_IS_IN_SIGHT = """((box, pane) => box.top >= pane.top - 1 && box.top < pane.bottom)(
    one(':target').getBoundingClientRect(),
    one(':target').closest('main, aside').getBoundingClientRect())"""
# For each pane, its first part that is in sight and where that is; then what is unfolded.
PLACE = """[...all('main, aside').map((pane) => {
        const top = (element) => Math.round(element.getBoundingClientRect().top);
        const block = [...pane.children].find((e) => e.getBoundingClientRect().bottom > top(pane));
        const line = all('.line', block).find((e) => top(e) > top(pane)) ?? block;
        return [line.textContent.slice(0, 60), top(line)];
    }), all('details[open] > summary').map((summary) => summary.textContent)]"""


def long_shader() -> str:
    """Over 20,000 instructions, in which pointers choose among 200 variables."""
    lines = [
        "OpCapability Shader",
        "OpMemoryModel Logical GLSL450",
        'OpEntryPoint GLCompute %main "main"',
        "OpExecutionMode %main LocalSize 1 1 1",
        "%void = OpTypeVoid",
        "%bool = OpTypeBool",
        "%uint = OpTypeInt 32 0",
        "%action = OpTypeFunction %void",
        "%pointer = OpTypePointer Private %uint",
        "%one = OpConstant %uint 1",
        *(f"%v{n} = OpVariable %pointer Private" for n in range(200)),
        "%main = OpFunction %void None %action",
        "%entry = OpLabel",
        "%x0 = OpLoad %uint %v0",
    ]
    for n in range(4000):
        lines += [
            f"%c{n} = OpULessThan %bool %x{n} %one",
            f"%p{n} = OpSelect %pointer %c{n} %v{n % 200} %v{(n + 1) % 200}",
            f"%y{n} = OpLoad %uint %p{n}",
            f"%x{n + 1} = OpIAdd %uint %y{n} %one",
            f"OpStore %v{n % 7} %x{n + 1}",
        ]
    return "\n".join([*lines, "OpReturn", "OpFunctionEnd"])


class Reports:
    """Makes each report once, for all browsers."""

    def __init__(self, qptr: Path, clang: Path, folder: Path) -> None:
        self.qptr = qptr
        self.folder = folder
        self.analyze = functools.cache(self._analyze)
        flags = ["--no-default-config", "--target=spirv64-intel", "-O2", "-c", str(PROGRAM)]
        subprocess.run([clang, *flags, "-o", folder / "nameless.spv"], check=True)
        flags.append("-fno-discard-value-names")
        subprocess.run([clang, *flags, "-o", folder / "words.spv"], check=True)
        (folder / "tour.spvasm").write_bytes(TOUR.read_bytes())
        (folder / "long.spvasm").write_text(long_shader())

    def _analyze(self, form: str, name: str, *flags: str) -> Path:
        output = Path(tempfile.mkdtemp(dir=self.folder)) / f"report.{form}"
        command = [str(self.qptr), "analyze", name, f"--format={form}", *flags, "-o", str(output)]
        subprocess.run(command, cwd=self.folder, check=True)
        return output


class ReportTest(unittest.TestCase):
    browser: Browser
    reports: Reports

    def show(self, name: str, *flags: str, width: int | None = None) -> None:
        self.browser.open(self.reports.analyze("html", name, *flags), width)
        self.browser.settle()

    def facts(self, name: str, *flags: str) -> Json:
        return json.loads(self.reports.analyze("json", name, *flags).read_text())

    def texts(self, selector: str) -> list[str]:
        script = "all(arguments[0]).map((e) => e.textContent.trim())"
        return list(self.browser.evaluate(script, selector))

    def in_sight(self, selector: str) -> int:
        script = "all(arguments[0]).filter((e) => e.checkVisibility()).length"
        return int(self.browser.evaluate(script, selector))

    def follow(self, selector: str, text: str = "") -> str:
        """Clicks a link, and gives the text of where it leads."""
        self.browser.click(selector, text)
        self.assertTrue(self.browser.evaluate(TARGET_IS_IN_SIGHT))
        return str(self.browser.evaluate(TARGET))

    def assert_place(self, expected: Json) -> None:
        *panes, unfolded = self.browser.evaluate(PLACE)
        self.assertEqual(unfolded, expected[-1])
        for (text, top), (expected_text, expected_top) in zip(panes, expected[:-1], strict=True):
            self.assertEqual(text, expected_text)
            self.assertAlmostEqual(top, expected_top, delta=1)

    def test_is_whole_in_itself(self) -> None:
        for flags in ([VULKAN], []):
            self.show("words.spv", *flags)
            self.assertGreater(len(self.texts(".line")), 350)
            self.assertEqual(self.browser.evaluate("performance.getEntriesByType('resource')"), [])
            self.assertEqual(self.texts("[src], link"), [])
            links = self.browser.evaluate("all('a[href]').map((a) => a.getAttribute('href'))")
            anchors = self.browser.evaluate("all('[id]').map((e) => '#' + e.id)")
            self.assertEqual(len(anchors), len(set(anchors)))
            self.assertLessEqual(set(links), set(anchors))

    def test_an_index_and_the_layouts_come_first(self) -> None:
        self.show("words.spv", VULKAN)
        self.assertEqual(self.texts("h2")[:4], ["Index", "Layouts", "Graph", "Pointers"])
        self.assertEqual(len(self.texts(".entry")), len(self.texts(".memory")))
        self.assertTrue(
            self.browser.evaluate("one('.memory').getBoundingClientRect().top < innerHeight")
        )
        self.assertIn("local 0 of count_words", self.follow(".entry a", "%words"))
        self.assertIn("%Rank = OpFunction", self.follow("#index + section .row a", "%Rank"))

    def test_pointers_with_the_same_targets_share_a_box(self) -> None:
        for flags in ([VULKAN], []):
            self.show("words.spv", *flags)
            pointers = self.facts("words.spv", *flags)["pointers"]
            targets = {frozenset(root["name"] for root in p["roots"]) for p in pointers}
            groups = self.browser.evaluate("""all('.group:has(.pointer-row)').map(
                (group) => all('.targets a', group).map((a) => a.textContent))""")
            self.assertEqual(len(groups), len({frozenset(group) for group in groups}))
            self.assertLessEqual(targets - {frozenset()}, {frozenset(group) for group in groups})
            self.assertEqual(len(self.texts(".pointer-row")), len(pointers))
            self.assertGreater(len(pointers), 10 * len(self.texts(".source")))
            self.assertLess(self.browser.evaluate("one('.graph').offsetHeight"), 600)
            self.assertIn(len(self.texts(".graph path")), range(10, 33))
        self.assertIn("%blanks", self.follow(".target a", "%blanks"))
        self.assertIn("may point into %blanks", self.follow(":target .row a", "only here"))

    def test_a_kernels_pointers_name_their_variables(self) -> None:
        self.show("words.spv")
        self.follow(".entry a", "%record")
        self.assertIn("%record = OpVariable", self.follow(":target > a"))
        self.assertIn("store f32 at 4", self.follow(":target > a", "layout"))
        self.assertIn("-> %count_words.kFiller | %text", self.texts(".line > a"))
        # Clang leaves most names out unless it is asked for them.
        self.show("nameless.spv")
        self.assertIn("-> the memory passed as argument 2 of count_words", self.texts(".line > a"))
        self.assertIn("(local 0 of Rank)", " ".join(self.texts(".targets")))
        self.assertIn("local 1 of count_words", " ".join(self.texts(".target")))

    def test_a_parameter_names_the_variables_that_it_is_given(self) -> None:
        self.show("words.spv", VULKAN)
        targets = self.browser.evaluate("""all('.pointer-row')
            .filter((row) => row.textContent.includes('parameter of %Grade'))
            .map((row) => row.closest('.group').querySelector('.targets a').textContent)""")
        self.assertIn("%record", targets)

    def test_recovered_buffers_keep_their_names(self) -> None:
        self.show("tour.spvasm", "--interface=recover")
        self.assertEqual(
            self.texts("#m0 .field code"),
            ["struct List {", "struct Node* head;", "u32 sum;", "} list;"],
        )
        self.assertIn("recovered from its accesses, recursive", self.follow("#m0 code a", "head"))
        self.show("words.spv", VULKAN)
        self.assertIn("u32 size;", self.texts(".field code"))

    def test_back_forward_and_reload_keep_the_place(self) -> None:
        self.show("words.spv", VULKAN)
        self.browser.click(".field summary")
        self.follow(".field details[open] a")
        self.browser.evaluate("all('main, aside').map((pane) => pane.scrollTop += 37)")
        self.browser.evaluate("one(':target').scrollIntoView({block: 'nearest'})")
        before = self.browser.evaluate(PLACE)
        self.assertEqual(len(before[-1]), 1)
        self.assertIn("Graph", self.follow("nav a", "Graph"))
        self.follow(".line code a", "%words")
        self.browser.evaluate("all('main, aside').map((pane) => pane.scrollTop += 411)")
        self.browser.click(".group > details > summary")
        after = self.browser.evaluate(PLACE)
        self.browser.go("refresh")
        self.assert_place(after)
        self.browser.go("back")
        self.browser.go("back")
        self.assert_place(before)
        self.browser.go("forward")
        self.browser.go("forward")
        self.assert_place(after)

    def test_a_carrier_singles_out_two_accesses(self) -> None:
        self.show("words.spv", VULKAN)
        self.follow(".entry a", "%record")
        store, load = sorted(self.texts(":target .conflict .access"), key=lambda t: "load" in t)
        self.assertRegex(store, "store f32 at 4 .*OpStore")
        self.assertRegex(load, "load u16 at 6 .*OpLoad")
        self.assertIn("carrier4", self.follow(":target .bytes a.carrier"))
        self.assertRegex(self.follow(":target .conflict a"), "OpStore|OpLoad")
        self.assertIn("These two conflict", self.follow(":target > a", "%record.carrier4"))

    def test_more_opens(self) -> None:
        self.show("words.spv", VULKAN)
        memories = self.facts("words.spv", VULKAN)["memories"]
        count = next(m["views"][0][0]["access_count"] for m in memories if m["name"] == "%words")
        self.follow(".entry a", "%words")
        self.assertEqual(self.in_sight(":target .access"), 2)
        self.browser.click(":target .field summary", f"{count - 2} more")
        self.assertGreater(count, 20)
        self.assertEqual(self.in_sight(":target .access"), count)
        self.assertNotIn("left out", self.texts("body")[0])

    def test_memory_only_may_hold_a_pointer(self) -> None:
        self.show("words.spv", VULKAN)
        self.assertRegex(self.follow(".entry a", "%table"), r"May hold pointers into\s+%words")
        self.assertNotRegex(self.texts("main")[0], r"(?i)\bholds\b")

    def test_operands_lead_to_their_definitions(self) -> None:
        self.show("words.spv", VULKAN)
        wrong = self.browser.evaluate("""all('.line code').filter((code) => {
            const operands = code.textContent.replace(/^\\S+ = /, '').match(/%\\S+/g) ?? [];
            const defined = all('a', code)
                .map((a) => document.getElementById(a.hash.slice(1)).querySelector('code'))
                .map((definition) => definition.textContent.split(' ')[0]);
            return operands.join() !== defined.join();
        }).map((code) => code.textContent)""")
        self.assertEqual(wrong, [])
        self.assertIn("%Bump = OpFunction", self.follow(".line code a", "%Bump"))

    def test_each_citation_has_a_link_back(self) -> None:
        self.show("words.spv")
        missing = self.browser.evaluate("""all('main a[href^="#L"]')
            .filter((a) => a.textContent.startsWith('#'))
            .filter((a) => !one(`${a.hash} a[href="#${a.closest('[id]').id}"]`))
            .map((a) => a.hash)""")
        self.assertEqual(missing, [])
        line, count = self.browser.evaluate("""all('.line')
            .map((line) => ['#' + line.id, all('a:not(code a)', line).length])
            .sort((a, b) => b[1] - a[1])[0]""")
        self.assertGreater(count, 6)
        self.browser.click(f"{line} summary", "more")
        self.assertEqual(self.in_sight(f"{line} a:not(code a)"), count)
        self.assertIn(line.replace("L", ""), self.follow(f"{line} details a:last-child"))

    def test_a_link_unfolds_its_target(self) -> None:
        self.show("words.spv", VULKAN)
        anchor = self.browser.evaluate("one('details .pointer-row').id")
        self.assertEqual(self.in_sight(f"#{anchor}"), 0)
        self.follow(f'.line > a[href="#{anchor}"]')
        self.assertEqual(self.in_sight(f"#{anchor}"), 1)

    def test_nothing_overflows_a_narrow_window(self) -> None:
        for width, name, flags in ((340, "nameless.spv", []), (600, "words.spv", [VULKAN])):
            self.show(name, *flags, width=width)
            self.assertEqual(self.browser.evaluate("innerWidth"), width)
            self.browser.evaluate("all('details').map((details) => details.open = true)")
            wide = self.browser.evaluate("""all('html, header, main, aside, section, .field > *')
                .filter((e) => e.scrollWidth > e.clientWidth + 1 && e.clientWidth > 0)
                .map((e) => e.outerHTML.slice(0, 200))""")
            self.assertEqual(wide, [])
            self.assertIn("OpVariable", self.follow(".memory > a"))

    def test_a_long_module_stays_usable(self) -> None:
        self.show("long.spvasm")
        self.assertGreater(self.browser.evaluate("all('.line').length"), 20000)
        self.assertLess(self.browser.evaluate("one('.graph').offsetHeight"), 600)
        drawn = (
            "all('.line').filter((e) => e.checkVisibility({contentVisibilityAuto: true})).length"
        )
        self.assertLess(self.browser.evaluate(drawn), 2000)
        self.follow("nav a", "Pointers")
        self.browser.click("#g0 > details > summary")
        self.assertIn("= OpSelect", self.follow("#g0 .pointer-row:last-child a"))
        place = self.browser.evaluate(PLACE)
        self.assertIn("= OpVariable", self.follow(":target code a", "%v"))
        self.browser.go("back")
        self.assert_place(place)
        self.browser.go("refresh")
        self.assert_place(place)

    def test_names_stay_text(self) -> None:
        self.show("tour.spvasm")
        elements = self.browser.evaluate("all('*').length")
        name = "<img src=x>&amp;.spvasm"
        source = TOUR.read_bytes().replace(b'"head"', b'"' + HOSTILE + b'"')
        (self.reports.folder / name).write_bytes(source)
        self.show(name)
        self.assertEqual(self.browser.evaluate("all('*').length"), elements)
        self.assertEqual(self.browser.evaluate("document.title"), f"{name} - qptr")
        for pane in self.texts("main, aside"):
            self.assertIn(HOSTILE.decode().replace("'", "\\'"), pane)
        # The page's policy lets no script run but its own.
        self.browser.evaluate("""document.body.append(Object.assign(
            document.createElement('script'), {text: 'document.title = 1'}))""")
        self.assertEqual(self.browser.evaluate("document.title"), f"{name} - qptr")


def take_pictures(browser: Browser, reports: Reports, folder: Path) -> None:
    browser.open(reports.analyze("html", "words.spv", VULKAN))
    browser.click(".entry a", "%record")
    browser.click(":target .conflict .access:last-child a")
    (folder / "report.png").write_bytes(browser.screenshot())
    browser.click("#index + section .row a", "%Bump")
    browser.click("nav a", "Graph")
    (folder / "report-graph.png").write_bytes(browser.screenshot())


def main() -> int:
    parser = argparse.ArgumentParser(prog="report/check_html", description=__doc__)
    parser.add_argument("--chromium", nargs=2, metavar=("BROWSER", "DRIVER"))
    parser.add_argument("--firefox", nargs=2, metavar=("BROWSER", "DRIVER"))
    parser.add_argument("--qptr", type=Path, required=True)
    parser.add_argument("--clang", type=Path, required=True)
    parser.add_argument(
        "--screenshots", type=Path, help="save the manual's pictures in this folder"
    )
    parser.add_argument("-k", default="", help="run only the tests that have this in their name")
    arguments = parser.parse_args()
    names = [name for name in ("firefox", "chromium") if getattr(arguments, name)]
    if not names:
        parser.error("name a browser")
    passed = True
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        ReportTest.reports = reports = Reports(arguments.qptr.resolve(), arguments.clang, folder)
        for name in names:
            print(f"In {name}:", file=sys.stderr)
            program, driver = getattr(arguments, name)
            with browsers.start(name, program, driver, folder) as browser:
                ReportTest.browser = browser
                tests = unittest.main(argv=[sys.argv[0], "-k", f"*{arguments.k}*"], exit=False)
                passed &= tests.result.wasSuccessful()
                if arguments.screenshots:
                    take_pictures(browser, reports, arguments.screenshots)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
