"""With --every-case: a conformance case for each feature of the device, on a second driver and under Oclgrind."""

import shlex
import sys
from pathlib import Path

import pytest
from conftest import DIDEROTC, ROOT, needs
from devices import OCLGRIND, needs_opencl

pytestmark = needs_opencl

FOLDER = ROOT / "tests" / "conformance"

# In single precision, which is all that rusticl has.
SAMPLE = [
    "cases/fields/sample-types-single",
    "cases/language/dynamic-sequences",
    "cases/programs/maximum-projection",
    "cases/strands/neighbours-come-and-go",
    "cases/strands/reductions",
    "cases-2.1/comprehensions/histogram",
    "cases-2.1/comprehensions/reductions",
    "cases-2.1/comprehensions/seeds",
    "cases-2.1/comprehensions/stencil",
    "cases-2.1/statements/while-break",
    "cases-2.1/variables/then-strands",
]


@pytest.fixture(params=SAMPLE)
def passes(request, work):
    def check(*options, env=None):
        case = FOLDER / f"{request.param}.diderot"
        runner = [sys.executable, "-B", FOLDER / "run", DIDEROTC, case, "--flags=--target=opencl", *options]
        result = work.run(*runner, env=env, status=None, timeout=300)
        assert result.stdout == "1 passed, 0 failed\n", result.stdout + result.stderr

    return check


def test_on_rusticl(passes):
    if not Path("/etc/OpenCL/vendors/rusticl.icd").exists():
        pytest.skip("mesa-opencl-icd is not installed")
    passes(env={"OCL_ICD_VENDORS": "rusticl.icd", "RUSTICL_ENABLE": "llvmpipe"})


@needs("oclgrind")
def test_clean_under_oclgrind(work, passes):
    log = work.folder / "oclgrind.log"
    passes("--launcher=" + shlex.join([*OCLGRIND[:-1], str(log)]))
    assert log.read_text() == ""
