"""Compare two commands of one thread on a host whose speed drifts.

They take short turns, so that both meet the same drift, and their CPU times are compared. The least of several elapsed
times would favour the shorter command, which more often fits into a quiet spell.
"""

from __future__ import annotations

import os
import signal
import statistics
import subprocess
import time
from pathlib import Path

TURN_SECONDS = 0.04  # long enough that filling the caches again costs little


class Repeater:
    """Runs a command again and again, a turn at a time."""

    def __init__(self, command: list[str], folder: Path) -> None:
        self.command, self.folder = command, folder
        self.process: subprocess.Popen[bytes] | None = None
        self.times: list[float] = []

    def take_turn(self) -> None:
        self.process = self.process or subprocess.Popen(self.command, cwd=self.folder, stdout=subprocess.DEVNULL)
        os.kill(self.process.pid, signal.SIGCONT)
        time.sleep(TURN_SECONDS)
        os.kill(self.process.pid, signal.SIGSTOP)
        _, status, usage = os.wait4(self.process.pid, os.WUNTRACED)
        if os.WIFSTOPPED(status):
            return
        self.process.returncode = os.waitstatus_to_exitcode(status)
        if self.process.returncode != 0:
            raise subprocess.CalledProcessError(self.process.returncode, self.command)
        self.process = None
        self.times.append(usage.ru_utime + usage.ru_stime)

    def close(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()


def cpu_ratio(first: list[str], second: list[str], folder: Path, runs: int) -> float:
    """The first command's mean time over the second's, once each has run at least `runs` times."""
    sides = Repeater(first, folder), Repeater(second, folder)
    try:
        while min(len(side.times) for side in sides) < runs:
            for side in sides:
                side.take_turn()
    finally:
        for side in sides:
            side.close()
    return statistics.mean(sides[0].times) / statistics.mean(sides[1].times)
