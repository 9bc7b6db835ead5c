"""The build backend (PEP 517) of the repository's root: one wheel, with the compiler and its libraries.

    diderot/                       the Python package, as python/pyproject.toml builds it
    diderotc/                      launcher.py, and what `make install` installs
    diderotc/lib/diderot/bundle/   the libraries that auditwheel copies; see driver/bundle.c
    *.data/data/share/             the examples and the manual, which pip puts under the environment's share/
"""

import configparser
import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from email.message import Message
from email.parser import Parser
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-wheel"
BUNDLE = "diderotc/lib/diderot/bundle"

# Each release of zig changes its flags and clang's built-ins, so only a tested series is taken.
TOOLS = ("ziglang>=0.17.1,<0.18", "dcm2niix>=1.0.20220720")

PLATFORM = f"manylinux_{platform.libc_ver()[1].replace('.', '_')}_{platform.machine()}"


def run(*command: str | Path, folder: Path = ROOT) -> None:
    if subprocess.run(command, cwd=folder, check=False).returncode != 0:
        sys.exit(f"cannot build the wheel: this failed: {shlex.join(map(str, command))}")


def ask(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def c_compiler() -> list[str]:
    return os.environ.get("CC", "").split() or ["cc"]


def only(folder: Path, pattern: str) -> Path:
    (path,) = folder.glob(pattern)
    return path


def unpack(wheel: Path) -> Path:
    run(sys.executable, "-m", "wheel", "unpack", "--dest", wheel.parent / "unpacked", wheel)
    return only(wheel.parent / "unpacked", "*")


def pack(tree: Path, folder: Path) -> Path:
    folder.mkdir()
    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", folder, tree)
    return only(folder, "*.whl")


def build_package(folder: Path) -> Path:
    """Gives the unpacked wheel of python/ alone."""
    shutil.copytree(ROOT / "python", folder, ignore=shutil.ignore_patterns("build", "*.egg-info", "__pycache__"))
    run(sys.executable, "-c", "import setuptools.build_meta as m; m.build_wheel('dist')", folder=folder)
    return unpack(only(folder / "dist", "*.whl"))


def add_compiler(tree: Path, stage: Path) -> None:
    """MPI is left out, as a program must be built with its cluster's own."""
    if not (ROOT / "configure").exists():
        run("autoreconf", "--install")
    BUILD.mkdir(exist_ok=True)
    options = ["--prefix=/diderotc", "--with-tiff", "--with-jpeg", "--with-opencl", "--without-mpi"]
    run("../configure", "--quiet", *options, f"CFLAGS={os.environ.get('CFLAGS', '-O2')}", folder=BUILD)
    run("make", "--silent", f"--jobs={len(os.sched_getaffinity(0))}", folder=BUILD)
    run("make", "--silent", "install-strip", f"DESTDIR={stage}", folder=BUILD)

    prefix = Path(shutil.move(stage / "diderotc", tree))
    shutil.copy(ROOT / "python" / "bundle" / "launcher.py", prefix / "__init__.py")
    shutil.rmtree(prefix / "lib" / "pkgconfig")  # it names the prefix, which only pip will know
    share = tree / f"{tree.name}.data" / "data" / "share"
    shutil.move(prefix / "share", share)
    shutil.copytree(share / "diderot" / "library", prefix / "share" / "diderot" / "library")


def add_stand_ins(bundle: Path) -> None:
    """For each library that the compiler itself does not link, an empty one that does, for auditwheel to follow."""
    plugins = re.findall(r'^#define \w+_LIBRARY "(.*)"$', (BUILD / "config.h").read_text(), re.MULTILINE)
    for name in (*plugins, "libOpenCL.so.1"):
        library = Path(ask(*c_compiler(), f"-print-file-name={name}")).resolve()
        # The search path keeps auditwheel from taking a vendor's copy, such as CUDA's libOpenCL.
        link = ["-shared", "-nostdlib", "-Wl,--no-as-needed", f"-Wl,-rpath,{library.parent}", str(library)]
        run(*c_compiler(), *link, "-o", bundle / f"diderot-{name}")


def read_headers(path: Path) -> Message:
    return Parser().parsestr(path.read_text())


def describe(info: Path) -> None:
    """Makes the package's metadata that of the whole."""
    metadata, wheel = read_headers(info / "METADATA"), read_headers(info / "WHEEL")
    for tool in TOOLS:
        metadata["Requires-Dist"] = tool
    wheel.replace_header("Root-Is-Purelib", "false")
    wheel.replace_header("Tag", f"py3-none-linux_{platform.machine()}")
    (info / "METADATA").write_text(metadata.as_string())
    (info / "WHEEL").write_text(wheel.as_string())

    entries = configparser.ConfigParser()
    entries.read(info / "entry_points.txt")
    entries["console_scripts"]["diderotc"] = "diderotc:main"
    with open(info / "entry_points.txt", "w") as file:
        entries.write(file)


def repair(wheel: Path, folder: Path) -> Path:
    place = BUNDLE.removeprefix("diderot")  # auditwheel puts the package's name before it
    options = [f"--plat={PLATFORM}", "--only-plat", f"--lib-sdir={place}", f"--wheel-dir={folder}"]
    run(sys.executable, "-m", "auditwheel", "repair", *options, wheel)
    return only(folder, "*.whl")


def debian_package_of(copy: Path) -> str:
    """auditwheel names a copy after its original and the start of that file's hash."""
    parts = re.fullmatch(r"(.*)-([0-9a-f]{8})(\.so.*)", copy.name)
    name, digest = (parts[1] + parts[3], parts[2]) if parts else (copy.name, sha256(copy))
    for line in ask("dpkg-query", "--search", f"*/{name}").splitlines():
        package, _, original = line.partition(": ")
        if os.path.isfile(original) and sha256(Path(original)).startswith(digest):
            return package
    sys.exit(f"cannot build the wheel: {name} is from no Debian package, so its licence is unknown")


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def add_licences(bundle: Path, folder: Path) -> None:
    """Each library's notice, the licences that those cite, and a list of where their sources are."""
    folder.mkdir(parents=True)
    lines = [f"The libraries in {BUNDLE}, from {platform.freedesktop_os_release()['PRETTY_NAME']}.", ""]
    for library in sorted(bundle.glob("lib*")):
        package = debian_package_of(library)
        name = package.partition(":")[0]
        notice = Path(shutil.copy(f"/usr/share/doc/{name}/copyright", folder / f"{name}.txt"))
        for cited in re.findall(rb"/usr/share/common-licenses/[\w.-]*\w", notice.read_bytes()):
            if os.path.isfile(cited):
                shutil.copy(os.fsdecode(cited), folder)
        source = ask("dpkg-query", "--show", "--showformat=${source:Package}=${source:Version}", package)
        lines.append(f"{library.name}: see {notice.name}; its source is `apt-get source {source}`")
    (folder / "README.txt").write_text("\n".join(lines) + "\n")


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    if not shutil.which("dpkg-query"):
        sys.exit("the wheel takes its libraries and their licences from Debian or Ubuntu; see docs/installing.md")
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        tree = build_package(work / "package")
        add_compiler(tree, work / "stage")
        (tree / BUNDLE).mkdir()
        add_stand_ins(tree / BUNDLE)
        shutil.copy(ask(*c_compiler(), "-print-libgcc-file-name"), tree / BUNDLE / "libgcc.a")
        describe(only(tree, "*.dist-info"))

        tree = unpack(repair(pack(tree, work / "plain"), work / "repaired"))
        add_licences(tree / BUNDLE, only(tree, "*.dist-info") / "licenses" / "bundle")
        return Path(shutil.copy(pack(tree, work / "finished"), wheel_directory)).name


class UnsupportedOperation(Exception):
    """What PEP 517 has a backend raise if it makes no source distribution."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> NoReturn:
    raise UnsupportedOperation("`make dist` makes the source tarball, which pip can install")
