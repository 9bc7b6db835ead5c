"""The Pygments lexer and the TextMate grammar know the compiler's words, and no others."""

import json
import re
import sys

import pytest
from conftest import ROOT
from pygments.token import Error

sys.path.insert(0, str(ROOT / "python"))
from diderot import _words  # noqa: E402
from diderot.highlight import DiderotLexer  # noqa: E402

GRAMMAR = json.loads((ROOT / "editors" / "diderot.tmLanguage.json").read_text())
SCANNER = (ROOT / "frontend" / "lexer.l").read_text()
KEYWORDS = {
    word + digit
    for word, digits in re.findall(r'"([a-z_]+)"(?:\[(\d+)\])?', SCANNER[SCANNER.index('"continue"') : SCANNER.index("{NAME}  ")])
    for digit in digits or [""]
}


def by_pygments(text):
    kinds = {"Keyword": "keyword", "Name.Builtin": "function", "Name.Constant": "value", "Name": "name",
             "Literal.Number": "number", "Literal.String": "string", "Comment.Preproc": "keyword", "Comment": "comment",
             "Operator": "operator", "Punctuation": "", "Text": ""}  # fmt: skip
    for _, token, piece in DiderotLexer().get_tokens_unprocessed(text):
        assert token is not Error, piece
        yield next(kind for prefix, kind in kinds.items() if str(token).startswith(f"Token.{prefix}")), piece


def by_textmate(text):
    """The earliest match wins, and then the first rule. The patterns mean the same to Oniguruma and to `re`."""
    kinds = {"keyword.operator": "operator", "keyword": "keyword", "storage": "keyword", "constant.language": "keyword",
             "support.function": "function", "support.constant": "value", "constant.numeric": "number",
             "entity": "name", "variable": "name", "string": "string", "comment": "comment", "punctuation": ""}  # fmt: skip
    rules = []
    for index, rule in enumerate(GRAMMAR["patterns"]):
        inner = "".join(f"{p['match']}|" for p in rule.get("patterns", []))
        rules.append(f"(?P<r{index}>" + (rule.get("match") or f"{rule['begin']}(?:{inner}(?s:.))*?(?:{rule['end']})") + ")")
    for match in re.finditer("|".join(rules), text, re.M):
        scope = GRAMMAR["patterns"][int(match.lastgroup[1:])]["name"]
        yield next(kind for prefix, kind in kinds.items() if scope.startswith(prefix)), match[0]


def letters(pieces):
    return [(kind, letter) for kind, piece in pieces for letter in piece if kind]


@pytest.fixture
def builtins(work):
    work.write("p.diderot", "#version 2.1\n")
    said = json.loads(work.diderotc("--editor", "p.diderot", input="").stdout)
    return {"functions": set(said["functions"]) - KEYWORDS, "values": set(said["values"])}


@pytest.mark.parametrize("split", [by_pygments, by_textmate])
def test_every_word_and_symbol_of_the_compiler_is_coloured(split, builtins):
    symbols = re.findall(r'^BUILTIN\(\w+, "([^"\[]+)"', (ROOT / "frontend" / "builtins.def").read_text(), re.M)
    assert len(KEYWORDS) > 45 and len(symbols) > 25
    wanted = {"keyword": {*KEYWORDS, "π"}, "function": builtins["functions"], "value": builtins["values"]}
    for kind, words in wanted.items():
        for word in words:
            assert next(split(f"{word}(")) == (kind, word)
            for longer in (f"{word}'", f"{word}σ", f"σ{word}", f"{word}_2"):
                assert next(split(f"{longer}(")) == ("name", longer)
    for symbol in [*symbols, "⋅", "+="]:
        assert letters(split(symbol)) == [("operator", letter) for letter in symbol]
    assert [piece for piece in split("0..n 1. .5e-3 size /* if\n*/ // if") if piece[0]] == [
        ("number", "0"), ("operator", ".."), ("name", "n"), ("number", "1."), ("number", ".5e-3"), ("name", "size"),
        ("comment", "/* if\n*/"), ("comment", "// if"),
    ]  # fmt: skip
    assert {kind for kind, _ in split(r'"if \" // \\"')} == {"string"}


def test_no_other_word_is(builtins):
    lists = [*_words.KEYWORDS.values(), *_words.TYPES.values(), _words.LITERALS]
    assert {word for words in lists for word in words} == KEYWORDS
    assert (set(_words.FUNCTIONS), set(_words.VALUES)) == (builtins["functions"], builtins["values"])
    listed = [re.match(r"\(([\wπ|]+)\)", rule.get("match", "")) for rule in GRAMMAR["patterns"]]
    assert {word for match in listed if match for word in match[1].split("|")} == {*KEYWORDS, "π", *_words.FUNCTIONS, *_words.VALUES}


def test_keywords_are_offered_in_the_versions_that_reserve_them(work):
    for versions, words in [*_words.KEYWORDS.items(), *_words.TYPES.items()]:
        for version in ("1.0", "2.0", "2.1") if versions else ():
            work.write("p.diderot", f"#version {version}\n" + "".join(f"real {word} = 1;\n" for word in words))
            said = json.loads(work.diderotc("--editor", "p.diderot", input="").stdout)
            assert [symbol["name"] for symbol in said["symbols"]] == ([] if version in versions else words)


def test_both_colour_the_examples_alike():
    for path in [*ROOT.glob("examples/*.diderot"), *ROOT.glob("library/*.diderot")]:
        assert letters(by_pygments(path.read_text())) == letters(by_textmate(path.read_text())), path
