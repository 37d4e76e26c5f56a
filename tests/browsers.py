"""Headless Chromium and Firefox, both driven through WebDriver BiDi, with real clicks and keys."""

import contextlib
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import time
import urllib.request

import pytest

KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Escape": "\ue00c", "ArrowDown": "\ue015"}
_CHROMIUM_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"),
]
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
}
_SETTLED = """(async () => {
  do await new Promise(done => setTimeout(done, 10));
  while (!document.body?.dataset.ready || document.querySelector("[aria-busy]"));
})()"""


class Browser:
    def __init__(self, socket, *, new_session):
        self._socket, self._ids = socket, itertools.count(1)
        if new_session:
            self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]  # the first has no focus

    def open(self, url, width=1280):
        self._send("browsingContext.navigate", context=self._context, url="about:blank", wait="complete")
        self._send("browsingContext.setViewport", context=self._context, viewport={"width": width, "height": 800})
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")
        self._evaluate(_SETTLED)

    def reload(self):
        self._send("browsingContext.reload", context=self._context, wait="complete")
        self._evaluate(_SETTLED)

    def value(self, expression):
        """In which `all(selector)` is an array of elements, and `one(selector)` the first."""
        names = "const all = s => [...document.querySelectorAll(s)], one = s => document.querySelector(s);"
        return json.loads(self._evaluate(f"{{ {names} JSON.stringify(({expression}) ?? null) }}")["value"])

    def texts(self, selector):
        return self.value(f"all({json.dumps(selector)}).map(element => element.textContent)")

    def text(self, selector):
        return " ".join(self.texts(selector))

    def click(self, selector):
        found = f"document.querySelector({json.dumps(selector)})"
        element = self._evaluate(f"({found}.scrollIntoView({{block: 'nearest'}}), {found})")
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": element}}
        self._act("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def press(self, *keys):
        self._act("key", [{"type": way, "value": KEYS.get(key, key)} for key in keys for way in ("keyDown", "keyUp")])

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])
        self._evaluate(_SETTLED)

    def _evaluate(self, script):
        reply = self._send("script.evaluate", expression=script, target={"context": self._context}, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"]

    def _send(self, method, **parameters):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (reply := json.loads(self._socket.recv(timeout=120))).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]


@contextlib.contextmanager
def chromium(folder):
    program, driver = _find("chromium"), _find("chromedriver")
    flags = [*_CHROMIUM_FLAGS, f"--user-data-dir={folder / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    wanted = {"webSocketUrl": True, "goog:chromeOptions": {"binary": program, "args": flags}}
    with _started([driver, "--port=0"], folder, r"started successfully on port (\d+)") as port:
        body = json.dumps({"capabilities": {"alwaysMatch": wanted}}).encode()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{port}/session", body, timeout=120) as reply:
            address = json.load(reply)["value"]["capabilities"]["webSocketUrl"]
        with _connect(address) as socket:
            yield Browser(socket, new_session=False)


@contextlib.contextmanager
def firefox(folder):
    command = [_find("firefox-esr", "firefox"), "--headless", "--no-remote", "--profile", folder]
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _FIREFOX_PREFERENCES.items()]
    (folder / "user.js").write_text("".join(lines))
    with (
        _started(
            [*command, "--remote-debugging-port=0", "about:blank"], folder, r"listening on (ws://\S+)\n"
        ) as address,
        _connect(f"{address}/session") as socket,
    ):
        yield Browser(socket, new_session=True)


def _find(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} isn't on PATH")


def _connect(address):
    return pytest.importorskip("websockets.sync.client").connect(address, proxy=None, max_size=None)


@contextlib.contextmanager
def _started(command, folder, announcement):
    """Yields what the program announces once it listens. Its whole process group ends with the block."""
    log, deadline = folder / "log", time.monotonic() + 120
    with log.open("wb") as output:
        environment = os.environ | {"HOME": str(folder)}
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment, start_new_session=True)
    try:
        while not (found := re.search(announcement, log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield found[1]
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
