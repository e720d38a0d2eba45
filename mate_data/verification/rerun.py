"""Simulates an episode again, and compares the physics and the outcome.

A walking robot is chaotic: rounding that differs between CPUs grows until the paths part. So the
episode is simulated again in windows of one second, each from an exact snapshot. Inside a window,
the simulation is put back on the stored state whenever it has drifted, and the drifts are added up.
Rounding adds almost nothing to that sum. A state that physics did not produce adds its whole
distance.

Limits are tested as `not value <= limit`, so that a NaN fails too.
"""

from collections.abc import Callable

import numpy as np

from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.precision import Precision
from mate_data.recording.series import Series
from mate_data.recording.state_log import StateLog
from mate_data.verification.mismatch import Mismatch
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.observations.observer import Observer
from mate_envs.sim.simulation import Simulation, Snapshot
from mate_envs.sim.world import World

#: The most that any coordinate (metres, radians, quaternion entries) may drift within one window.
TOLERANCE = 0.02
#: Drift below these comes from the rounding of the stored states.
POSITION_ROUNDING = 1e-5
_SPEED_ROUNDING = 1e-3
#: On another CPU, a threshold may be crossed this many ticks sooner or later.
GRACE_TICKS = 10
#: On another CPU, a contact may begin one physics step sooner, which changes speeds a lot. But a
#: speed that is off has moved something: by 5 ms times its error, or about half of that in a
#: quaternion. This allows ten times less.
_SPEED_ERROR_PER_DRIFT = 2000
#: The task's progress and the marks run on from the start, so that no snapshot can vouch for them.
_NEVER_RESTORED = ("progress/", "physics/mocap")


def _outcome_text(success: bool, failure: str) -> str:
    if success:
        return "success"
    return failure or "no success"


def _is_stored_as(values: Array, stored: Array, rounded: Callable[[Array], Array]) -> bool:
    """A file may hold more digits than `Precision` keeps."""
    unrounded = values.astype(np.float32)
    if unrounded.tobytes() == stored.tobytes():  # the usual case, and much faster to test
        return True
    return np.array_equal(rounded(values), stored) or np.array_equal(unrounded, stored)


def _differ(found: Array, stored: Array) -> Array:
    """For each row, whether any entry is off by more than the tolerance."""
    return ~(np.abs(found - stored).max(axis=1) <= TOLERANCE)


