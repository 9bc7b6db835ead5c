"""docs/internals.md is true: folders depend as its table says, and its dumps are the compiler's."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest
from conftest import ROOT

PAGE = (ROOT / "docs" / "internals.md").read_text()
BLOCKS = {(kind, name): body for kind, name, body in re.findall(r"^```(\w+) (\S+)\n(.*?)^```$", PAGE, re.M | re.S)}
MAY_INCLUDE = {
    folder: re.findall(r"`(\w+)`", others) for folder, others in re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", PAGE, re.M)
}


def test_folders_may_include_only_earlier_ones():
    folders = list(MAY_INCLUDE)
    assert set(folders) == {path.parent.name for path in ROOT.glob("*/local.mk")} - {"tests"}
    for place, folder in enumerate(folders):
        assert set(MAY_INCLUDE[folder]) <= set(folders[:place])


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_includes_go_one_way(folder):
    sources = [path for path in (ROOT / folder).rglob("*") if path.suffix in (".c", ".h", ".y", ".l")]
    includes = [
        (path.name, other)
        for path in sources
        for other in re.findall(r'^# *include "([\w.]+)/', path.read_text(), re.M)
    ]
    assert includes
    assert [(name, other) for name, other in includes if other not in (folder, *MAY_INCLUDE[folder])] == []


def test_no_two_folders_need_each_other():
    """Subfolders too, and however long the way round."""
    needs = defaultdict(set)
    for path in (path for folder in MAY_INCLUDE for path in (ROOT / folder).rglob("*.[chyl]")):
        folder = str(path.parent.relative_to(ROOT))
        needs[folder] |= set(re.findall(r'^# *include "(.+)/', path.read_text(), re.M)) - {folder}
    order = list(TopologicalSorter(needs).static_order())
    assert order.index("runtime/base") < order.index("runtime/image") < order.index("runtime")


def without_ids(text):
    return re.sub(r"(%|_|\bv)\d+", r"\1", text)


def assert_shows(excerpt, whole):
    """A line of `...` stands for any lines."""
    rest = without_ids(whole)
    for piece in without_ids(excerpt).split("...\n"):
        assert piece in rest, whole
        rest = rest.split(piece, 1)[1]


@pytest.mark.parametrize("name", [name for kind, name in BLOCKS if kind == "simple"])
def test_dump_is_as_shown(work, name):
    work.write("walk.diderot", BLOCKS["diderot", "walk.diderot"])
    assert_shows(BLOCKS["simple", name], work.diderotc("--check", f"--dump={name}", "walk.diderot").stdout)


def test_c_is_as_shown(work):
    work.build(BLOCKS["diderot", "walk.diderot"], "--emit-c", name="walk")
    assert_shows(BLOCKS["c", "walk.c"], (work.folder / "walk.c").read_text())
