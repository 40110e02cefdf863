"""Opens HTML reports in headless Chromium and follows their links. Start it through check_html."""

import argparse
import base64
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

TOUR = Path(__file__).resolve().parent / "testdata" / "tour.spvasm"
HOSTILE = b"</svg></title><script>document.title=1</script><img src=x onerror=alert(1)>'&lt;"
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update", "--hide-scrollbars"]

Json = Any  # The protocol has no static types.


class Browser:
    """One page of a Chromium that takes the DevTools protocol on its descriptors 3 and 4."""

    def __init__(self, program: str, profile: Path) -> None:
        # Chromium's sandbox does not start as root.
        flags = [*FLAGS, "--no-sandbox"] if os.geteuid() == 0 else FLAGS
        command = [program, *flags, "--remote-debugging-pipe", f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread = b""
        self.events: list[Json] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        self.call("Page.enable")
        self.call("Network.enable")
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=1280,
            height=860,
            deviceScaleFactor=1,
            mobile=False,
        )

    def close(self) -> None:
        self.session = {}
        self.call("Browser.close")
        self.process.communicate()

    def receive(self) -> Json:
        assert self.process.stdout
        while b"\0" not in self.unread:
            chunk = os.read(self.process.stdout.fileno(), 1 << 16)
            if not chunk:
                raise RuntimeError("Chromium ended")
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **parameters: object) -> Json:
        assert self.process.stdin
        request = {"id": 1, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (reply := self.receive()):
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def wait_for(self, event: str) -> None:
        while all(seen["method"] != event for seen in self.events):
            self.receive()

    def open(self, page: Path) -> None:
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        self.wait_for("Page.loadEventFired")

    def evaluate(self, expression: str) -> Json:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{expression}: {reply['result']['description']}")
        return reply["result"].get("value")

    def click(self, selector: str, text: str = "") -> str:
        """Clicks the first such link with the mouse, and gives the text of where it leads."""
        x, y = self.evaluate(f"""{{
            const link = [...document.querySelectorAll({json.dumps(selector)})]
                .find(link => link.textContent.includes({json.dumps(text)}));
            link.scrollIntoView({{block: "nearest", inline: "nearest"}});
            const box = link.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2] }}""")
        self.events.clear()
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.wait_for("Page.navigatedWithinDocument")
        return str(self.evaluate("document.querySelector(':target').textContent"))


class ReportTest(unittest.TestCase):
    browser: Browser
    folder: Path
    qptr: Path

    @classmethod
    def show(cls, source: bytes, name: str = "tour.spvasm") -> Path:
        (cls.folder / name).write_bytes(source)
        page = Path(tempfile.mkdtemp(dir=cls.folder)) / "report.html"
        command = [str(cls.qptr), "analyze", name, "--format=html", "-o", str(page)]
        subprocess.run(command, cwd=cls.folder, check=True)
        cls.browser.open(page)
        return page

    def test_loads_nothing_but_itself(self) -> None:
        page = self.show(TOUR.read_bytes())
        requests = [e for e in self.browser.events if e["method"] == "Network.requestWillBeSent"]
        self.assertEqual([e["params"]["request"]["url"] for e in requests], [page.as_uri()])

    def test_every_link_has_a_target(self) -> None:
        self.show(TOUR.read_bytes())
        links = self.browser.evaluate(
            "[...document.querySelectorAll('a')].map(a => a.getAttribute('href'))"
        )
        anchors = self.browser.evaluate(
            "[...document.querySelectorAll('[id]')].map(e => '#' + e.id)"
        )
        self.assertGreater(len(links), 50)
        self.assertEqual(len(anchors), len(set(anchors)))
        self.assertLessEqual(set(links), set(anchors))

    def test_a_byte_map_leads_to_the_listing_and_back(self) -> None:
        self.show(TOUR.read_bytes())
        self.assertIn("f32 and u16", self.browser.click("svg a", "carrier4"))
        self.assertIn("OpStore %weight_at %weight", self.browser.click(":target a"))
        self.assertIn("f32 and u16", self.browser.click(":target a"))

    def test_the_graph_leads_to_the_listing_and_back(self) -> None:
        self.show(TOUR.read_bytes())
        self.assertIn("struct Node* at8;", self.browser.click("#graph a", "Node"))
        self.assertIn("Switches in", self.browser.click("#graph a", "%total"))
        self.assertIn("%total = OpSelect", self.browser.click(":target a"))
        self.assertIn("Switches in", self.browser.click(":target a"))

    def test_names_stay_text(self) -> None:
        count = "document.querySelectorAll('*').length"
        self.show(TOUR.read_bytes())
        elements = self.browser.evaluate(count)
        name = "<img src=x>&amp;.spvasm"
        self.show(TOUR.read_bytes().replace(b'"head"', b'"' + HOSTILE + b'"'), name)
        self.assertEqual(self.browser.evaluate(count), elements)
        self.assertEqual(self.browser.evaluate("document.title"), f"{name} - qptr")
        text = self.browser.evaluate("document.querySelector('main').innerText")
        self.assertIn(HOSTILE.decode().replace("'", "\\'"), text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="report/check_html", description=__doc__)
    parser.add_argument("--chromium", required=True)
    parser.add_argument("--qptr", type=Path, required=True)
    parser.add_argument("--screenshot", type=Path, help="also save a picture of a report as PNG")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        ReportTest.folder = Path(folder)
        ReportTest.qptr = arguments.qptr.resolve()
        ReportTest.browser = browser = Browser(arguments.chromium, Path(folder) / "profile")
        try:
            result = unittest.main(argv=sys.argv[:1], exit=False).result
            if arguments.screenshot:
                ReportTest.show(TOUR.read_bytes())
                browser.click("svg a", "carrier4")
                browser.evaluate("""document.querySelector('main').scrollTop = 0;
                                    document.querySelector('aside').scrollTop = 1e6""")
                picture = browser.call("Page.captureScreenshot")["data"]
                arguments.screenshot.write_bytes(base64.b64decode(picture))
        finally:
            browser.close()
    return 0 if result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
