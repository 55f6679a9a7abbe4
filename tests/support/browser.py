"""Headless Chromium, driven over its debugging pipe."""

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile

PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser")
_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--remote-debugging-pipe",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
)
_KEYS = {"Tab": 9, "Enter": 13, "ArrowRight": 39}
_SECONDS = 300


class Browser:
    """One tab. Whatever its console complains of goes to `complaints`."""

    def __enter__(self):
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # Chromium listens on descriptor 3, and answers on 4.
        wiring = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        command = [*wiring, PROGRAM, *_FLAGS, f"--user-data-dir={self._profile.name}"]
        self._process = subprocess.Popen(command, stdin=-1, stdout=-1, bufsize=0)
        self._unread, self._sent, self._session, self._loads = b"", 0, {}, 0
        self.complaints = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Log", "Runtime"):
            self.call(f"{domain}.enable")
        self.look()
        return self

    def __exit__(self, *_):
        with self._process:
            self._process.terminate()
        self._profile.cleanup()

    def look(self, width=1280, scheme="light", height=800):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        colours = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[colours])

    def allow_scripts(self, allowed):
        self.call("Emulation.setScriptExecutionDisabled", value=not allowed)

    def open(self, url):
        loads = self._loads
        assert "errorText" not in self.call("Page.navigate", url=url), url
        while self._loads == loads or self.ask("location.href") == "about:blank":
            self._receive()

    def wait_for_a_load(self):
        loads = self._loads
        while self._loads == loads:
            self._receive()

    def ask(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="e.innerText"):
        """The expression's value for each visible element `e`."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.ask(f"{found}.filter(e => e.checkVisibility()).map(e => {expression})")

    def click(self, selector, leads_away=False):
        loads = self._loads
        place = "(e.scrollIntoView(), e.getBoundingClientRect().toJSON())"
        (box,) = self.each(selector, place)
        for kind in ("mousePressed", "mouseReleased"):
            point = {"x": box["x"] + 5, "y": box["y"] + box["height"] / 2}
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)
        while leads_away and self._loads == loads:
            self._receive()

    def press(self, key):
        for kind in ("rawKeyDown", "keyUp"):
            self.call(
                "Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=_KEYS[key]
            )

    def screenshot(self, height=None):
        """A PNG of the whole page, or of its top."""
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        clip = size | {"height": height or size["height"], "scale": 1}
        shot = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        return base64.b64decode(shot["data"])

    def call(self, method, **params):
        self._sent += 1
        request = {"id": self._sent, "method": method, "params": params} | self._session
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._sent:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], _SECONDS)[0], "Chromium is silent"
            more = self._process.stdout.read(2**20)
            assert more, "Chromium has ended"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        event = message.get("method", "")
        self._loads += event == "Page.loadEventFired"
        if event in ("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled"):
            self.complaints.append(message["params"])
        return message
