"""Writes a drawn variation into a scene's spec, so that the scene's MJCF holds it."""

import colorsys
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

_MARK_HUE_SHARE = 0.05  # instructions name a mark's colour, so it must stay that colour
FLOORS = {
    "checker": (mujoco.mjtBuiltin.mjBUILTIN_CHECKER, mujoco.mjtMark.mjMARK_NONE),
    "tiles": (mujoco.mjtBuiltin.mjBUILTIN_CHECKER, mujoco.mjtMark.mjMARK_EDGE),
    "speckled": (mujoco.mjtBuiltin.mjBUILTIN_FLAT, mujoco.mjtMark.mjMARK_RANDOM),
    "plain": (mujoco.mjtBuiltin.mjBUILTIN_FLAT, mujoco.mjtMark.mjMARK_NONE),
}


def _tint(body: mujoco.MjsBody, hue: float, saturation: float, value: float) -> None:
    turn = hue * (_MARK_HUE_SHARE if body.mocap else 1)
    for geom in body.find_all("geom"):
        if not geom.material:
            h, s, v = colorsys.rgb_to_hsv(*geom.rgba[:3])
            geom.rgba[:3] = colorsys.hsv_to_rgb(
                (h + turn) % 1, min(1, s * saturation), min(1, v * value)
            )


def _floor(spec: mujoco.MjSpec, pattern: str, colours: list[list[float]], repeat: float) -> None:
    if texture := spec.texture("floor"):
        texture.builtin, texture.mark = FLOORS[pattern]
        texture.rgb1, texture.rgb2, texture.markrgb, texture.random = (
            *colours,
            0.7 * np.array(colours[0]),
            0.1,
        )
        spec.material("floor").texrepeat = (repeat, repeat)


def _light(spec: mujoco.MjSpec, slant: list[float], diffuse: list[float], ambient: float) -> None:
    spec.visual.headlight.ambient = [ambient] * 3
    for light in spec.lights:
        light.dir, light.diffuse = (*slant, -1), diffuse


def _prop(body: mujoco.MjsBody, mass: float, friction: float) -> None:
    for geom in body.find_all("geom"):
        geom.mass, geom.density = geom.mass * mass, geom.density * mass
        geom.friction[0] = min(1, geom.friction[0] * friction)


def _robot(spec: mujoco.MjSpec, agent: str, drawn: Mapping[str, Any]) -> None:
    pelvis = spec.body(f"{agent}/pelvis")
    for body in (pelvis, *pelvis.find_all("body")):
        body.mass, body.inertia = body.mass * drawn["mass"], body.inertia * drawn["mass"]
    for geom in pelvis.find_all("geom"):
        if geom.priority:
            geom.friction[0] = drawn[
                "foot_friction" if "ankle" in geom.parent.name else "hand_friction"
            ]


def apply_randomization(spec: mujoco.MjSpec, variation: Mapping[str, Any]) -> None:
    """Sizes and gains are not done here: each thing is built with its own."""
    for name, tint in variation.get("tint", {}).items():
        _tint(spec.body(name), **tint)
    if "floor" in variation:
        _floor(spec, **variation["floor"])
        _light(spec, **variation["light"])
    for name, drawn in variation.get("props", {}).items():
        _prop(spec.body(name), **drawn)
    for agent, drawn in variation.get("robots", {}).items():
        _robot(spec, agent, drawn)
