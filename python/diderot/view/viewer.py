"""What to build and run next, and the state that every page shows. One job runs at a time, on a thread."""

import asyncio
import math
import os
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._errors import Error, RunError
from .._results import Outputs
from .builds import Build, build, module_paths, with_warnings
from .controls import control_of, has_camera, is_locked, is_resolution
from .options import Invocation, OptionError, Words, value_of, words_of
from .outputs import Output

DRAFT_SECONDS = 0.045  # that a draft should take, which leaves the browser its share of a tenth of a second
LEAST_DRAFT_PIXELS = 48
WATCH_SECONDS = 0.1

Stamps = dict[str, tuple[int, ...] | None]


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Frame:
    """The results of the last run that reached its end."""

    number: int
    outputs: dict[str, Output]
    warnings: list[str]
    seconds: float
    build: Build
    values: dict[str, Words]  # that were asked for
    used: dict[str, Words]  # the same, but for a draft's resolution

    @property
    def is_draft(self) -> bool:
        return self.used != self.values

    @property
    def draft_scale(self) -> float:
        """The share of the resolution that the next draft can afford."""
        used, values = self.used, self.values
        own = min((int(used[name][0]) / int(values[name][0]) for name in used if used[name] != values[name]), default=1)
        return own * min(2, math.sqrt(DRAFT_SECONDS / self.seconds))


