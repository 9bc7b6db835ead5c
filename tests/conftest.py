"""Fixtures for the tests that use diderotc and its programs as a user would."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DIDEROTC = os.path.abspath(os.environ.get("DIDEROTC", ROOT / "build" / "diderotc"))

# `./bootstrap check` puts tests/requirements.txt here, for the tests and the scripts that they start.
PACKAGES = str(ROOT / "build" / "python")
sys.path.append(PACKAGES)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), PACKAGES]))

# Naming the OpenCL drivers spares each run the warning that the device is a CPU.
os.environ.setdefault("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")


class Workspace:
    """An empty folder, with a link `data` to the test images and a build cache of its own."""

    root = ROOT
    compiler = DIDEROTC

    def __init__(self, folder):
        self.folder = folder
        self.env = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}
        (folder / "data").symlink_to(ROOT / "tests" / "conformance" / "data")

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(self, *command, status=0, env=None, timeout=120, **options):
        """Run a command in the folder, and check its exit status unless that is None."""
        result = subprocess.run(
            [str(word) for word in command],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
            **options,
        )
        assert status is None or result.returncode == status, result.stderr
        return result

    def diderotc(self, *arguments, **options):
        return self.run(self.compiler, *arguments, **options)

    def build(self, source, *flags, name="program"):
        """Compile the source text to an executable, and give its path."""
        self.write(f"{name}.diderot", source)
        self.diderotc("--exec", *flags, f"{name}.diderot")
        return self.folder / name

    def interpret(self, source, *arguments, flags=(), **options):
        self.write("program.diderot", source)
        command = [*flags, "--target=interpreter", "--run", "program.diderot", *arguments]
        return self.diderotc(*command, **options)


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)


def pytest_addoption(parser):
    parser.addoption("--every-case", action="store_true", help="run every conformance case on every target")


def pytest_configure(config):
    # A shell starts a background job with Ctrl-C ignored, and the programs under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "unsanitizable: caps memory or uses valgrind, which ASan cannot bear")


def pytest_unconfigure(config):
    """End with one plain line for whatever reads the log."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors = (len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error"))
        print(f"{passed} passed, {failed + errors} failed")
