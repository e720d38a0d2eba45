"""The options that say what a robot observes and how often it acts, checked in one place."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from mate_envs.errors import InputError, unknown
from mate_envs.robot import g1

OBS_MODES = ("state", "pixels", "proprio")
PARTNER_LOOKS = ("robot", "person", "hidden")
CONTROL_RATES_HZ = (50, 25, 10, 5)
DEFAULT_IMAGE_WIDTH = 224
IMAGE_SIDE_RANGE = (8, 2048)

Cameras = str | Sequence[str] | Mapping[str, Sequence[str]] | None
ImageSize = int | Sequence[int]


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """``value`` as an int, or an error that gives the allowed range."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")
    return int(value)


def number(name: str, value: object, low: float, high: float) -> float:
    """``value`` as a float, or an error that gives the allowed range."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low} to {high}, not {value!r}.")
    return float(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return value


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def plain(value: Any) -> Any:
    """Options with tuples and arrays as lists, so that equal ones compare equal."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def ticks_per_step(control_hz: object, name: str = "control_hz") -> int:
    if control_hz not in CONTROL_RATES_HZ:
        raise InputError(f"{name} must be 50, 25, 10 or 5, not {control_hz!r}.")
    return g1.TICK_HZ // CONTROL_RATES_HZ[CONTROL_RATES_HZ.index(control_hz)]


def image_shape(size: ImageSize) -> tuple[int, int]:
    """(height, width) from such a pair, or from the width of a 4:3 image."""
    if isinstance(size, Sequence) and not isinstance(size, str) and len(size) == 2:
        height, width = (whole_number("image_size", side, *IMAGE_SIDE_RANGE) for side in size)
        return height, width
    width = whole_number("image_size (a width, or a pair of height and width)", size, *IMAGE_SIDE_RANGE)
    return 2 * round(width / g1.CAMERA_ASPECT / 2), width  # an even height, for video encoders


@dataclass(frozen=True)
class Senses:
    """What one robot observes. ``cameras`` is empty unless ``obs_mode`` is ``"pixels"``."""

    obs_mode: str
    cameras: tuple[str, ...]
    image_shape: tuple[int, int]
    depth: bool
    partner_look: str


def choose_senses(
    default_cameras: Mapping[str, Sequence[str]],
    obs_mode: str = "state",
    cameras: Cameras = None,
    image_size: ImageSize = DEFAULT_IMAGE_WIDTH,
    depth: bool = False,
    partner_look: str = "robot",
) -> dict[str, Senses]:
    """The senses of each robot in ``default_cameras``. ``cameras`` is for all of them, or a mapping by robot."""
    if obs_mode not in OBS_MODES:
        raise unknown("obs_mode", obs_mode, OBS_MODES)
    if partner_look not in PARTNER_LOOKS:
        raise unknown("partner_look", partner_look, PARTNER_LOOKS)
    flag("depth", depth)
    if obs_mode != "pixels" and (depth or cameras is not None):
        raise InputError(f"cameras and depth need obs_mode='pixels', but obs_mode is {obs_mode!r}.")
    chosen = (
        cameras if isinstance(cameras, Mapping) else {} if cameras is None else dict.fromkeys(default_cameras, cameras)
    )
    for agent in chosen.keys() - default_cameras.keys():
        raise unknown("robot in cameras", agent, default_cameras)
    senses = {}
    for agent, default in default_cameras.items():
        names = _camera_names(chosen.get(agent, default)) if obs_mode == "pixels" else ()
        senses[agent] = Senses(obs_mode, names, image_shape(image_size), depth, partner_look)
    return senses


def _camera_names(cameras: object) -> tuple[str, ...]:
    names = (cameras,) if isinstance(cameras, str) else cameras
    if not isinstance(names, Sequence) or not names:
        raise InputError(f"cameras must name at least one of {', '.join(g1.CAMERAS)}, not {cameras!r}.")
    for name in names:
        if not isinstance(name, str) or name not in g1.CAMERAS:
            raise unknown("camera", name, g1.CAMERAS)
    return tuple(dict.fromkeys(names))
