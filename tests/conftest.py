"""Fixtures for the tests that use diderotc and its programs as a user would."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DIDEROTC = os.path.abspath(os.environ.get("DIDEROTC", ROOT / "build" / "diderotc"))
CPU_FEATURES = set(Path("/proc/cpuinfo").read_text().split())

# `./bootstrap check` puts tests/requirements.txt here, for the tests and the scripts that they start.
PACKAGES = str(ROOT / "build" / "python")
sys.path.append(PACKAGES)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), PACKAGES]))

# Naming the OpenCL drivers spares each run the warning that the device is a CPU.
os.environ.setdefault("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")


def needs(*programs):
    """A mark that skips a test unless these are installed."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


def needs_target(target):
    built = Path(DIDEROTC).with_name(f"libdiderot-{target}.a").exists()
    return pytest.mark.skipif(not built, reason=f"built without --target={target}")


def needs_cpu(feature):
    """By its name in /proc/cpuinfo, where every x86-64 has sse2."""
    return pytest.mark.skipif(feature not in CPU_FEATURES, reason=f"this machine has no {feature}")


class Workspace:
    """An empty folder, with a link `data` to the test images and a build cache of its own."""

    root = ROOT
    compiler = DIDEROTC

    def __init__(self, folder):
        self.folder = folder
        # PoCL's cache is shared, as many programs have kernels in common.
        caches = {"XDG_CACHE_HOME": str(folder / "cache"), "POCL_CACHE_DIR": str(folder.parent / "pocl")}
        self.env = {**os.environ, **caches}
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

    def interrupt(self, *command, after, timeout=60):
        """Start a command, press Ctrl-C once it has printed the line `after`, and see that it dies of that."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=self.folder, env=self.env, **pipes) as process:
            try:
                assert process.stdout.readline() == after
                process.send_signal(signal.SIGINT)
                process.communicate(timeout=timeout)
            finally:
                process.kill()
        assert process.returncode in (-signal.SIGINT, 128 + signal.SIGINT)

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


def pytest_ignore_collect(collection_path, config):
    return True if collection_path.name == "test_opencl_drivers.py" and not config.getoption("--every-case") else None


def reporter_of(config):
    """None in xdist's workers, whose results go to their parent."""
    return None if hasattr(config, "workerinput") else config.pluginmanager.get_plugin("terminalreporter")


def skips(reporter):
    """How many tests were skipped for each reason."""
    return Counter(report.longrepr[2].removeprefix("Skipped: ") for report in reporter.stats.get("skipped", []))


def is_allowed(reason):
    """MAY_SKIP, if it is set, is a pattern for how such a reason begins."""
    return re.match(os.environ.get("MAY_SKIP", ""), reason)


def pytest_sessionfinish(session):
    reporter = reporter_of(session.config)
    if reporter and not all(is_allowed(reason) for reason in skips(reporter)):
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_unconfigure(config):
    """Say why tests were skipped, and end with one plain line for whatever reads the log."""
    if reporter := reporter_of(config):
        for reason, count in skips(reporter).items():
            print(f"{count} skipped{'' if is_allowed(reason) else ', which is an error here'}: {reason}")
        passed, failed, errors = (len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error"))
        print(f"{passed} passed, {failed + errors} failed, {skips(reporter).total()} skipped")
