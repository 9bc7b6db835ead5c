"""The manual's programs and commands work, and print and draw what its pages show.

A page's fenced blocks are taken in order, in one folder that holds examples/, docs/ and build/diderotc:

  ```diderot NAME   is saved as the file NAME. It, and any other block that begins with #version, must
                    compile with no warning.
  ```console        has commands after "$ ". The lines below one are all that it prints, where "..."
                    stands for any text. With no such lines, it may print anything but a warning.
                    It must succeed, unless the page shows an error.

Other blocks are not run. A picture on the page must look like the file of its name, if a command made one.
"""

import re
from pathlib import Path

import pytest
from conftest import ROOT
from manual import assert_looks_like, shell

PAGES = sorted(str(page.relative_to(ROOT)) for page in [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
RUNNABLE = re.compile(r"^```(diderot .*|console|.*\n#version .*)$", re.M)


def check_program(work, name, source):
    work.write(name, source)
    assert work.diderotc("--check", name).stderr == ""


def check_command(work, command, shown):
    status, printed = shell(work, command)
    assert (status != 0) == ("error:" in shown), f"{command}\n{printed}"
    if shown:
        pattern = re.escape(shown).replace(re.escape("...\n"), r"(?:.*\n)*").replace(re.escape("..."), ".*")
        assert re.fullmatch(pattern, printed), f"{command}\n{printed}"
    else:
        assert "warning" not in printed, f"{command}\n{printed}"


@pytest.mark.parametrize("page", [page for page in PAGES if RUNNABLE.search((ROOT / page).read_text())])
def test_page_does_what_it_shows(work, page):
    (work.folder / "build").mkdir()
    (work.folder / "build" / "diderotc").symlink_to(work.compiler)
    for folder in ("examples", "docs"):
        (work.folder / folder).symlink_to(ROOT / folder)

    text = (ROOT / page).read_text()
    for kind, name, body in re.findall(r"^```(\w*) ?(\S*)\n(.*?)^```$", text, re.M | re.S):
        if kind == "console":
            assert body.startswith("$ ")
            for step in re.split(r"^\$ ", body, flags=re.M)[1:]:
                check_command(work, *step.split("\n", 1))
        elif (kind == "diderot" and name) or body.startswith("#version"):
            check_program(work, name or "unnamed.diderot", body)

    for link in re.findall(r"!\[.*?\]\((.*?)\)", text):
        made = work.folder / Path(link).name
        if made.exists():
            assert_looks_like(made, (ROOT / page).parent / link)


def prose(path):
    return re.sub(r"^```.*?^```", "", path.read_text(), flags=re.M | re.S)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.M)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, "examples/README.md"])
def test_links_lead_to_files_and_headings(page):
    text = re.sub(r"`.*?`", "", prose(ROOT / page), flags=re.S)
    for name, anchor in re.findall(r"\]\(([\w./-]+\.\w+)?(?:#([\w-]+))?\)", text):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_limit_on_strands_is_as_stated(work):
    stated = re.search(r"^\| Strands at one time.* ([\d,]+) \|$", prose(ROOT / "docs" / "language.md"), re.M)[1]
    limit = int(stated.replace(",", ""))
    source = f"strand S(int i) {{ output int x = i; update {{ stabilize; }} }} initially [ S(i) | i in 0..{limit} ];"
    assert f"asks for {limit + 1}, and the limit is {limit}\n" in work.interpret(source, status=1).stderr
