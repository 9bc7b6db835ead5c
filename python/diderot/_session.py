"""Many runs that share their inputs."""

from collections.abc import Callable
from typing import Any

from ._errors import RunError
from ._library import World
from ._results import Outputs
from ._values import Variable


class Session:
    """What `Program.session` gives. Its memory is freed by `close`, by `with`, or with its last reference."""

    def __init__(self, world: World, understand: Callable[[dict[str, Any]], dict[Variable, Any]]):
        self._world: World | None = world
        self._understand = understand

    def __call__(self, /, **inputs: Any) -> Outputs:
        """Run to the end with these inputs changed, and the others as they were last given."""
        world, given = self._world, self._understand(inputs)
        if world is None:
            raise RunError("the session has been closed")

        def run() -> Outputs:
            world.call("restart")
            world.set_inputs(given, lend=False)
            return world.run_to_the_end()

        return world.attend(run)

    def stop(self) -> None:
        """Make the call that another thread is in, if any, raise a RunError soon."""
        if world := self._world:
            world.ask("stop")

    def close(self) -> None:
        self._world = None

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
