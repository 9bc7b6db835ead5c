"""What may be typed at the cursor."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types
from lsprotocol.types import CompletionItem, CompletionItemKind

from .. import _words
from .names import describe, heading, piece_at, visible
from .report import Report, Symbol

_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau upsilon
    phi chi psi omega""".split()

# By TeX's names, and then by what they do.
SYMBOLS = {
    **dict(nabla="∇", circledast="⊛", otimes="⊗", times="×", bullet="•", cdot="•", circ="∘", infty="∞"),
    **dict(grad="∇", convolve="⊛", outer="⊗", cross="×", dot="•", compose="∘"),
    **dict(hessian="∇⊗∇", jacobian="∇⊗", div="∇•", curl="∇×", laplacian="∇•∇"),
    **{
        spelling: unicodedata.lookup(f"greek {case} letter {name.replace('lambda', 'lamda')}")
        for name in _GREEK
        for case, spelling in (("small", name), ("capital", name.title()))
    },
}

KINDS = {
    "constant": CompletionItemKind.Constant,
    "function": CompletionItemKind.Function,
    "state": CompletionItemKind.Field,
    "strand": CompletionItemKind.Struct,
}


def _symbols(typed: str, replaced: types.Range, backslash: str) -> Iterator[CompletionItem]:
    # `\circ` comes before `\circledast` once it is typed in full.
    names = sorted((name for name in SYMBOLS if name.startswith(typed)), key=lambda name: name != typed)
    for rank, name in enumerate(names):
        yield CompletionItem(
            backslash + name,
            kind=CompletionItemKind.Operator,
            detail=SYMBOLS[name],
            filter_text=backslash + name,
            sort_text=f"{rank:03}",
            text_edit=types.TextEdit(replaced, SYMBOLS[name]),
        )


def _is_module(path: Path) -> bool:
    try:
        return path.is_file() and not re.search(rb"(?m)^\s*output\b", path.read_bytes())
    except OSError:
        return False


def _modules(report: Report) -> Iterator[CompletionItem]:
    paths = [path for folder in report.folders for path in Path(folder).glob("*.diderot")]
    for name in {path.stem for path in paths if path != Path(report.paths[0]) and _is_module(path)}:
        if re.fullmatch(_words.NAME, name):
            yield CompletionItem(name, kind=CompletionItemKind.Module)


def _declared(report: Report, symbols: list[Symbol]) -> CompletionItem:
    first = symbols[0]
    kind = KINDS.get(first.kind, CompletionItemKind.Variable)
    return CompletionItem(first.name, kind=kind, detail=heading(report, first), documentation=describe(report, symbols))


def _members(report: Report, owner: str) -> Iterator[CompletionItem]:
    if any(s.kind == "strand" and s.name == owner for s in report.symbols):
        yield from (CompletionItem(name, kind=CompletionItemKind.Keyword) for name in ("active", "all", "stable"))
    else:
        yield from (_declared(report, [s]) for s in report.symbols if s.kind == "state")


def _names(report: Report, offset: int) -> Iterator[CompletionItem]:
    keywords = [*_words.LITERALS]
    for versions, words in [*_words.KEYWORDS.items(), *_words.TYPES.items()]:
        keywords += words if report.version in versions else []
    items = {name: CompletionItem(name, kind=CompletionItemKind.Function) for name in report.functions}
    items |= {name: CompletionItem(name, kind=CompletionItemKind.Constant) for name in report.values}
    items |= {name: CompletionItem(name, kind=CompletionItemKind.Keyword) for name in keywords}
    items |= {name: _declared(report, symbols) for name, symbols in visible(report, offset).items()}
    yield from items.values()


def completion(report: Report, offset: int, backslash: str) -> types.CompletionList:
    """`backslash` is what the editor takes to begin `\\nabla`, when it matches that with what was typed."""
    text = report.own
    start = max(text.content.rfind(b"\n", 0, offset), text.content.rfind(b"\r", 0, offset)) + 1
    before = text.between(start, offset)[-200:]
    kind, piece = piece_at(text, max(offset - 1, 0))
    in_prose = kind == "prose"
    in_string = in_prose and text.content.startswith(b'"', piece.start)
    if (match := re.search(r"\\([a-zA-Z]*)$", before)) and not in_string:
        replaced = text.range(offset - len(match[0]), offset)
        return types.CompletionList(is_incomplete=True, items=list(_symbols(match[1], replaced, backslash)))

    word = f"(?:{_words.NAME})?$"
    if in_prose:
        items = []
    elif re.search(rf"\bimport\s+{word}", before):
        items = list(_modules(report))
    elif match := re.search(rf"({_words.NAME}|[\])])\.{word}", before):
        items = list(_members(report, match[1]))
    elif re.search(r"(?<![\w'])[0-9]+\.?$", before):
        items = []
    else:
        items = list(_names(report, offset))
    return types.CompletionList(is_incomplete=False, items=sorted(items, key=lambda item: item.label))
