"""The names of the back ends, and what the batch on the CPU needs of its engine."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from mate_envs.base.arrays import Array
from mate_envs.scene.compiled import CompiledScene

#: The values of the option `physics`.
MUJOCO = "mujoco"
WARP = "warp"
#: The physical state of a scene. Snapshots hold it by these names, because the layout of MuJoCo's
#: own state vector changes between its versions.
PHYSICS_FIELDS = ("qpos", "qvel", "qacc_warmstart", "ctrl", "mocap_pos", "mocap_quat")


class Physics(Protocol):
    """Integrates a batch of scenes, which are numbered from 0. It knows no controller and no rule.

    The result in one scene must not depend on the others.
    """

    def load(self, env: int, scene: CompiledScene) -> None:
        """Give the number `env` to another `scene`, whose state has the same size."""

    def reset(self, env: int) -> None:
        """Put scene `env` into its default state, with no applied force."""

    def fields(self, env: int) -> Mapping[str, Array]:
        """Returns the live `PHYSICS_FIELDS` of scene `env`. Call `forward` after you write."""

    def forward(self, env: int, time_s: float) -> None:
        """Compute the poses and contacts of scene `env` from its fields, at the time `time_s`."""

    def set_motor_targets(self, envs: Sequence[int], targets: Array) -> None:
        """Tell the servos of the scenes `envs` their `targets`: (all scenes, motors), in rad."""

    def integrate(self, substeps: Mapping[int, int]) -> None:
        """Advance each scene in `substeps` by that many steps, and compute its new contacts."""

    def diverged(self, env: int) -> bool:
        """Whether scene `env` has blown up since the last `forward`. Its state is then lost."""

    def read(self, env: int, state: Array, touching: Array) -> None:
        """Copy scene `env` into its rows of a `WorldState`: `state` and `touching`."""
