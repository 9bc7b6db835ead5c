"""The CPU that is built for chooses between gather instructions and ordinary loads."""

import pytest
from conftest import needs, needs_cpu
from test_packets import Build, Probing, Site

SITES = [
    Site(3, "bspln3", "clamp", 1, "uint8"),
    Site(2, "ctmr", "wrap", 1, "int8"),
    Site(3, "tent", "mirror", 1, "int16"),
    Site(2, "tent", "inside", 3, "uint16"),
]
COMPILERS = ["gcc", pytest.param("clang", marks=needs("clang"))]


@needs_cpu("avx512vl")
@pytest.mark.parametrize("cc", COMPILERS)
def test_gathers_give_the_bits_of_loads(work, cc):
    probing = Probing(work, Build(cc, "--march=x86-64-v4", "-DGATHERS"), 50, sites=SITES)
    assert "vpgatherdd" in work.run("objdump", "-d", probing.program).stdout
    for scale in ("small", "tiny"):
        probing.check(0, scale)
    probing.check_bits()


@needs_cpu("sse2")
@pytest.mark.parametrize("cc", COMPILERS)
def test_only_cpus_with_quick_gathers_use_them(work, cc):
    work.write("choice.c", '#include "runtime/lanes/words.h"\nGATHERS\n')
    flags = ["-E", "-P", f"-I{work.root}", "-DREAL_BITS=32", "-DINT_BITS=32", "choice.c"]
    cpus = ["sapphirerapids", "icelake-server", "skylake-avx512", "tigerlake", "x86-64-v4", "znver3"]
    assert [work.run(cc, f"-march={cpu}", *flags).stdout.split()[-1] for cpu in cpus] == list("100000")
