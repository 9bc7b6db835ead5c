"""The compiler's messages, as diagnostics of the file that was checked."""

from collections.abc import Sequence

from lsprotocol import types

from .report import Message, Place, Report

SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
NEEDLESS = ("unused", "unreachable")


def _groups(messages: Sequence[Message]) -> list[list[Message]]:
    """Each error or warning, and then its notes and hints."""
    groups: list[list[Message]] = []
    for message in messages:
        if message.name:
            groups.append([message])
        elif groups:
            groups[-1].append(message)
    return groups


def _import_of(report: Report, file: int) -> Place:
    """The import in file 0 that leads to the module; or else the top of file 0."""
    wanted = [file]
    for module in wanted:
        for at, declared in report.references.items():
            if declared == (module, 0, 0):
                if at.file == 0:
                    return at
                if at.file not in wanted:
                    wanted.append(at.file)
    return Place(0, 0, 0)


def _diagnostic(report: Report, first: Message, *rest: Message) -> types.Diagnostic:
    at, lines = first.at, [first.text, *(f"hint: {m.text}" for m in rest if m.severity == "hint")]
    notes = [m for m in rest if m.severity == "note"]
    # Many editors show no related information, so the message has the notes too.
    lines += [f"note: {_line_name(report, m.at)}: {m.text}" for m in notes]
    if at.file != 0:
        lines[0] = f"{_line_name(report, at)}: {first.text}"
        at = _import_of(report, at.file)
        notes.insert(0, first)
    return types.Diagnostic(
        range=report.own.range(at.start, at.end),
        message="\n".join(lines),
        severity=SEVERITIES[first.severity],
        code=first.name,
        source="diderotc",
        tags=[types.DiagnosticTag.Unnecessary] if first.name in NEEDLESS else None,
        related_information=[types.DiagnosticRelatedInformation(report.location(m.at), m.text) for m in notes] or None,
    )


def _line_name(report: Report, at: Place) -> str:
    line = f"line {report.text(at.file).position(at.start).line + 1}"
    return f"{line} of {report.paths[at.file].rpartition('/')[2]}" if at.file else line


def diagnostics(report: Report) -> list[types.Diagnostic]:
    """A module's errors stand at its import. Its warnings are left for when it is open."""
    groups = _groups(report.messages)
    return [_diagnostic(report, *group) for group in groups if group[0].at.file == 0 or group[0].severity == "error"]
