"""The protocol: which files are open, when they are checked, and the requests."""

import asyncio
from collections.abc import Iterable, Sequence

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from . import names
from .completion import completion
from .diagnostics import diagnostics
from .report import CompilerFailed, Draft, Report

PAUSE = 0.1  # seconds with no typing, after which files are checked


def _path(document: TextDocument) -> str:
    """The compiler goes by a file's suffix, which a new buffer lacks."""
    path: str = document.path
    return path if path.endswith((".diderot", ".ddro")) else f"{path}.diderot"


class Server(LanguageServer):  # type: ignore[misc, unused-ignore]
    """Every handler runs on one thread and to its end, so a report is always of the text that the editor has."""

    def __init__(self, command_line: Sequence[str]) -> None:
        super().__init__("diderot", "", text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self._command_line = command_line
        self._reports: dict[str, Report] = {}  # by URI; none is out of date
        self._unpublished: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None
        self.backslash = "\\"

    def _open_documents(self) -> list[TextDocument]:
        return list(self.workspace.text_documents.values())

    def report(self, document: TextDocument) -> Report:
        if document.uri not in self._reports:
            drafts = {
                _path(d): Draft(d.uri, d.source.encode(errors="replace")) for d in [*self._open_documents(), document]
            }
            codec = self.workspace.position_codec
            self._reports[document.uri] = Report(self._command_line, _path(document), drafts, codec)
        return self._reports[document.uri]

    def cursor(self, uri: str, position: types.Position) -> tuple[Report, int] | None:
        try:
            report = self.report(self.workspace.get_text_document(uri))
        except CompilerFailed:  # which a diagnostic says
            return None
        return report, report.own.offset(position)

    def changed(self, uri: str | None) -> None:
        """Soon checks all that may depend on the file; or everything, for None."""
        path = uri and _path(self.workspace.get_text_document(uri))
        self._reports = {key: r for key, r in self._reports.items() if path and not r.reads(path)}
        self._unpublished |= {d.uri for d in self._open_documents() if d.uri not in self._reports}
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(PAUSE, self._publish_all)

    def _publish_all(self) -> None:
        for document in self._open_documents():
            if document.uri not in self._unpublished:
                continue
            try:
                found = diagnostics(self.report(document))
            except CompilerFailed as failure:
                top = types.Range(types.Position(0, 0), types.Position(0, 0))
                found = [types.Diagnostic(top, str(failure), types.DiagnosticSeverity.Error, source="diderot lsp")]
            self.publish(document.uri, found, document.version)
        self._unpublished.clear()

    def publish(self, uri: str, found: Iterable[types.Diagnostic], version: int | None = None) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, list(found), version))


def _initialize(ls: Server, params: types.InitializeParams) -> None:
    # Eglot matches items with the Emacs symbol at the cursor, whatever range they replace.
    if params.client_info and params.client_info.name == "Eglot":
        ls.backslash = ""


def _edited(ls: Server, params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
    ls.changed(params.text_document.uri)


def _saved(ls: Server, _: types.DidSaveTextDocumentParams) -> None:
    """The file may be new, and be the module that others could not find."""
    ls.changed(None)


def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.publish(params.text_document.uri, [])
    ls.changed(params.text_document.uri)


def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    cursor = ls.cursor(params.text_document.uri, params.position)
    return names.hover(*cursor) if cursor else None


def _definition(ls: Server, params: types.DefinitionParams) -> list[types.Location] | None:
    cursor = ls.cursor(params.text_document.uri, params.position)
    return names.definition(*cursor) if cursor else None


def _completion(ls: Server, params: types.CompletionParams) -> types.CompletionList | None:
    cursor = ls.cursor(params.text_document.uri, params.position)
    return completion(*cursor, ls.backslash) if cursor else None


def serve(command_line: Sequence[str]) -> None:
    """`command_line` is the compiler and its options."""
    server = Server(command_line)
    server.feature(types.INITIALIZE)(_initialize)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_edited)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_edited)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_saved)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(_definition)
    server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["\\", "."]))(_completion)
    server.start_io()
