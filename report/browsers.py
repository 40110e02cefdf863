"""Drives headless Chromium and Firefox through their WebDriver programs, off the network."""

import base64
import contextlib
import http.client
import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = Any  # The protocol has no static types.

PATIENCE = 60  # Seconds.
CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


def capabilities(name: str, program: str) -> Json:
    if name == "firefox":
        options = {"binary": program, "args": ["-headless"], "prefs": FIREFOX_PREFERENCES}
        # Firefox ignores the preference for its settings' server without this.
        return {"moz:firefoxOptions": options | {"env": {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}}}
    # Chromium's sandbox does not start as root.
    flags = [*CHROMIUM_FLAGS, "--no-sandbox"] if os.geteuid() == 0 else CHROMIUM_FLAGS
    return {"goog:chromeOptions": {"binary": program, "args": flags}}


class Browser:
    """One window of a WebDriver session."""

    def __init__(self, port: int, wanted: Json) -> None:
        self.port = port
        self.path = "/session"
        self.path += "/" + self.call("", capabilities={"alwaysMatch": wanted})["sessionId"]
        self.call("/window/rect", width=1280, height=1000)

    def call(self, command: str, method: str = "POST", **parameters: object) -> Json:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=2 * PATIENCE)
        with contextlib.closing(connection):
            body = json.dumps(parameters) if method == "POST" else None
            connection.request(
                method, self.path + command, body, {"Content-Type": "application/json"}
            )
            reply = connection.getresponse()
            value = json.load(reply)["value"]
        if reply.status != http.client.OK:
            raise RuntimeError(f"{command} {parameters}: {value['message']}")
        return value

    def open(self, page: Path, width: int | None = None) -> None:
        """A window cannot be as narrow as a phone, so a page with a width is shown in a frame."""
        self.call("/url", url="about:blank")
        if width is None:
            self.call("/url", url=page.as_uri())
            return
        frame = page.with_name("frame.html")
        frame.write_text(f'<iframe src="{page.name}" width="{width}" height="780"></iframe>')
        self.call("/url", url=frame.as_uri())
        self.call("/frame", id=0)

    def evaluate(self, expression: str, *arguments: object) -> Json:
        """The expression may use `all(selector)`, `one(selector)` and `arguments`."""
        script = f"""
            const all = (selector, root = document) => [...root.querySelectorAll(selector)];
            const one = (selector) => document.querySelector(selector);
            return {expression}"""
        return self.call("/execute/sync", script=script, args=arguments)

    def wait_until(self, expression: str, *arguments: object) -> None:
        deadline = time.monotonic() + PATIENCE
        while not self.evaluate(expression, *arguments):
            if time.monotonic() > deadline:
                raise TimeoutError(expression)
            time.sleep(0.05)

    def settle(self) -> None:
        """Waits for more frames than the page takes to find its place."""
        script = "const go = (n) => n ? requestAnimationFrame(() => go(n - 1)) : arguments[0]();"
        self.call("/execute/async", script=script + "go(7)", args=[])

    def click(self, selector: str, text: str = "") -> None:
        """Clicks with the mouse the first such element that has the text and is unfolded."""
        element = self.evaluate(
            """all(arguments[0]).find((e) => e.textContent.includes(arguments[1]) &&
                   !(e.matches("summary") ? e.parentNode : e).parentNode
                       .closest("details:not([open])"))""",
            selector,
            text,
        )
        if element is None:
            raise LookupError(f"no {selector} has the text {text!r}")
        self.evaluate("arguments[0].scrollIntoView({block: 'nearest'})", element)
        self.settle()
        self.call(f"/element/{next(iter(element.values()))}/click")
        self.settle()

    def go(self, where: str) -> None:
        """`where` is back, forward or refresh."""
        self.call(f"/{where}")
        self.settle()

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("/screenshot", "GET"))


@contextlib.contextmanager
def start(name: str, program: str, driver: str, folder: Path) -> Iterator[Browser]:
    """Everything that the browser writes goes to `folder`."""
    log = folder / f"{name}.log"
    environment = os.environ | {"HOME": str(folder), "TMPDIR": str(folder)}
    with log.open("w") as output:
        process = subprocess.Popen(
            [driver, "--port=0"], stdout=output, stderr=output, env=environment
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while not (port := re.search(r"(?:on port |127\.0\.0\.1:)([1-9]\d*)\D", log.read_text())):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{driver} did not start: {log.read_text()}")
            time.sleep(0.05)
        browser = Browser(int(port[1]), capabilities(name, program))
        try:
            yield browser
        finally:
            browser.call("", "DELETE")
    finally:
        process.terminate()
        process.wait()