class Viewer:
    def __init__(self, invocation: Invocation):
        self.invocation = invocation
        self.frame: Frame | None = None
        self.listeners: set[asyncio.Event] = set()  # each is set when the state changes
        self._build: Build | None = None
        self._changed: dict[str, Words] = {}  # the values that pages have set
        self._stamps: Stamps = {}
        self._is_stale = False
        self._wanted = asyncio.Event()
        self._request = self._answered = ""
        self._wants_draft = False
        self._busy = ""
        self._errors = {"build": "", "run": ""}
        self._warnings: dict[str, list[str]] = {"build": [], "run": []}

    # ---- Pages ----

    def _values(self) -> dict[str, Words]:
        return (self._build.start if self._build else {}) | self._changed

    def _controls(self) -> list[dict[str, Any]]:
        if not self._build:
            return []
        inputs, files = self._build.program.inputs, self._build.given.files
        start, camera = self._build.start | {name: [path] for name, path in files.items()}, has_camera(inputs)
        return [control_of(variable, start.get(name, []), camera) for name, variable in inputs.items()]

    def state(self) -> dict[str, Any]:
        frame = self.frame
        return {
            "path": self.invocation.path,
            "controls": self._controls(),
            "changed": self._changed,
            "request": self._request,
            "answered": self._answered,
            "busy": self._busy,
            "error": self._errors["build"] or self._errors["run"],
            "warnings": self._warnings["build"] + self._warnings["run"],
            "frame": frame
            and {
                "number": frame.number,
                "seconds": frame.seconds,
                "draft": frame.is_draft,
                "outputs": [output.summary() for output in frame.outputs.values()],
            },
        }

    def request(self, name: str, changes: Mapping[str, Words | None], draft: bool) -> None:
        """Run with these values changed, or with None put back. If any is refused, nothing changes."""
        changed = dict(self._changed)
        for input_name, words in changes.items():
            if words is None:
                changed.pop(input_name, None)
            else:
                changed[input_name] = self._checked(input_name, words)
        self._changed, self._request, self._wants_draft = changed, name, draft
        self._wanted.set()

    def _checked(self, name: str, words: Words) -> Words:
        variable = self._build.program.inputs.get(name) if self._build else None
        if variable is None:
            raise OptionError(f"there is no input '{name}'")
        if is_locked(variable):
            raise OptionError(f"{name} can name a file, so only the command line sets it")
        return words_of(value_of(variable, words))

    def _announce(self, busy: str) -> None:
        self._busy = busy
        for listener in self.listeners:
            listener.set()

    def _report(self, job: str, error: str, warnings: list[str]) -> None:
        """The terminal gets each message once, however many runs repeat it."""
        for message in filter(None, [*warnings, error]):
            if message not in [self._errors[job], *self._warnings[job]]:
                print(message, file=sys.stderr, flush=True)
        self._errors[job], self._warnings[job] = error, warnings

    # ---- Building ----

    def _build_now(self) -> tuple[Build, list[str]]:
        path = self.invocation.path
        stamps = {path: _stamp(path)}  # before it is read, so that no save is missed
        self._stamps = stamps | {module: _stamp(module) for module in module_paths(self.invocation) if module != path}
        return with_warnings(lambda: build(self.invocation, self._build))

    async def rebuild(self, first: bool = False) -> None:
        """A wrong source can be mended while the viewer runs, but a wrong command line cannot."""
        self._is_stale = False
        self._announce("building")
        try:
            self._build, warnings = await asyncio.to_thread(self._build_now)
        except Error as error:
            if first and isinstance(error, OptionError | RunError):
                raise
            self._report("build", str(error), [])
        else:
            self._report("build", "", warnings)
            self._keep_what_still_fits()
            self._wanted.set()

    def _keep_what_still_fits(self) -> None:
        changed, self._changed = self._changed, {}
        for name, words in changed.items():
            try:
                self._changed[name] = self._checked(name, words)
            except OptionError:
                pass

    async def _watch(self) -> None:
        """Wait for a change to hold still, as an editor may save in several steps."""
        seen: Stamps = {}
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            before, seen = seen, {path: _stamp(path) for path in self._stamps}
            if seen == before != self._stamps and self._busy != "building":
                self._is_stale = True
                self._wanted.set()

    # ---- Running ----

    def _drafted(self, built: Build, values: dict[str, Words]) -> dict[str, Words]:
        """With fewer pixels, if the program makes a picture and has been slow."""
        if not (self.frame and any(output.forms[0] == "picture" for output in self.frame.outputs.values())):
            return values
        sizes = {name: int(words[0]) for name, words in values.items() if is_resolution(built.program.inputs[name])}
        scale = min(1, max(self.frame.draft_scale, LEAST_DRAFT_PIXELS / max([1, *sizes.values()])))
        return values | {name: [str(math.ceil(size * scale))] for name, size in sizes.items()}

    async def _call(self, built: Build, values: dict[str, Words]) -> tuple[Outputs, list[str]] | None:
        """None if something newer was wanted before it ended."""
        inputs = {name: value_of(built.program.inputs[name], words) for name, words in values.items()}
        job = asyncio.get_running_loop().run_in_executor(None, with_warnings, lambda: built.session(**inputs))
        newer: asyncio.Future[Any] = asyncio.ensure_future(self._wanted.wait())
        try:
            await asyncio.wait([job, newer], return_when=asyncio.FIRST_COMPLETED)
        finally:
            newer.cancel()
            stopped = not job.done()
            while not job.done():  # again and again, as a call that has just begun clears a stop
                built.session.stop()
                await asyncio.wait([job], timeout=0.01)
            failed = job.exception() is not None
        return None if stopped and failed else job.result()

    async def _run(self, built: Build) -> None:
        request, values = self._request, self._values()
        used = self._drafted(built, values) if self._wants_draft else values
        if self.frame and self.frame.build is built and self.frame.values == self.frame.used == values:
            self._report("run", "", self.frame.warnings)
            self._answered = request
            return
        self._announce("running")
        began = time.perf_counter()
        try:
            outcome = await self._call(built, used)
        except Error as error:
            self._report("run", str(error), [])
        else:
            if outcome is None:
                return
            (results, warnings), seconds = outcome, time.perf_counter() - began
            outputs = {name: Output(built.program.outputs[name], value) for name, value in results.items()}
            number = self.frame.number + 1 if self.frame else 1
            self.frame = Frame(number, outputs, warnings, seconds, built, values, used)
            self._report("run", "", warnings)
        self._answered = request

    async def work(self) -> None:
        """Until it is cancelled, which stops the run in progress."""
        watcher = asyncio.create_task(self._watch())
        try:
            while True:
                if not self._wanted.is_set():
                    self._announce("")
                await self._wanted.wait()
                if self._is_stale:
                    await self.rebuild()
                self._wanted.clear()
                if self._build:
                    await self._run(self._build)
        finally:
            watcher.cancel()
