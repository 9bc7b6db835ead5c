"""The viewer's frame rate, as a drag in headless Chromium turns the example rendering of a scan."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness import HERE, Bench

DRAG_SECONDS = 2

# A mouse reports about 60 times a second. A frame counts once the browser has come to paint it.
DRAG = """
const [seconds, done] = arguments, stage = document.getElementById("stage"), canvas = stage.querySelector("canvas");
const painted = () => new Promise(requestAnimationFrame);
const frames = new Set(), began = performance.now();
const mouse = () => ({pointerId: 1, buttons: 1, clientX: (performance.now() - began) / 8});
const send = (type) => canvas.dispatchEvent(new PointerEvent(type, mouse()));
const first = stage.dataset.frame;
send("pointerdown");
while (performance.now() - began < 1000 * seconds) {
    send("pointermove");
    await painted();
    if (stage.dataset.frame !== first) frames.add(stage.dataset.frame);
}
const released = performance.now();
send("pointerup");
while (stage.dataset.draft === "true") await painted();
done([1000 * frames.size / (released - began), (performance.now() - released) / 1000]);
"""


@contextmanager
def shown(compiler: str, *words: str) -> Iterator[Any]:
    """A browser that has drawn the first frame of `diderot view`."""
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
    from selenium.webdriver.support.wait import WebDriverWait

    path = os.pathsep.join([os.path.dirname(compiler), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "PYTHONPATH": str(HERE.parent / "python")}
    options: Any = webdriver.ChromeOptions()  # Selenium has few type hints
    for flag in ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1280,900"):
        options.add_argument(flag)
    options.add_argument("--no-proxy-server")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    service = Service(shutil.which("chromedriver") or "chromedriver")
    command = [sys.executable, "-B", "-m", "diderot", "view", "--no-browser", *words]
    with subprocess.Popen(command, cwd=HERE.parent, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = re.findall(r"http://\S+", server.stdout.readline())[0]
            with webdriver.Chrome(service=service, options=options) as browser:
                browser.get(address)
                WebDriverWait(browser, 60).until(lambda _: browser.find_elements("css selector", "[data-frame]"))
                yield browser
        finally:
            server.terminate()


def dragging(bench: Bench, _: list[str]) -> bool:
    """Needs the packages chromium-driver, python3-selenium and python3-aiohttp."""
    with shown(bench.compiler, "examples/render.diderot", "-scan", "examples/data/ch2.nii.gz") as browser:
        print("frames a second  seconds from release to a sharp picture")
        for _turn in range(3):
            print("{:15.1f}  {:.2f}".format(*browser.execute_async_script(DRAG, DRAG_SECONDS)), flush=True)
    return True
