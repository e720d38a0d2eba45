"""Composes robots and props into one MJCF text. Simulation, storage and rendering all start from that text."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from typing import Any

import mujoco

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import InputError
from mate_envs.robot import g1
from mate_envs.robot.hardware import DEFAULT_HARDWARE, Hardware
from mate_envs.robot.model import robot_spec, set_gains
from mate_envs.scene.props import Prop
from mate_envs.scene.randomized_spec import apply_randomization

SUBSTEPS = 4

_BODY, _SUBTREE, _SITE = (
    mujoco.mjtObj.mjOBJ_BODY,
    mujoco.mjtObj.mjOBJ_XBODY,
    mujoco.mjtObj.mjOBJ_SITE,
)
_FRAME_SENSORS = {
    "position": mujoco.mjtSensor.mjSENS_FRAMEPOS,
    "x_axis": mujoco.mjtSensor.mjSENS_FRAMEXAXIS,
    "z_axis": mujoco.mjtSensor.mjSENS_FRAMEZAXIS,
    "velocity": mujoco.mjtSensor.mjSENS_FRAMELINVEL,
    "spin": mujoco.mjtSensor.mjSENS_FRAMEANGVEL,
    "quat": mujoco.mjtSensor.mjSENS_FRAMEQUAT,
}
_Target = tuple[mujoco.mjtObj, str]


def set_physics(spec: mujoco.MjSpec) -> None:
    """Our solver settings. With the default friction cone, a held bottle creeps out of the hand."""
    spec.option.timestep = TICK_S / SUBSTEPS
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10


def _add_frame_sensors(spec: mujoco.MjSpec, agents: Sequence[str], props: Sequence[str]) -> None:
    frames: dict[str, _Target] = {name: (_SUBTREE, name) for name in props}
    frames |= {agent: (_SUBTREE, f"{agent}/pelvis") for agent in agents}
    frames |= {f"{agent}/torso": (_SUBTREE, f"{agent}/torso_link") for agent in agents}
    frames |= {site.name: (_SITE, site.name) for site in spec.sites if site.name}
    for (quantity, kind), (frame, (objtype, objname)) in product(
        _FRAME_SENSORS.items(), frames.items()
    ):
        spec.add_sensor(name=f"{quantity}:{frame}", type=kind, objtype=objtype, objname=objname)
    spec.worldbody.add_site(name="down", quat=(0, 1, 0, 0), group=5)
    spec.add_sensor(name="zero:", type=_FRAME_SENSORS["position"], objtype=_SITE, objname="down")
    for agent in agents:
        seen_from = {"reftype": _SUBTREE, "refname": f"{agent}/pelvis"}
        spec.add_sensor(
            name=f"gravity:{agent}",
            type=_FRAME_SENSORS["z_axis"],
            objtype=_SITE,
            objname="down",
            **seen_from,
        )


def _add_contact_sensors(spec: mujoco.MjSpec, agents: Sequence[str], props: Sequence[str]) -> None:
    solid = [
        name for name in props if any(geom.contype for geom in spec.body(name).find_all("geom"))
    ]
    movable = [name for name in solid if spec.body(name).find_all("joint")]
    things: dict[str, _Target] = {agent: (_SUBTREE, f"{agent}/pelvis") for agent in agents}
    things |= {name: (_SUBTREE, name) for name in solid}
    pairs = [pair for pair in combinations(things, 2) if {*agents, *movable} & set(pair)]
    for agent, side in product(agents, g1.SIDES):
        parts = {
            part: (_SUBTREE, f"{agent}/{side}_{link}") for part, link in g1.FINGER_LINKS.items()
        }
        for part, target in {**parts, "palm": (_BODY, f"{agent}/{side}_wrist_yaw_link")}.items():
            things[f"{agent}/{side}_{part}"] = target
            pairs += [(f"{agent}/{side}_{part}", name) for name in movable]
    for first, second in pairs:
        (objtype, objname), (reftype, refname) = things[first], things[second]
        spec.add_sensor(
            name=f"contact:{first}|{second}",
            type=mujoco.mjtSensor.mjSENS_CONTACT,
            objtype=objtype,
            objname=objname,
            reftype=reftype,
            refname=refname,
            intprm=(1, 0, 1),  # report the number of contacts, unsorted, in one slot
        )


def build_mjcf(
    agents: Sequence[str],
    props: Sequence[Prop],
    variation: Mapping[str, Any] | None = None,
    gains: tuple[Array, Array] = (g1.KP, g1.KD),
    hardware: Hardware = DEFAULT_HARDWARE,
) -> str:
    """The scene's MJCF. It refers to no file. Robots stand at the origin until they are placed."""
    spec, variation = mujoco.MjSpec(), variation or {}
    spec.modelname, spec.compiler.degree = "mate", False
    set_physics(spec)
    spec.visual.headlight.ambient, spec.visual.headlight.diffuse = [0.5] * 3, [0.3] * 3
    spec.visual.headlight.specular = [0] * 3
    spec.stat.extent, spec.stat.center, spec.visual.map.znear, spec.visual.map.zfar = (
        4,
        (0, 0, 0.7),
        0.005,
        5,
    )
    try:
        for prop in props:
            size = variation.get("size", {}).get(prop.name)
            sized = prop.scaled(size) if size and hasattr(prop, "scaled") else prop
            sized.build(spec.worldbody.add_body(name=prop.name), spec)
        # The solver eliminates the last bodies first. A load that came last would couple all who hold it.
        for agent in agents:
            robot = robot_spec()
            hardware.apply(robot)
            spec.attach(robot, prefix=f"{agent}/", frame=spec.worldbody.add_frame())
            drawn = variation.get("robots", {}).get(agent, {})
            set_gains(
                spec, gains[0] * drawn.get("kp", 1), gains[1] * drawn.get("kd", 1), f"{agent}/"
            )
        apply_randomization(spec, variation)
        names = [prop.name for prop in props]
        _add_frame_sensors(spec, agents, names)
        _add_contact_sensors(spec, agents, names)
        spec.compile()
    except ValueError as error:
        raise InputError(f"The task's props do not make a valid scene: {error}") from error
    return str(spec.to_xml())
