"""The C library: its files, its clients and the ways that they link."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from conftest import DIDEROTC, ROOT, Workspace, needs_target

CLIENTS = ROOT / "tests" / "clients"
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-I."]
RAMP = ["--namespace=Ramp", "--snapshot", "ramp.diderot"]
COUNT = ["--namespace", "Count", "--long-int", "--double", "--snapshot", "count.diderot"]
PRINTED = "plain b false 0.5 7\n"
VALGRIND = ["valgrind", "-q", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=all"]

# A client would have to be built with the runtime's sanitizer.
pytestmark = pytest.mark.unsanitizable


def nrrd(sizes, numbers):
    return f"NRRD0001\ntype: uchar\ndimension: 2\nsizes: {sizes}\nencoding: ascii\n\n{numbers}\n"


def furnish(work):
    for name in ("ramp.diderot", "count.diderot"):
        shutil.copy(CLIENTS / name, work.folder)
    work.write("picture.nrrd", nrrd("3 2", "0 2 4 10 12 14"))
    work.write("spare.nrrd", nrrd("4 1", "0 0 0 0"))
    work.write("weights.txt", "10\n20\n")
    return work


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Both programs, for any x86-64 CPU, as valgrind lacks the newest instructions."""
    work = furnish(Workspace(tmp_path_factory.mktemp("library")))
    march = ["--march=x86-64"] if os.uname().machine == "x86_64" else []
    work.diderotc(*march, "--json", *RAMP)
    work.diderotc(*march, "--json", "--static", "--target=sequential", *COUNT)
    return work


def exported(work, *command):
    return {line.split()[-1] for line in work.run("nm", "--defined-only", *command).stdout.splitlines()}


def declared(work, stem, prefix):
    return set(re.findall(rf"\b({prefix}_\w+)[(;]", (work.folder / f"{stem}.h").read_text())) - {f"{prefix}_world_t"}


def test_the_c_client_is_clean_under_valgrind(built):
    built.run("cc", "-std=c99", *STRICT, CLIENTS / "client.c", "./ramp.so", "-lteem", "-o", "client")
    result = built.run(*VALGRIND, "./client")
    assert (result.stdout, result.stderr) == (PRINTED, "")


def test_the_cxx_client_runs_two_programs_in_many_threads(built):
    """One is a shared library found by -l, and the other a static object."""
    shutil.copy(built.folder / "ramp.so", built.folder / "libramp.so")
    built.run("c++", "-std=c++11", *STRICT, CLIENTS / "client.cc", "count.o", "-L.", "-lramp", "-lteem", "-o", "both")
    for launcher in ([], VALGRIND):
        result = built.run(*launcher, "./both", env={"LD_LIBRARY_PATH": "."})
        assert (result.stdout, result.stderr) == ("", "")


def test_the_clients_use_all_of_the_api(built):
    used = set(re.findall(r"Ramp_\w+", (CLIENTS / "client.c").read_text()))
    assert declared(built, "ramp", "Ramp") <= used


def test_two_objects_link_into_one_process(built):
    """The plain one needs the libraries that the pkg-config file names."""
    configured = (Path(DIDEROTC).parent / "driver" / "configured.h").read_text()
    libraries = re.search(r'PROGRAM_LIBS "(.*)"', configured).group(1).split()
    built.run("c++", "-I.", CLIENTS / "client.cc", "ramp.o", "count.o", *libraries, "-o", "objects")
    assert built.run("./objects").stderr == ""


def test_only_the_api_is_exported(built):
    assert exported(built, "-D", "ramp.so") == exported(built, "-g", "ramp.o") == declared(built, "ramp", "Ramp")
    assert exported(built, "-g", "count.o") == declared(built, "count", "Count")
    assert not (built.folder / "count.so").exists()


def test_a_library_cannot_exit_or_handle_signals(built):
    needed = {line.split()[-1].split("@")[0] for line in built.run("nm", "-Du", "ramp.so").stdout.splitlines()}
    assert "malloc" in needed
    assert not needed & {"exit", "_exit", "abort", "signal", "sigaction", "__sysv_signal", "perror"}


def test_the_header_names_the_precision_and_the_target(built):
    header = (built.folder / "count.h").read_text()
    macros = set(re.findall(r"#define (DIDEROT_\w+)", header))
    assert macros == {"DIDEROT_DOUBLE_PRECISION", "DIDEROT_LONGINT", "DIDEROT_TARGET_SEQUENTIAL"}
    assert "workers" not in header


def declaration(ctype, name):
    if isinstance(ctype, str):
        return f"{ {'long long int': 'int64_t'}.get(ctype, ctype)} {name}"
    if ctype["kind"] == "const":
        return "const " + declaration(ctype["arg"], name)
    if ctype["kind"] == "*()":
        return prototype(ctype, f"(*{name})")
    return declaration(ctype["arg"], f"*{name}" if ctype["kind"] == "*" else f"{name}[{ctype['size']}]")


def prototype(function, name):
    params = ", ".join(declaration(param["param-ty"], param["name"]) for param in function["params"])
    return declaration(function["return-ty"], f"{name}({params or 'void'})")


