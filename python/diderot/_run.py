"""A run that advances when it is told to."""

import operator
from collections.abc import Iterator

from ._errors import RunError
from ._library import World
from ._results import Outputs


def _count(name: str, value: int, least: int, bits: int) -> int:
    if not least <= operator.index(value) < 2**bits:
        raise ValueError(f"{name} must be from {least} to 2**{bits} - 1, not {value}")
    return operator.index(value)


class Run:
    """What `Program.start` gives. Its memory is freed by `close`, by `with`, or with its last reference."""

    def __init__(self, world: World):
        self._open_world: World | None = world

    @property
    def _world(self) -> World:
        if self._open_world is None:
            raise RunError("the run has been closed")
        return self._open_world

    def close(self) -> None:
        self._open_world = None

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def steps(self) -> int:
        """The super-steps run so far."""
        return int(self._world.ask("num_steps"))

    @property
    def active(self) -> int:
        """The number of strands that are still running."""
        return int(self._world.ask("num_active_strands"))

    @property
    def stable(self) -> int:
        """The number of strands that have stabilized."""
        return int(self._world.ask("num_stable_strands"))

    def step(self, count: int = 1) -> int:
        """Run up to `count` more super-steps, and say how many ran: 0 once no strand is active."""
        world, count = self._world, _count("count", count, 1, 32)
        return int(world.attend(lambda: world.call("run", count)))

    def finish(self, limit: int = 0) -> Outputs:
        """Run to the end, or until `limit` super-steps have run in all, and give the outputs."""
        world, limit = self._world, _count("limit", limit, 0, 64)
        world.attend(lambda: world.call("finish", limit))
        return self.outputs()

    def outputs(self) -> Outputs:
        """The outputs as they are now: of all an array's strands, or of a collection's stable ones."""
        world = self._world
        return world.attend(lambda: world.outputs(snapshot=False))

    def snapshot(self) -> Outputs:
        """The outputs of all the strands that are alive."""
        world = self._world
        return world.attend(lambda: world.outputs(snapshot=True))

    def frames(self, every: int = 1) -> Iterator[Outputs]:
        """A snapshot now, and after each `every` super-steps until no strand is active."""
        yield self.snapshot()
        while self.step(every):
            yield self.snapshot()

    __iter__ = frames
