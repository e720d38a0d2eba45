"""Writes randomisation parameters into a scene's spec, so that the scene's MJCF holds them."""

import colorsys

import mujoco
import numpy as np

from mate_envs.scene.randomization import (
    Floor,
    Light,
    PropDynamics,
    Randomization,
    RobotDynamics,
    Tint,
)

_MARK_HUE_SHARE = 0.05  # instructions name a mark's colour, so it must stay that colour
_FLOOR_TEXTURES = {
    "checker": (mujoco.mjtBuiltin.mjBUILTIN_CHECKER, mujoco.mjtMark.mjMARK_NONE),
    "tiles": (mujoco.mjtBuiltin.mjBUILTIN_CHECKER, mujoco.mjtMark.mjMARK_EDGE),
    "speckled": (mujoco.mjtBuiltin.mjBUILTIN_FLAT, mujoco.mjtMark.mjMARK_RANDOM),
    "plain": (mujoco.mjtBuiltin.mjBUILTIN_FLAT, mujoco.mjtMark.mjMARK_NONE),
}


def _set_tint(body: mujoco.MjsBody, tint: Tint) -> None:
    hue_shift = tint["hue"] * (_MARK_HUE_SHARE if body.mocap else 1)
    for geom in body.find_all("geom"):
        if geom.material:
            continue
        hue, saturation, value = colorsys.rgb_to_hsv(*geom.rgba[:3])
        geom.rgba[:3] = colorsys.hsv_to_rgb(
            (hue + hue_shift) % 1,
            min(1, saturation * tint["saturation"]),
            min(1, value * tint["value"]),
        )


def _set_floor(spec: mujoco.MjSpec, floor: Floor) -> None:
    texture = spec.texture("floor")
    if not texture:  # a user's own room may have none
        return
    texture.builtin, texture.mark = _FLOOR_TEXTURES[floor["pattern"]]
    texture.rgb1, texture.rgb2 = floor["colours"]
    texture.markrgb = 0.7 * np.array(floor["colours"][0])
    texture.random = 0.1
    spec.material("floor").texrepeat = (floor["repeat"], floor["repeat"])


def _set_light(spec: mujoco.MjSpec, light: Light) -> None:
    spec.visual.headlight.ambient = [light["ambient"]] * 3
    for source in spec.lights:
        source.dir = (*light["slant"], -1)
        source.diffuse = light["diffuse"]


def _set_prop_dynamics(body: mujoco.MjsBody, dynamics: PropDynamics) -> None:
    for geom in body.find_all("geom"):
        geom.mass *= dynamics["mass"]
        geom.density *= dynamics["mass"]
        geom.friction[0] = min(1, geom.friction[0] * dynamics["friction"])


def robot_friction(dynamics: RobotDynamics, link: str) -> float:
    """Returns the friction in `dynamics` for the sole or the part of a hand on that `link`."""
    is_sole = "ankle" in link
    return dynamics["foot_friction"] if is_sole else dynamics["hand_friction"]


def _set_robot_dynamics(pelvis: mujoco.MjsBody, dynamics: RobotDynamics) -> None:
    for body in (pelvis, *pelvis.find_all("body")):
        body.mass *= dynamics["mass"]
        body.inertia = body.inertia * dynamics["mass"]
    for geom in pelvis.find_all("geom"):
        if geom.priority:  # the soles and the hands, whose friction overrides the other geom's
            geom.friction[0] = robot_friction(dynamics, geom.parent.name)


def apply_randomization(spec: mujoco.MjSpec, randomization: Randomization) -> None:
    """Set the colours, lights, masses and frictions of a scene.

    Sizes and gains are not set here: each prop and robot is built with its own.

    Args:
        spec: The scene with all its props and robots. It is changed in place.
        randomization: The episode's parameters.
    """
    for name, tint in randomization.get("tint", {}).items():
        _set_tint(spec.body(name), tint)
    if "floor" in randomization:
        _set_floor(spec, randomization["floor"])
        _set_light(spec, randomization["light"])
    for name, prop_dynamics in randomization.get("props", {}).items():
        _set_prop_dynamics(spec.body(name), prop_dynamics)
    for agent, robot_dynamics in randomization.get("robots", {}).items():
        _set_robot_dynamics(spec.body(f"{agent}/pelvis"), robot_dynamics)
