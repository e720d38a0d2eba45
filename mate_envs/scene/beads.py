"""Beads: small balls that are poured, and that no hand holds."""

from dataclasses import dataclass

import mujoco

from mate_envs.scene.shapes import Vector, sphere

_GLASS_KG_M3 = 2500


@dataclass(frozen=True)
class Bead:
    """A glass ball that moves freely. `starts_in` makes the starts of several in a container.

    Its frame `<name>` is its centre. It slides without friction where a real one would roll.

    A task may have many, so a bead counts for less than other props. It supports nothing, makes
    no events, and has only its position in `environment_state`. Rules can ask where it is, whether
    it is `inside` a container, and what it is `touching`.

    Attributes:
        name: The name of the prop and its frame.
        diameter_m: Its diameter. A smaller bead passes through a thin wall at a lower speed.
        colour: RGB, from 0 to 1.
    """

    name: str
    diameter_m: float = 0.015
    colour: Vector = (0.85, 0.1, 0.15)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the bead to `body` in the scene `spec`."""
        body.add_freejoint(name=self.name)
        ball = sphere(
            body,
            self.diameter_m,
            (0, 0, 0),
            self.colour,
            name=_geom_name(self.name),
            density=_GLASS_KG_M3,
            solref=(0.01, 1),
        )
        # Friction would make a step much slower, and each bounce would start a chaotic spin.
        ball.condim = 1
        ball.priority = 1


def _geom_name(prop: str) -> str:
    return f"{prop}/is_bead"


def is_bead(model: mujoco.MjModel, prop: str) -> bool:
    """Whether `prop` is a `Bead`. The `model` alone says so, since a stored scene has no task."""
    return mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, _geom_name(prop)) >= 0
