"""Composes robots and props into one MJCF text.

Simulation, storage and rendering all start from that text.
"""

from collections.abc import Sequence

import mujoco

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import InputError
from mate_envs.robot import g1
from mate_envs.robot.hardware import DEFAULT_HARDWARE, Hardware
from mate_envs.robot.model import robot_spec, set_gains
from mate_envs.scene.assets import check_assets
from mate_envs.scene.props import Prop
from mate_envs.scene.randomization import Randomization, as_sampled
from mate_envs.scene.randomized_spec import apply_randomization
from mate_envs.scene.source import SceneSource

#: How many steps the physics takes in one tick.
SUBSTEPS = 4

_BODY = mujoco.mjtObj.mjOBJ_XBODY
_SITE = mujoco.mjtObj.mjOBJ_SITE
_FRAME_SENSORS = {
    "position": mujoco.mjtSensor.mjSENS_FRAMEPOS,
    "x_axis": mujoco.mjtSensor.mjSENS_FRAMEXAXIS,
    "z_axis": mujoco.mjtSensor.mjSENS_FRAMEZAXIS,
    "velocity": mujoco.mjtSensor.mjSENS_FRAMELINVEL,
    "spin": mujoco.mjtSensor.mjSENS_FRAMEANGVEL,
    "quat": mujoco.mjtSensor.mjSENS_FRAMEQUAT,
}


def build_scene(
    agents: Sequence[str],
    props: Sequence[Prop],
    randomization: Randomization | None = None,
    gains: tuple[Array, Array] = (g1.KP, g1.KD),
    hardware: Hardware = DEFAULT_HARDWARE,
) -> SceneSource:
    """Build a scene. Its robots stand at the origin until they are placed.

    Args:
        agents: The names of the robots.
        props: The room and everything in it.
        randomization: Sampled sizes, colours, masses, frictions and gain errors.
        gains: The stiffness (N m/rad) and damping (N m s/rad) of each robot's 43 servos.
        hardware: How the robots differ from Menagerie's model.

    Returns:
        The MJCF text and its assets.
    """
    randomization = randomization or {}
    spec = _empty_scene()
    try:
        for prop in props:
            _add_prop(spec, prop, randomization)
        # Robots come last, since the solver eliminates the last bodies first. A load that came
        # last would couple all the robots that hold it.
        for agent in agents:
            _add_robot(spec, agent, randomization, gains, hardware)
        apply_randomization(spec, randomization)
        _add_frame_sensors(spec, agents, [prop.name for prop in props])
        _add_gravity_sensors(spec, agents)
        check_assets(spec.assets)
        spec.compile()
    except ValueError as error:
        raise InputError(f"The task's props do not make a valid scene: {error}") from error
    return SceneSource(spec.to_xml(), dict(spec.assets))


def set_physics(spec: mujoco.MjSpec) -> None:
    """Give `spec` MATE's time step and solver settings."""
    spec.option.timestep = TICK_S / SUBSTEPS
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # With the default friction cone, a held bottle creeps out of the hand.
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10


def _empty_scene() -> mujoco.MjSpec:
    spec = mujoco.MjSpec()
    spec.modelname = "mate"
    spec.compiler.degree = False
    set_physics(spec)
    spec.visual.headlight.ambient = [0.5] * 3
    spec.visual.headlight.diffuse = [0.3] * 3
    spec.visual.headlight.specular = [0] * 3
    spec.stat.extent = 4
    spec.stat.center = (0, 0, 0.7)
    spec.visual.map.znear = 0.005
    spec.visual.map.zfar = 5
    return spec


def _add_prop(spec: mujoco.MjSpec, prop: Prop, randomization: Randomization) -> None:
    body = spec.worldbody.add_body(name=prop.name)
    as_sampled(prop, randomization).build(body, spec)


def _add_robot(
    spec: mujoco.MjSpec,
    agent: str,
    randomization: Randomization,
    gains: tuple[Array, Array],
    hardware: Hardware,
) -> None:
    robot = robot_spec()
    hardware.apply(robot)
    spec.attach(robot, prefix=f"{agent}/", frame=spec.worldbody.add_frame())
    kp, kd = gains
    errors = randomization.get("robots", {}).get(agent)
    if errors:
        kp = kp * errors["kp"]
        kd = kd * errors["kd"]
    set_gains(spec, kp, kd, f"{agent}/")


def _add_frame_sensors(spec: mujoco.MjSpec, agents: Sequence[str], props: Sequence[str]) -> None:
    frames = {name: (_BODY, name) for name in props}
    frames |= {agent: (_BODY, f"{agent}/pelvis") for agent in agents}
    frames |= {f"{agent}/torso": (_BODY, f"{agent}/torso_link") for agent in agents}
    frames |= {site.name: (_SITE, site.name) for site in spec.sites if site.name}
    for quantity, kind in _FRAME_SENSORS.items():
        for frame, (objtype, objname) in frames.items():
            spec.add_sensor(name=f"{quantity}:{frame}", type=kind, objtype=objtype, objname=objname)


def _add_gravity_sensors(spec: mujoco.MjSpec, agents: Sequence[str]) -> None:
    """Each measures the z axis of a site that points down, in the frame of a robot's pelvis."""
    spec.worldbody.add_site(name="down", quat=(0, 1, 0, 0), group=5)
    for agent in agents:
        spec.add_sensor(
            name=f"gravity:{agent}",
            type=_FRAME_SENSORS["z_axis"],
            objtype=_SITE,
            objname="down",
            reftype=_BODY,
            refname=f"{agent}/pelvis",
        )
