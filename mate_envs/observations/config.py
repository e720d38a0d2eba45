"""The options that say what a robot observes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import flag, whole_number
from mate_envs.robot import g1

OBS_MODES = ("state", "pixels", "proprio")
PARTNER_LOOKS = ("robot", "person", "hidden")
DEFAULT_IMAGE_WIDTH = 224
IMAGE_SIDE_RANGE = (8, 2048)

Cameras = str | Sequence[str] | Mapping[str, Sequence[str]] | None
ImageSize = int | Sequence[int]


def image_shape(size: ImageSize) -> tuple[int, int]:
    """(height, width) from such a pair, or from the width of a 4:3 image."""
    if isinstance(size, Sequence) and not isinstance(size, str) and len(size) == 2:
        height, width = (whole_number("image_size", side, *IMAGE_SIDE_RANGE) for side in size)
        return height, width
    width = whole_number(
        "image_size (a width, or a pair of height and width)", size, *IMAGE_SIDE_RANGE
    )
    return 2 * round(width / g1.CAMERA_ASPECT / 2), width  # an even height, for video encoders


@dataclass(frozen=True)
class ObservationConfig:
    """What one robot observes. ``cameras`` is empty unless ``obs_mode`` is ``"pixels"``."""

    obs_mode: str
    cameras: tuple[str, ...]
    image_shape: tuple[int, int]
    depth: bool
    partner_look: str


def observation_configs(
    default_cameras: Mapping[str, Sequence[str]],
    obs_mode: str = "state",
    cameras: Cameras = None,
    image_size: ImageSize = DEFAULT_IMAGE_WIDTH,
    depth: bool = False,
    partner_look: str = "robot",
) -> dict[str, ObservationConfig]:
    """The senses of each robot in ``default_cameras``. ``cameras`` is for all of them, or a mapping by robot."""
    if obs_mode not in OBS_MODES:
        raise unknown("obs_mode", obs_mode, OBS_MODES)
    if partner_look not in PARTNER_LOOKS:
        raise unknown("partner_look", partner_look, PARTNER_LOOKS)
    flag("depth", depth)
    if obs_mode != "pixels" and (depth or cameras is not None):
        raise InputError(f"cameras and depth need obs_mode='pixels', but obs_mode is {obs_mode!r}.")
    chosen = (
        cameras
        if isinstance(cameras, Mapping)
        else {}
        if cameras is None
        else dict.fromkeys(default_cameras, cameras)
    )
    for agent in chosen.keys() - default_cameras.keys():
        raise unknown("robot in cameras", agent, default_cameras)
    senses = {}
    for agent, default in default_cameras.items():
        names = _camera_names(chosen.get(agent, default)) if obs_mode == "pixels" else ()
        senses[agent] = ObservationConfig(
            obs_mode, names, image_shape(image_size), depth, partner_look
        )
    return senses


def _camera_names(cameras: object) -> tuple[str, ...]:
    names = (cameras,) if isinstance(cameras, str) else cameras
    if not isinstance(names, Sequence) or not names:
        raise InputError(
            f"cameras must name at least one of {', '.join(g1.CAMERAS)}, not {cameras!r}."
        )
    for name in names:
        if not isinstance(name, str) or name not in g1.CAMERAS:
            raise unknown("camera", name, g1.CAMERAS)
    return tuple(dict.fromkeys(names))
