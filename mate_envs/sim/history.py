"""Remembers the past states of a scene, so that an expert's script can be run over them again."""

from collections.abc import Callable
from functools import partial

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.sim.simulation import Simulation, new_batch
from mate_envs.sim.world import WorldState

#: Gives the state that a scene had when the bookmark was made.
Bookmark = Callable[[], WorldState]


class History:
    """Bookmarks the states of one scene.

    A state takes some kilobytes, which is too much to keep for every tick of a thousand scenes.
    So a larger batch keeps only actions, and simulates the states again if they are ever asked
    for. A batch of one keeps the states, because its user may write to `model` and `data`, which
    actions do not reproduce.

    Args:
        simulation: The scene.
    """

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._log: _ActionLog | None = None
        self._last_bookmark_tick = 0

    def bookmark(self) -> Bookmark:
        """Returns a bookmark of the present state."""
        if self._simulation.batch.count == 1:
            state = self._simulation.world.arrays
            return lambda: state
        if self._log is None:
            self._log = _ActionLog(self._simulation)
        self._last_bookmark_tick = self._simulation.tick
        return partial(self._log.state_after, len(self._log.actions))

    def on_start(self) -> None:
        """The scene was reset or restored."""
        self._log = None

    def on_tick(self, actions: Array) -> None:
        """The scene has run a tick with these `actions`."""
        if self._log is None:
            return
        self._log.actions.append(actions.copy())
        if self._simulation.tick - self._last_bookmark_tick > TICK_HZ:
            self._log = None  # nobody is following, so the log need not grow


class _ActionLog:
    """A snapshot of a scene, and the actions of the ticks since."""

    def __init__(self, simulation: Simulation) -> None:
        self.actions: list[Array] = []
        self._config = simulation.batch.config
        self._scene = simulation.scene
        self._snapshot = simulation.snapshot()
        self._states = [simulation.world.arrays]

    def state_after(self, ticks: int) -> WorldState:
        if ticks >= len(self._states):
            self._catch_up()
        return self._states[ticks]

    def _catch_up(self) -> None:
        replica = new_batch(self._config, self._scene)[0]
        replica.restore(self._snapshot)
        for actions in self.actions[len(self._states) - 1 :]:
            replica.step(actions)
            self._states.append(replica.world.arrays)
        self._snapshot = replica.snapshot()