class Rerun:
    """One simulation of a stored episode's actions. `run` fills in the attributes.

    Args:
        episode: A simulated episode.
        simulation: Its scene, with its walker.

    Attributes:
        simulation: The scene.
        observer: What the robots observe in it.
        worst_drift: The largest sum of drifts of any coordinate in any window.
        is_exact: Whether every state came out bit for bit, as on the CPU that recorded it.
        observations: By key, the robots' observations, of shape (states, robots, entries).
        milestones: How many milestones are reached in each state.
        rewards: The reward of each tick. These and `milestones` go on for a few ticks if the rules
            end the rerun later than the episode.
    """

    def __init__(self, episode: JointEpisode, simulation: Simulation) -> None:
        self.simulation = simulation
        self.observer = Observer(simulation.batch)
        self.worst_drift = 0.0
        self.is_exact = True
        self.observations: dict[str, Array] = {}
        self.milestones: list[int] = []
        self.rewards: list[float] = []

        self._episode = episode
        self._precision = Precision(simulation)
        by_robot = [episode.actions[agent] for agent in simulation.index.agents]
        self._actions = np.stack(by_robot, axis=1)
        snapshot_ticks = episode.snapshots["row"].tolist()
        self._snapshot_numbers = {t: number for number, t in enumerate(snapshot_ticks)}
        self._window_drift = np.zeros(simulation.model.nq)
        self._log = StateLog(simulation, self.observer)
        self._observed = Series()

    def run(self) -> None:
        """Simulate the whole episode. Raises a `Mismatch` where the stored one is wrong."""
        for t in range(0, len(self._episode) + 1, TICK_HZ):
            if t not in self._snapshot_numbers:
                raise Mismatch(t, "its snapshot is missing")
        self.simulation.restore(self._snapshot(0))
        try:
            self._simulate()
        except Mismatch:
            self._evaluate_log()  # an object that was wrong before is the one to report
            raise
        self._evaluate_log()
        self.observations = self._observed.arrays()
        self._compare_outcome()

    def _simulate(self) -> None:
        self._compare_state(0)
        self._finish_state(0)
        for t, actions in enumerate(self._actions, start=1):
            self.rewards.append(self.simulation.step(actions))
            self._compare_state(t)
            if t in self._snapshot_numbers:
                self._begin_window(t)
            self._finish_state(t)

    def _snapshot(self, t: int) -> Snapshot:
        number = self._snapshot_numbers[t]
        return {name: stack[number] for name, stack in self._episode.snapshots.items()}

    def _begin_window(self, t: int) -> None:
        snapshot = self.simulation.snapshot()
        for name, values in self._snapshot(t).items():
            if not name.startswith(_NEVER_RESTORED):
                snapshot[name] = values
        self.simulation.restore(snapshot)
        self._window_drift[:] = 0
        self._compare_state(t)

    def _compare_state(self, t: int) -> None:
        """Compare the state with the stored one, and put it back there if it has drifted."""
        data = self.simulation.data
        qpos = self._episode.qpos[t]
        qvel = self._episode.qvel[t]
        has_same_positions = _is_stored_as(data.qpos, qpos, self._precision.positions)
        has_same_speeds = _is_stored_as(data.qvel, qvel, self._precision.speeds)
        if has_same_positions and has_same_speeds:
            return
        self.is_exact = False
        drift = np.abs(data.qpos - qpos)
        speed_error = np.abs(data.qvel - qvel)
        if drift.max() < POSITION_ROUNDING and speed_error.max() < _SPEED_ROUNDING:
            return
        self._add_drift(t, drift)
        self._check_speeds(t, speed_error, drift.max())
        data.qpos = qpos
        data.qvel = qvel
        self.simulation.sense()

    def _add_drift(self, t: int, drift: Array) -> None:
        self._window_drift += drift
        largest = float(self._window_drift.max())
        self.worst_drift = max(self.worst_drift, largest)
        if not largest <= TOLERANCE:
            model = self.simulation.model
            column = np.argmax(self._window_drift)
            joint = int(np.searchsorted(model.jnt_qposadr, column, "right")) - 1
            name = model.joint(joint).name
            raise Mismatch(t, f"{name} is {largest:.3g} from the physics (limit {TOLERANCE})")

    def _check_speeds(self, t: int, speed_error: Array, drift: float) -> None:
        largest = speed_error.max()
        if not largest <= TOLERANCE + _SPEED_ERROR_PER_DRIFT * drift:
            model = self.simulation.model
            joint = int(model.dof_jntid[np.argmax(speed_error)])
            name = model.joint(joint).name
            raise Mismatch(t, f"the speed of {name} is {largest:.3g} from the physics")

    def _finish_state(self, t: int) -> None:
        simulation = self.simulation
        self._log.add()
        if simulation.ended and t < len(self._episode) - GRACE_TICKS:
            outcome = simulation.failure or "success"
            raise Mismatch(t, f"the episode ends here ({outcome}), but goes on")
        if len(self._log) == TICK_HZ:
            self._evaluate_log()

    def _evaluate_log(self) -> None:
        if not len(self._log):
            return
        world, observations = self._log.take()
        self._compare_objects(world, first_tick=len(self.milestones))
        self._observed.extend(observations)
        self.milestones += world.milestone.tolist()

    def _compare_objects(self, world: World, first_tick: int) -> None:
        """Compare the objects' poses in successive states with the stored ones."""
        ticks = slice(first_tick, first_tick + len(world.state))
        wrong_ticks = {}
        for name, poses in self._episode.objects.items():
            problem = f"the stored position of {name} is not where the scene has it"
            wrong_ticks[problem] = _differ(world.position(name), poses[ticks, :3])
            problem = f"the stored orientation of {name} is not the one that the scene has"
            wrong_ticks[problem] = _differ(world.quat(name), poses[ticks, 3:])
        mismatches = [
            Mismatch(first_tick + int(is_wrong.argmax()), problem)
            for problem, is_wrong in wrong_ticks.items()
            if is_wrong.any()
        ]
        if mismatches:
            raise min(mismatches, key=lambda mismatch: mismatch.tick)

    def _compare_outcome(self) -> None:
        episode = self._episode
        simulation = self.simulation
        if episode.terminated:
            self._run_on_until_end()
        has_other_failure = episode.terminated and simulation.failure != episode.failure
        if simulation.succeeded != episode.success or has_other_failure:
            stored = _outcome_text(episode.success, episode.failure)
            found = _outcome_text(simulation.succeeded, simulation.failure)
            raise Mismatch(len(episode), f"it is stored as {stored}, but the rules give {found}")

    def _run_on_until_end(self) -> None:
        for _ in range(GRACE_TICKS):
            if self.simulation.ended:
                return
            self.rewards.append(self.simulation.step(self._actions[-1]))
            self.milestones.append(self.simulation.milestone)
