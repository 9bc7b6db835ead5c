"""`diderot view`, in headless Chromium. Every address here is that of a server which the tests start on loopback."""

import io
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import PIL.Image
import pytest
from conftest import DIDEROTC, ROOT, Workspace
from manual import picture, save_scan, shell
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.wait import WebDriverWait

sys.path.insert(0, str(ROOT / "python"))
import diderot  # noqa: E402

# Python cannot load a library that was built with a sanitizer.
pytestmark = pytest.mark.unsanitizable

VIEW = (sys.executable, "-B", "-m", "diderot", "view")
MARKUP = "<img src=x onerror=alert(1)>"

SCENE = f"""#version 2.1
import camera;
import tint;
input image(3)[] scan ("{MARKUP}");
input real gain ("from 0 to 2") = 0.5;
input bool dark = false;
input string note = "{MARKUP}";
input mat2 m = identity[2];
input int res = 64;
input int turns = 0;
input int drag = 0;
input int divisor = 1;
function real slow(real x, int n) {{
    real y = x;
    int turn = 0;
    while (turn < n || n < 0) {{ y = sin(y) + 1; turn += 1; }}
    return 0.5 if y > 5 else 0;
}}
output image(2)[3] picture =
    sample {{ [0 if dark else gain*m[0,0], (1 + s[1])/2 + slow(s[0], turns + drag), blue] | s in screen(res) }};
output image(3)[] doubled = sample {{ 2*scan[i,j,k] | (i, j, k) in scan }};
output vec3 back = facing([0, -1, 0])[2,:];
output int share = 12/divisor + (100 if note == "it's $HOME" else 0);
strand Line(int n) {{
    output vec3[] line = {{[-1, 0, n], [0, 0, n], [1, 0, n]}};
    update {{ stabilize; }}
}}
create_collection {{ Line(n) | n in -1..1 }}
"""
TINT = "#version 2.1\nreal blue = 0.25;\n"

LOADER = """#version 2.1
input string name;
input image(3)[] scan;
image(3)[] other = load_image(name + ".nii");
output real total = other[0,0,0] + scan[0,0,0];
"""


def workspace(folder):
    work = Workspace(folder)
    path = f"{Path(DIDEROTC).parent}{os.pathsep}{os.environ['PATH']}"
    work.env |= {"PATH": path, "PYTHONPATH": str(ROOT / "python"), "CFLAGS": "-O1"}
    work.write("the scene.diderot", SCENE)
    work.write("tint.diderot", TINT)
    i, j, k = np.indices((5, 7, 9))
    save_scan(work, "scan.nii", (100 * i + 10 * j + k).astype("f4"), np.diag([-2, 1, 1, 1]))
    return work


@contextmanager
def viewing(work, *words):
    """Gives its address. Ctrl-C must then end it quietly."""
    with open(work.folder / "stderr", "w") as stderr:
        server = subprocess.Popen([*VIEW, *words], cwd=work.folder, env=work.env, stdout=subprocess.PIPE, stderr=stderr, text=True)
    with server:
        try:
            found = re.search(r"http://\S+", server.stdout.readline())
            assert found, (work.folder / "stderr").read_text()
            yield found[0]
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
            assert "Traceback" not in (work.folder / "stderr").read_text()
        finally:
            server.kill()


