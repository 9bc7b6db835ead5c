"""The suite's own report of what it skipped, on which CI relies."""

import shutil
import sys

import pytest
from conftest import ROOT

TESTS = """import pytest
from conftest import needs, needs_cpu

def test_runs(): pass

@needs_cpu("such_feature")
def test_of_hardware(): pass

@needs("sh", "no-such-tool")
def test_of_a_tool(): pass
"""


@pytest.mark.parametrize("options, may_skip, status", [([], "", 0), (["-n", "1"], "this machine", 1)])
def test_a_missing_tool_is_counted_and_can_be_an_error(work, options, may_skip, status):
    shutil.copy(ROOT / "tests" / "conftest.py", work.folder)
    work.write("test_some.py", TESTS)
    command = [sys.executable, "-B", "-m", "pytest", "-q", "test_some.py", *options]
    assert work.run(*command, env={"MAY_SKIP": may_skip}, status=status).stdout.splitlines()[-3:] == [
        "1 skipped: this machine has no such_feature",
        f"1 skipped{', which is an error here' * status}: not installed: no-such-tool",
        "1 passed, 0 failed, 2 skipped",
    ]
