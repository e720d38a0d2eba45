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

#: Camera names for all robots, or a mapping of them by robot. None stands for each role's own.
Cameras = str | Sequence[str] | Mapping[str, Sequence[str]] | None
#: The width of a 4:3 image, or its height and width.
ImageSize = int | Sequence[int]


@dataclass(frozen=True)
class ObservationConfig:
    """What one robot observes.

    Attributes:
        obs_mode: One of `OBS_MODES`.
        cameras: The cameras that give it images. There are none unless `obs_mode` is `"pixels"`.
        image_shape: The height and width of its images, in pixels.
        depth: Whether each camera also gives a depth image.
        partner_look: How its images show the other robots: one of `PARTNER_LOOKS`.
        segmentation: Whether each camera also gives an image of labels.
        camera_info: Whether each camera also gives its intrinsics and its pose.
        observe_instruction: Whether it also gets its instruction, as text.
    """

    obs_mode: str
    cameras: tuple[str, ...]
    image_shape: tuple[int, int]
    depth: bool
    partner_look: str
    segmentation: bool = False
    camera_info: bool = False
    observe_instruction: bool = False


def image_shape(size: object) -> tuple[int, int]:
    """Check the option `image_size`.

    Args:
        size: The width of a 4:3 image, or a pair of height and width.

    Returns:
        The height and the width, in pixels.
    """
    if isinstance(size, Sequence) and not isinstance(size, str) and len(size) == 2:
        height = whole_number("image_size", size[0], *IMAGE_SIDE_RANGE)
        width = whole_number("image_size", size[1], *IMAGE_SIDE_RANGE)
        return height, width
    name = "image_size (a width, or a pair of height and width)"
    width = whole_number(name, size, *IMAGE_SIDE_RANGE)
    height = 2 * round(width / g1.CAMERA_ASPECT / 2)  # video encoders need an even height
    return height, width


def observation_configs(
    default_cameras: Mapping[str, Sequence[str]],
    obs_mode: object = "state",
    cameras: object = None,
    image_size: object = DEFAULT_IMAGE_WIDTH,
    depth: object = False,
    partner_look: object = "robot",
    *,
    segmentation: object = False,
    camera_info: object = False,
    observe_instruction: object = False,
) -> dict[str, ObservationConfig]:
    """Check the environment's options of these names.

    Args:
        default_cameras: The cameras of each robot's role.
        obs_mode: One of `OBS_MODES`.
        cameras: As `Cameras`.
        image_size: As `ImageSize`.
        depth: Whether each camera also gives a depth image.
        partner_look: One of `PARTNER_LOOKS`.
        segmentation: Whether each camera also gives an image of labels.
        camera_info: Whether each camera also gives its intrinsics and its pose.
        observe_instruction: Whether each robot also gets its instruction, as text.

    Returns:
        What each robot observes.
    """
    if obs_mode not in OBS_MODES:
        raise unknown("obs_mode", obs_mode, OBS_MODES)
    if partner_look not in PARTNER_LOOKS:
        raise unknown("partner_look", partner_look, PARTNER_LOOKS)
    has_depth = flag("depth", depth)
    if obs_mode != "pixels" and (has_depth or cameras is not None):
        raise InputError(f"cameras and depth need obs_mode='pixels', but obs_mode is {obs_mode!r}.")
    has_labels = flag("segmentation", segmentation)
    has_info = flag("camera_info", camera_info)
    if obs_mode != "pixels" and (has_labels or has_info):
        raise InputError(
            f"segmentation and camera_info need obs_mode='pixels', but obs_mode is {obs_mode!r}."
        )

    configs = {}
    for agent, chosen in _cameras_by_robot(default_cameras, cameras).items():
        names = _camera_names(chosen) if obs_mode == "pixels" else ()
        configs[agent] = ObservationConfig(
            obs_mode=str(obs_mode),
            cameras=names,
            image_shape=image_shape(image_size),
            depth=has_depth,
            partner_look=str(partner_look),
            segmentation=has_labels,
            camera_info=has_info,
            observe_instruction=flag("observe_instruction", observe_instruction),
        )
    return configs


def _cameras_by_robot(defaults: Mapping[str, object], cameras: object) -> Mapping[str, object]:
    if cameras is None:
        return defaults
    if not isinstance(cameras, Mapping):
        return dict.fromkeys(defaults, cameras)
    for agent in cameras:
        if agent not in defaults:
            raise unknown("robot in cameras", agent, defaults)
    return {**defaults, **cameras}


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