class Page:
    def __init__(self, browser):
        self.browser = browser

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, selector):
        return self.browser.execute_script("return document.querySelector(arguments[0])?.textContent ?? ''", selector)

    def until(self, condition):
        try:
            WebDriverWait(self.browser, 120, poll_frequency=0.1).until(lambda _: condition())
        except Exception as error:
            raise AssertionError(f"{self.find('body').text}\n{self.browser.get_log('browser')}") from error

    def stage(self, key):
        return self.find("#stage").get_attribute(f"data-{key}")

    def settles_on(self, pattern):
        """Wait for a sharp picture whose command has this in it."""
        self.until(lambda: re.search(pattern, self.text("#command")) and self.stage("draft") == "false")

    def open(self, address):
        self.browser.get(address)
        self.until(lambda: self.stage("frame"))

    def field(self, label, kind="text"):
        return self.find(f"input[type={kind}][aria-label='{label}']")

    def type(self, label, text):
        self.field(label).send_keys(Keys.CONTROL, "a", Keys.NULL, text, Keys.ENTER)

    def show(self, name, form):
        self.browser.find_element("xpath", f"//*[@id='outputs']/button[text()='{name}']").click()
        self.browser.find_element("xpath", f"//*[@id='forms']/button[text()='{form}']").click()
        self.until(lambda: self.find("#stage").get_attribute("class") == form)

    def mouse(self, pane=0, x=0, y=0):
        """Moved to so far from the middle of a pane."""
        canvas = self.browser.find_elements("css selector", "canvas")[pane]
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(canvas, x, y)

    def wheel(self, notches):
        ActionChains(self.browser).scroll_from_origin(ScrollOrigin.from_element(self.find("canvas")), 0, 100 * notches).perform()

    def under(self, *place):
        self.mouse(*place).perform()
        return self.text("#pointer")

    def colour(self, x=0, y=0):
        script = """const c = document.querySelector('canvas');
            return [...c.getContext('2d').getImageData(c.width/2 + arguments[0], c.height/2 + arguments[1], 1, 1).data]"""
        return self.browser.execute_script(script, x, y)[:3]

    def ask(self, address, message):
        """What a socket of this page's own is told: a refusal, 'answered' or 'closed'."""
        script = """const [address, message, done] = arguments, socket = new WebSocket(address.replace('http', 'ws') + 'socket');
            socket.onopen = () => socket.send(JSON.stringify(message));
            socket.onclose = () => done('closed');
            socket.onmessage = ({data}) => {
                const {refused, answered} = JSON.parse(data);
                if (refused || answered === message.name) done(refused ?? 'answered');
            };"""
        return self.browser.execute_async_script(script, address, message)


@pytest.fixture(scope="module")
def page():
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1200,1100", "--no-proxy-server"):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP rebound.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:
        browser.set_script_timeout(120)
        yield Page(browser)


def check_controls(page):
    assert page.text("#path") == "the scene.diderot"
    assert page.colour() == pytest.approx([64, 128, 64], abs=3)
    assert page.colour(0, -200)[1] > 160  # the first row is at the top
    assert re.fullmatch(r"\[3[12], 3[12]\]  at \(\S+, \S+\)  =  0.25, 0\.[45]\d+, 0.25", page.under())

    slider = page.field("gain", "range")
    assert (slider.get_attribute("min"), slider.get_attribute("max")) == ("0", "2")
    ActionChains(page.browser).click_and_hold(slider).move_by_offset(150, 0).release().perform()
    page.settles_on(r"-gain 2 ")
    assert page.colour()[0] == 255
    page.type("m[0]", "0.25")
    page.settles_on("-m 0.25 0 0 1")
    assert page.colour()[0] == pytest.approx(128, abs=1)
    page.field("dark", "checkbox").click()
    page.settles_on("-dark true")
    assert page.colour()[0] == 0
    page.find("[data-input=dark] .reset").click()
    page.settles_on("^(?!.*-dark)")

    page.type("res", "1.5")
    page.until(lambda: page.text("[data-input=res] .refusal") == "res needs an integer, not '1.5'")
    assert page.field("res").get_attribute("value") == "64"


def check_text_stays_text(page):
    assert page.text("[data-input=scan] p") == page.field("note").get_attribute("value") == MARKUP
    assert len(page.browser.find_elements("css selector", "img")) == 1  # the icon


def check_camera(page):
    page.mouse().click_and_hold().move_by_offset(-100, 0).move_by_offset(-125, 0).release().perform()
    page.settles_on("-azimuth 90 ")
    back = page.browser.find_element("xpath", "//button[text()='back']/span").text
    assert [float(word) for word in back.split()] == pytest.approx([1, 0, 0], abs=1e-6)
    page.wheel(-1)
    page.settles_on("-zoom 1.15")
    page.mouse().double_click().perform()
    page.settles_on("^(?!.*(-azimuth|-zoom))")