def functions_in(description):
    for entry in description["inputs"] + description["runtime"] + description["outputs"]:
        for key in ("func", "get", "set", "get-size", "snapshot"):
            found = entry.get(key, [])
            yield from found if isinstance(found, list) else [found]


@pytest.mark.parametrize("stem", ["ramp", "count"])
def test_the_json_agrees_with_the_header(built, stem):
    functions = list(functions_in(json.loads((built.folder / f"{stem}.json").read_text())))
    lines = "".join(prototype(f, f["name"]) + ";\n" for f in functions)
    built.run("cc", "-fsyntax-only", *STRICT, built.write(f"again-{stem}.c", f'#include "{stem}.h"\n{lines}'))
    standard = (built.folder / f"{stem}.h").read_text().split("Additions")[0]
    names = set(re.findall(rf"({stem.title()}_\w+)\(", standard))
    assert {f["name"] for f in functions} == {name for name in names if not re.search("_num_(cores|workers)", name)}


def test_the_json_describes_the_program(built):
    ramp = json.loads((built.folder / "ramp.json").read_text())
    inputs = {entry["name"]: entry for entry in ramp["inputs"]}
    real = {"kind": "tensor", "shape": []}
    assert (ramp["program"], ramp["source-file"]) == ("ramp", "ramp.diderot")
    assert (ramp["float-size"], ramp["int-size"], ramp["target"]) == ("32", "32", "DIDEROT_TARGET_PARALLEL")
    assert ramp["build-cmd"].endswith(" ".join(RAMP))
    assert ramp["version"] == built.diderotc("--version").stdout.strip()
    assert inputs["rows"]["description"] == 'how many "rows" */ ??/ 100%\n'
    assert inputs["img"]["type"] == {"kind": "image", "dimension": 2, "shape": []}
    assert (inputs["img"]["has-default"], "get" in inputs["img"]) == (False, False)
    assert [f["name"] for f in inputs["img"]["set"]] == ["Ramp_input_set_by_name_img", "Ramp_input_set_img"]
    assert inputs["weights"]["type"] == {"kind": "dynseq", "elem-ty": real}
    assert inputs["ends"]["type"] == {"kind": "seq", "elem-ty": {"kind": "tensor", "shape": [2]}, "size": 2}
    assert inputs["α'"]["set"]["name"] == "Ramp_input_set_alpha_prime_2"
    assert [entry["name"] for entry in ramp["outputs"]] == ["value", "mixed", "seen"]
    world = next(entry for entry in ramp["runtime"] if entry["name"] == "run")["func"]["params"][0]
    assert world["attrs"] == world["attrbs"] == ["world"]


@needs_target("opencl")
def test_the_c_client_on_a_device(work):
    furnish(work).diderotc("--target=opencl", *RAMP)
    work.run("cc", "-I.", CLIENTS / "client.c", "./ramp.so", "-lteem", "-o", "client")
    result = work.run("./client", timeout=300)
    assert (result.stdout, result.stderr) == (PRINTED, "")


def test_a_failed_build_leaves_earlier_files_alone(work):
    furnish(work).write("out/lib.h", "old")
    result = work.diderotc("-o", "out/lib.o", "count.diderot", env={"OBJCOPY": "false"}, status=1)
    assert "'false' failed" in result.stderr
    assert [(path.name, path.read_text()) for path in (work.folder / "out").iterdir()] == [("lib.h", "old")]


@pytest.mark.parametrize(
    "options, message",
    [
        ("-o absent/lib", "absent/lib.o"),
        ("--target=mpi", "builds no library"),
        ("--namespace=world", "choose another --namespace"),
        ("--cached --json", "--cached cannot go with"),
        ("--guess=img=byte", "--guess needs NAME=TYPE"),
    ],
)
def test_refusals(work, options, message):
    assert message in furnish(work).diderotc(*options.split(), "count.diderot", status=1).stderr


def test_a_guess_replaces_the_header(work):
    result = furnish(work).diderotc("--check", "--explain", "--guess", "img=int16", "ramp.diderot")
    assert "the samples are int16" in result.stdout


def test_a_cached_library_is_built_once(work):
    source = (CLIENTS / "count.diderot").read_text()
    command = ["--cached", "--verbose", "--stdin", "nowhere.diderot"]
    first, second = (work.diderotc(*command, input=source) for _ in range(2))
    assert "-shared" in first.stderr and second.stderr == ""
    assert first.stdout == second.stdout and first.stdout.startswith(str(work.folder / "cache"))
    assert "Diderot_run" in exported(work, "-D", first.stdout.strip())
    assert "nowhere.diderot:1:1: error" in work.diderotc(*command, input="?", status=1).stderr


def test_the_manual_s_client(work):
    work.write("client.c", re.search(r"```c\n(.*?)```", (ROOT / "docs" / "library.md").read_text(), re.S).group(1))
    work.diderotc("--namespace", "Mip", "--static", ROOT / "examples" / "mip.diderot", "-o", "mip")
    work.run("cc", *STRICT, "client.c", "mip.o", "-lteem", "-lm", "-lpthread", "-o", "client")
    work.run("./client", ROOT / "examples" / "data" / "ch2.nii.gz")
    assert b"sizes: 256 256\n" in (work.folder / "peak.nrrd").read_bytes()
    assert "absent.nii" in work.run("./client", "absent.nii", status=1).stderr
