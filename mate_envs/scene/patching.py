"""Makes a randomised scene's model by changing the numbers in a copy of a compiled one.

Most of the time of compiling a scene goes to its robots. So only the props are compiled, since a
user's prop may do anything with its size, and the robots' numbers are written directly.

The result equals, bit for bit, the model that the scene's MJCF gives. Stored episodes depend on
that. Only `meanmass` and `meansize` in `model.stat` differ, which scale the viewer's arrows.
"""

import copy

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot.model import robot_model
from mate_envs.scene.index import SceneIndex
from mate_envs.scene.randomization import RobotDynamics
from mate_envs.scene.randomized_spec import robot_friction

#: These depend on the whole scene, and `mj_setConst` computes them.
_DERIVED = ("body_subtreemass", "cam_poscom0", "light_poscom0")
_DIGITS_IN_MJCF = 6


class ModelPatcher:
    """Holds a compiled scene, and gives copies of it with other props and robot dynamics.

    Args:
        model: The scene, without randomisation.
        props: The same scene without its robots. They come last in `model`.
        gains: The stiffness and the damping of a robot's servos in `model`.
    """

    def __init__(
        self, model: mujoco.MjModel, props: mujoco.MjModel, gains: tuple[Array, Array]
    ) -> None:
        self._model = model
        self._gains = gains
        self._index = SceneIndex(model)
        self._scratch = mujoco.MjData(model)
        fields = {name: getattr(props, name) for name in dir(props) if not name.startswith("_")}
        self._sizes = {
            name: value for name, value in fields.items() if isinstance(value, int | bytes)
        }
        self._arrays = {
            name: value.tobytes() for name, value in fields.items() if isinstance(value, np.ndarray)
        }
        self._patchable = {name for name in self._arrays if _begins_with(model, props, name)}
        self._patchable.update(_DERIVED)
        self._has_own_masses = all(_has_own_masses(model, agent) for agent in self._index.agents)

    def patched(
        self, props: mujoco.MjModel, robots: dict[str, RobotDynamics]
    ) -> mujoco.MjModel | None:
        """Make the model of a randomised scene.

        Args:
            props: That scene, compiled without its robots.
            robots: What was sampled for its robots.

        Returns:
            A new model, or None if the props differ in more than their numbers, as another kind of
            object does, or if they change settings of the whole scene.
        """
        if robots and not self._has_own_masses:
            return None
        if any(getattr(props, name) != size for name, size in self._sizes.items()):
            return None
        changed = {
            name for name, known in self._arrays.items() if getattr(props, name).tobytes() != known
        }
        if not changed <= self._patchable:
            return None

        model = copy.copy(self._model)
        for name in changed:
            values = getattr(props, name)
            getattr(model, name)[: len(values)] = values
        model.vis.headlight.ambient = props.vis.headlight.ambient
        if model.opt != props.opt or model.vis != props.vis:
            return None
        for agent, dynamics in robots.items():
            self._set_robot_dynamics(model, agent, dynamics)
        mujoco.mj_setConst(model, self._scratch)
        # Some solvers scale their tolerance by this mean. cumsum adds in MuJoCo's order.
        model.stat.meaninertia = model.dof_M0.cumsum()[-1] / model.nv
        return model

    def _set_robot_dynamics(
        self, model: mujoco.MjModel, agent: str, dynamics: RobotDynamics
    ) -> None:
        """What `build_scene` does to a robot's spec."""
        bodies = _bodies_of(model, agent)
        robot = robot_model()
        model.body_mass[bodies] = _as_in_mjcf(robot.body_mass[1:] * dynamics["mass"])
        model.body_inertia[bodies] = _as_in_mjcf(robot.body_inertia[1:] * dynamics["mass"])
        for geom in np.flatnonzero(np.isin(model.geom_bodyid, bodies) & (model.geom_priority > 0)):
            link = model.body(model.geom_bodyid[geom]).name
            model.geom_friction[geom, 0] = robot_friction(dynamics, link)

        kp, kd = self._gains
        first_motor = self._index.motors.start + self._index.robots[agent] * len(kp)
        motors = slice(first_motor, first_motor + len(kp))
        stiffness = _as_in_mjcf(kp * dynamics["kp"])
        model.actuator_gainprm[motors, 0] = stiffness
        model.actuator_biasprm[motors, 1] = -stiffness
        model.actuator_biasprm[motors, 2] = -_as_in_mjcf(kd * dynamics["kd"])


def _bodies_of(model: mujoco.MjModel, agent: str) -> Array:
    return np.flatnonzero(model.body_rootid == model.body(f"{agent}/pelvis").id)


def _has_own_masses(model: mujoco.MjModel, agent: str) -> bool:
    """A robot has others if a prop sets an option of the compiler, such as `boundmass`."""
    bodies = _bodies_of(model, agent)
    robot = robot_model()
    has_masses = np.array_equal(model.body_mass[bodies], _as_in_mjcf(robot.body_mass[1:]))
    inertias = _as_in_mjcf(robot.body_inertia[1:])
    return has_masses and np.array_equal(model.body_inertia[bodies], inertias)


def _begins_with(model: mujoco.MjModel, props: mujoco.MjModel, name: str) -> bool:
    """Whether the array `name` of `model` has that of `props` as its first rows."""
    values = getattr(props, name)
    return np.array_equal(getattr(model, name)[: len(values)], values)


def _as_in_mjcf(values: Array) -> Array:
    """The numbers after they have been written to a scene's text and read back."""
    texts = [f"{value:.{_DIGITS_IN_MJCF}g}" for value in values.ravel().tolist()]
    return np.array(texts, float).reshape(values.shape)