def check_drafts_sharpen(page):
    for turns in (1000 * 3**n for n in range(9)):  # until it is slow enough to need them
        page.type("drag", str(turns))
        page.settles_on(f"-drag {turns} ")
        if re.search(r"[\d,]{3} ms", page.text("#status")):
            break
    page.browser.execute_script(
        """const stage = document.getElementById('stage');
        window.drafts = [];
        new MutationObserver(() => drafts.push(stage.dataset.draft)).observe(stage, {attributeFilter: ['data-frame']});"""
    )
    slider = page.field("fov", "range")
    page.browser.execute_script(  # a gesture that goes on until it has been shown a draft
        """const [slider] = arguments, timer = setInterval(() => {
            slider.value = 30;
            slider.dispatchEvent(new Event('input'));
            if (drafts.includes('true')) clearInterval(timer), slider.dispatchEvent(new Event('change'));
        }, 100);""",
        slider,
    )
    page.settles_on("-fov 30")
    assert "true" in page.browser.execute_script("return drafts") and "-res" not in page.text("#command")
    page.type("drag", "0")
    page.settles_on("^(?!.*-drag)")


def check_copied_command(page, work):
    page.type("note", "it's $HOME")
    page.type("Window", "2")
    page.settles_on(r"HOME.* --range -0.5 1.5$")
    page.browser.execute_cdp_cmd("Browser.grantPermissions", {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]})
    page.find("#copy").click()
    page.until(lambda: page.text("#copy") == "Copied")
    command = page.browser.execute_async_script("navigator.clipboard.readText().then(arguments[0])")
    assert shlex.split(command)[:3] == ["diderotc", "--run", "the scene.diderot"]
    status, printed = shell(work, command.replace("--run", "--target=interpreter --run") + " -o-share share.txt")
    assert status == 0, printed
    assert 255 * picture(work.folder / "picture.png")[32, 32] == pytest.approx(page.colour(), abs=3)
    assert (work.folder / "share.txt").read_text().split() == ["112"]


def check_slices(page):
    page.show("doubled", "slices")
    assert [page.under(pane) for pane in range(3)] == ["[2, 3, 4]  at (-4, 3, 4)  =  468"] * 3
    assert page.under(0, 50, -25) == "[1, 4, 4]  at (-2, 4, 4)  =  288"  # right is +x, and up is +y
    assert page.field("Window").get_attribute("value") == "936"
    page.mouse(0, 50, -25).click().perform()
    page.until(lambda: page.under(2) == "[1, 3, 4]  at (-2, 3, 4)  =  268")
    page.wheel(-1)
    page.until(lambda: page.under(0).endswith("=  470"))
    assert page.colour() == [128] * 3
    page.type("Level", "2")
    assert page.colour() == [255] * 3


def check_lines(page):
    page.show("line", "lines")
    assert page.under(0, 2, 0) in ("strand 1 [1]  =  0, 0, 0", "strand 1 [2]  =  1, 0, 0")
    assert page.under(0, 0, -60) == "" and page.under(0, 150, 0) == ""
    page.mouse().click_and_hold().move_by_offset(0, -64).release().perform()  # until the lines are level
    page.until(lambda: page.under(0, 150, 0) == "strand 1 [2]  =  1, 0, 0")
    page.show("line", "points")
    assert page.under() == "strand 1 [1]  =  0, 0, 0" and page.text("#tools") == "9 points"
    page.show("line", "table")
    assert page.find("tr:last-child").text == "2 -1 0 1 0 0 1 1 0 1"
    page.show("picture", "picture")


