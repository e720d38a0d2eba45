"""Simulates an episode again, and compares the physics and the outcome.

A walking robot is chaotic: rounding that differs between CPUs grows until the paths part. So the episode
is simulated again in windows of one second, each from an exact snapshot. Inside a window, the simulation
is put back on the stored row whenever it has drifted, and the drifts are added up. Rounding adds almost
nothing to that sum; a state that physics did not produce adds its whole distance.
"""

import numpy as np

from mate_data.episode.joint_episode import JointEpisode
from mate_data.verification.mismatch import Mismatch
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.observations.observer import Observer
from mate_envs.rendering.renderer_cache import RendererCache
from mate_envs.sim.simulation import Simulation

#: The most that any coordinate (metres, radians, quaternion entries) may drift within one window.
TOLERANCE = 0.02
#: Drift below these comes from the float32 of the stored rows.
POSITION_ROUNDING, _SPEED_ROUNDING = 1e-5, 1e-3
#: On another CPU, a threshold may be crossed this many ticks sooner or later.
GRACE_TICKS = 10
#: On another CPU, a contact may begin one physics step sooner, which changes speeds a lot. But a speed that is off
#: has moved something: by 5 ms times its error, or about half of that in a quaternion. This allows ten times less.
_SPEED_ERROR_PER_DRIFT = 2000


class Rerun:
    """``run`` raises a ``Mismatch``, or fills in what the simulation gives for each stored row."""

    def __init__(self, episode: JointEpisode, simulation: Simulation) -> None:
        self._episode = episode
        self.simulation = simulation
        self.observer = Observer(simulation.batch, RendererCache())
        self._actions = np.stack(
            [episode.actions[agent] for agent in simulation.index.agents], axis=1
        )
        self._snapshot_at = {row: i for i, row in enumerate(episode.snapshots["row"].tolist())}
        self._drift = np.zeros(simulation.model.nq)
        self.worst_drift = 0.0
        #: Whether every state came out bit for bit, as it does on the CPU that recorded the episode.
        self.is_exact = True
        #: By row and key, every robot's observation.
        self.observations: list[dict[str, Array]] = []
        #: These two go on for a few ticks if the rules end the rerun later than the episode.
        self.milestones: list[int] = []
        self.rewards: list[float] = []

    def run(self) -> None:
        simulation = self.simulation
        for row in range(0, len(self._episode) + 1, TICK_HZ):
            if row not in self._snapshot_at:
                raise Mismatch(row, "its snapshot is missing")
        simulation.restore(self._snapshot(0))
        self._follow(0)
        self._finish_row(0)
        for row, actions in enumerate(self._actions, start=1):
            self.rewards.append(simulation.step(actions))
            self._follow(row)
            if row in self._snapshot_at:
                self._begin_window(row)
            self._finish_row(row)
        self._compare_outcome()

    def _snapshot(self, row: int) -> dict[str, Array]:
        return {
            name: stack[self._snapshot_at[row]] for name, stack in self._episode.snapshots.items()
        }

    def _begin_window(self, row: int) -> None:
        # Progress and marks run on from the start, so that no snapshot can vouch for them.
        kept = ("progress/", "physics/mocap")
        stored = {
            name: values
            for name, values in self._snapshot(row).items()
            if not name.startswith(kept)
        }
        self.simulation.restore(self.simulation.snapshot() | stored)
        self._drift[:] = 0
        self._follow(row)

    def _follow(self, row: int) -> None:
        """Compare the state with the stored row, and put it back there if it has drifted."""
        model, data = self.simulation.model, self.simulation.data
        qpos, qvel = self._episode.qpos[row], self._episode.qvel[row]
        if (data.qpos.astype(np.float32) == qpos).all() and (
            data.qvel.astype(np.float32) == qvel
        ).all():
            return
        self.is_exact = False
        drift = np.abs(data.qpos - qpos)
        speed_error = np.abs(data.qvel - qvel)
        if drift.max() < POSITION_ROUNDING and speed_error.max() < _SPEED_ROUNDING:
            return
        self._drift += drift
        self.worst_drift = max(self.worst_drift, float(self._drift.max()))
        if not self._drift.max() <= TOLERANCE:
            column = int(np.argmax(self._drift))
            joint = model.joint(int(np.searchsorted(model.jnt_qposadr, column, "right")) - 1)
            raise Mismatch(
                row,
                f"{joint.name} is {self._drift[column]:.3g} from the physics (limit {TOLERANCE})",
            )
        if not speed_error.max() <= TOLERANCE + _SPEED_ERROR_PER_DRIFT * drift.max():
            column = int(np.argmax(speed_error))
            joint = model.joint(int(model.dof_jntid[column]))
            raise Mismatch(
                row, f"the speed of {joint.name} is {speed_error[column]:.3g} from the physics"
            )
        data.qpos = qpos
        data.qvel = qvel
        self.simulation.sense()

    def _finish_row(self, row: int) -> None:
        episode, simulation = self._episode, self.simulation
        world = simulation.world
        for name, poses in episode.objects.items():
            if not np.abs(world.position(name)[0] - poses[row, :3]).max() <= TOLERANCE:
                raise Mismatch(row, f"the stored position of {name} is not where the scene has it")
            if not np.abs(world.quat(name)[0] - poses[row, 3:]).max() <= TOLERANCE:
                raise Mismatch(
                    row, f"the stored orientation of {name} is not the one that the scene has"
                )
        if simulation.ended and row < len(episode) - GRACE_TICKS:
            raise Mismatch(
                row,
                f"the episode ends here ({simulation.failure or 'success'}), but goes on",
            )
        self.observations.append(dict(self.observer.vectors()))
        self.milestones.append(int(world.milestone[0]))

    def _compare_outcome(self) -> None:
        episode = self._episode
        simulation = self.simulation
        for _ in range(GRACE_TICKS if episode.terminated else 0):
            if not simulation.ended:
                self.rewards.append(self.simulation.step(self._actions[-1]))
                self.milestones.append(simulation.milestone)
        success = simulation.succeeded
        failure = simulation.failure
        if success != episode.success or (episode.terminated and failure != episode.failure):
            stored = "success" if episode.success else episode.failure or "no success"
            found = "success" if success else failure or "no success"
            raise Mismatch(len(episode), f"it is stored as {stored}, but the rules give {found}")
