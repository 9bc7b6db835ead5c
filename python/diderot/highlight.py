"""A Pygments lexer, which Pygments finds by the name "diderot" once this package is installed."""

from collections.abc import Iterable
from itertools import chain

from pygments.lexer import RegexLexer, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from . import _words


def _any_of(names: Iterable[str], then: str = "") -> object:
    return words(tuple(names), suffix=f"(?!{_words.NAME_PART}){then}")


class DiderotLexer(RegexLexer):  # type: ignore[misc, unused-ignore]
    name = "Diderot"
    aliases = ["diderot"]
    filenames = ["*.diderot", "*.ddro"]
    mimetypes = ["text/x-diderot"]

    tokens = {
        "root": [
            (r"\s+", Whitespace),
            (r"//.*", Comment.Single),
            (r"/\*[\s\S]*?(\*/|\Z)", Comment.Multiline),
            (r"#version\s+[0-9.]+", Comment.Preproc),
            (r'"', String, "string"),
            (r"([0-9]*\.[0-9]+|[0-9]+\.(?!\.))([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+", Number.Float),
            (r"[0-9]+", Number.Integer),
            (_any_of(chain(*_words.KEYWORDS.values())), Keyword),
            (_any_of(chain(*_words.TYPES.values())), Keyword.Type),
            (_any_of([*_words.LITERALS, "π"]), Keyword.Constant),
            ("∞", Keyword.Constant),
            (_any_of(_words.VALUES), Name.Constant),
            (_any_of(_words.FUNCTIONS, then=r"(?=\s*[({])"), Name.Builtin),
            (_words.NAME, Name),
            (r"[-+*/%<>=!]=?|&&|\|\|?|\.\.|[@^:⊛×⊗•⋅∘∇]", Operator),
            (r"[.#,;()\[\]{}]", Punctuation),
        ],
        "string": [
            (r'\\([abfnrtv\\"]|[0-9]{3})', String.Escape),
            (r'[^"\\\n]+|\\', String),
            (r'"|\n', String, "#pop"),
        ],
    }