def check_runs_stop_and_fail(page, work):
    """The scan's file is away, so all this needs it to have stayed loaded."""
    (work.folder / "scan.nii").rename(work.folder / "away.nii")
    page.type("turns", "-1")
    page.until(lambda: page.text("#status") == "Running…")
    page.type("turns", "1")
    page.settles_on("-turns 1 ")
    page.type("divisor", "0")
    page.until(lambda: "the scene.diderot:23" in page.find("#error").text)
    assert page.colour()[2] == 64
    page.type("divisor", "2")
    page.settles_on("-divisor 2")
    assert not page.find("#error").is_displayed()
    (work.folder / "away.nii").rename(work.folder / "scan.nii")


def check_saves(page, work):
    work.write("the scene.diderot", SCENE.replace("input int res = 64;", f"input int res = size; // {MARKUP}"))
    page.until(lambda: "the scene.diderot:9:17: error:" in page.find("#error").text)
    assert f"input int res = size; // {MARKUP}" in page.find("#error").text
    assert page.colour() == pytest.approx([128, 128, 64], abs=3)
    assert page.browser.find_elements("css selector", "#error img") == []

    work.write("saving", SCENE).rename(work.folder / "the scene.diderot")  # as many editors save
    page.until(lambda: not page.find("#error").is_displayed())
    work.write("tint.diderot", TINT.replace("0.25", "1"))
    page.until(lambda: page.colour()[2] == 255)
    assert page.colour()[0] == pytest.approx(128, abs=1)  # the controls are as they were set
    assert "the scene.diderot:9:17: error:" in (work.folder / "stderr").read_text()


def test_a_program_is_explored_and_edited(page, tmp_path):
    work = workspace(tmp_path)
    with viewing(work, "the scene.diderot", "--scan=scan.nii", "-gain", "0.25", "--no-browser", "-n", "2") as address:
        page.open(address)
        check_text_stays_text(page)
        check_controls(page)
        check_camera(page)
        check_drafts_sharpen(page)
        check_copied_command(page, work)
        check_slices(page)
        check_lines(page)
        check_runs_stop_and_fail(page, work)
        check_saves(page, work)
        assert [entry for entry in page.browser.get_log("browser") if address in entry["message"]] == []
        page.type("turns", "-1")  # Ctrl-C must end this too
        page.until(lambda: page.text("#status") == "Running…")
    page.until(lambda: page.text("#status") == "The viewer has stopped")


@contextmanager
def another_site():
    """Gives its address, and a list of the paths that it is asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<p>another site")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", asked
        finally:
            server.shutdown()


def listening_at(port):
    rows = (line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines())
    return [row[1].split(":")[0] for row in rows if row[1].endswith(f":{port:04X}") and row[3] == "0A"]


def test_guards(page, tmp_path):
    work = workspace(tmp_path)
    work.write("loader.diderot", LOADER)
    work.env["BROWSER"] = str(work.write("browser", '#!/bin/sh\necho "$1" > opened\n'))
    (work.folder / "browser").chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in work.run(*VIEW, "loader.diderot", "--port", port, status=1).stderr
    words = "loader.diderot", "-name", "scan", "-scan", "scan.nii", f"--port={port}"
    with viewing(work, *words) as address, another_site() as (elsewhere, asked):
        page.open(address)
        page.until(lambda: (work.folder / "opened").exists() and (work.folder / "opened").read_text() == f"{address}\n")
        assert urlsplit(address).port == port and listening_at(port) == ["0100007F"]

        harmless = {"name": "test", "changes": {}, "draft": False}
        assert page.ask(address, harmless) == "answered"
        assert page.browser.find_elements("css selector", "aside input") == []
        for name in ("scan", "name"):
            assert "only the command line" in page.ask(address, harmless | {"name": name, "changes": {name: ["scan.nii"]}})
        assert "must be JSON" in page.ask(address, {"name": "odd", "changes": {"name": 1}, "draft": False})
        assert "no input" in page.ask(address, harmless | {"name": "odd", "changes": {"nothing": []}})
        status = "fetch(arguments[0]).then((r) => arguments[1](r.status), () => arguments[1]('blocked'))"
        statuses = {name: page.browser.execute_async_script(status, name) for name in ("main.js", "..%2Fserver.py", "loader.diderot", "/main.js")}
        assert list(statuses.values()) == [200, 404, 404, 403]

        assert page.ask(address[:-2] + "~/", harmless) == "closed"
        assert page.browser.execute_async_script(status, elsewhere) == "blocked" and asked == []

        page.browser.get(elsewhere)
        assert asked[0] == "/" and page.ask(address, harmless) == "closed"
        for wrong, reason in (
            (f"http://127.0.0.1:{port}/", "Use the whole address"),
            (address[:-2] + "~/", "Use the whole address"),
            (address.replace("127.0.0.1", "rebound.test"), "answers only to 127.0.0.1"),
        ):
            page.browser.get(wrong)
            assert reason in page.find("body").text


def test_wrong_command_lines_are_refused(tmp_path):
    work = workspace(tmp_path)
    work.write("p.diderot", "#version 2.1\ninput image(3)[] scan;\ninput vec2 at = [0, 0];\noutput real x = at[0] + scan[0,0,0];\n")
    for words, message in {
        "": "there is no FILE",
        "absent.diderot": "cannot read 'absent.diderot'",
        "p.diderot --port http": "--port needs a number",
        "p.diderot": "-scan is required",
        "p.diderot -scna scan.nii": "did you mean '-scan'?",
        "p.diderot -scan absent.nii": "cannot read 'absent.nii'",
        "p.diderot -scan scan.nii --at=1,x": "at needs a real number, not 'x'",
        "p.diderot -scan scan.nii -at 1": "-at takes 2 values",
        "p.diderot -scan scan.nii --space up": "RAS",
    }.items():
        assert message in work.run(*VIEW, "--no-browser", *words.split(), status=1).stderr


def test_sizes_and_limits_come_from_the_command_line(page, tmp_path):
    work = workspace(tmp_path)
    save_scan(work, "series.nii", np.ones((2, 2, 2, 5), "f4"), np.eye(4))
    work.write(
        "p.diderot",
        """#version 2.1
        const int N;
        input image(3)[N] series;
        input int t;
        strand Count(int row, int column) { output int n = 10*row + column; update { n += N*t + int(series[0,0,0][0]); } }
        create_array { Count(row, column) | row in 0..2, column in 0..4 }""",
    )
    with viewing(work, "--double", "p.diderot", "-series", "series.nii", "-l", "2", "--no-browser") as address:
        page.browser.get(address)
        page.until(lambda: re.search(r"\bt\b", page.find("#error").text))
        page.type("t", "10")
        page.settles_on("^diderotc --double --run p.diderot -series series.nii --t 10 -l 2 -o n.png$")
        assert page.under(0, 170, 0) == "strand (1, 3)  =  115"


def test_an_image_shows_itself_in_jupyter():
    def shown(*image):
        return np.asarray(PIL.Image.open(io.BytesIO(diderot.Image(*image)._repr_png_())))

    colours = np.zeros((4, 2, 3))
    colours[3, 0], colours[0, 1] = [1, 0.5, np.nan], [0, 0, 1]
    flat = shown(colours, np.eye(3))
    assert flat.shape == (128, 256, 3) and flat[0, -1].tolist() == [255, 128, 0] and flat[-1, 0].tolist() == [0, 0, 255]

    # A bright voxel lies to the right of the middle, in RAS, however the volume is stored.
    volume = np.full((5, 5, 5), 10, np.int16)
    volume[4, 2, 2] = 30
    slices = shown(volume, np.eye(4), "RAS")
    assert slices.shape == (256, 768, 3) and slices[128, 25::256, 0].tolist() == [0] * 3
    assert slices[128, 230::256, 0].tolist() == [255, 255, 0]
    assert (shown(volume[::-1].transpose(2, 0, 1), np.eye(4)[:, [2, 0, 1, 3]], "LPS") == slices).all()
    assert diderot.Image(np.zeros(3))._repr_png_() is None
