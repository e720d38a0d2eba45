"""The rooms that a detector trains in, and labelled images of an episode in one of them."""

from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from mate_data.episode.joint_episode import JointEpisode
from mate_data.exports.keypoints import keypoint_names, keypoints
from mate_data.playback.looks import LookKey, look_of, look_seed_of
from mate_data.playback.rebuild import simulation_of, source_of
from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.option import PLAIN, RANDOM, LookConfig
from mate_envs.rendering.looks.sampler import Rgb
from mate_envs.rendering.options import RenderOptions
from mate_envs.rendering.renderer import Renderer
from mate_policies.perception.decoys import with_decoys

PARTNER_LOOKS = ("person", "robot")

_ROOM_STREAM = 1  # the choice of ticks takes other numbers from the same seed
_OWN_LOOK_SHARE = 0.5
_PLAIN_SHARE = 0.06
#: The plain room with other colours and clutter, as in a user's own task.
_CHANGED_PLAIN_SHARE = 0.06
#: The tables of "random" avoid the colours of the marks, and real tables do not.
_ANY_COLOUR_SHARE = 0.1
_MOST_CLUTTER = 12
_DECOY_SHARE = 0.5
#: A real image is reduced from a larger one, and so has smooth edges.
_SUPERSAMPLED_SHARE = 0.4


class _Room(NamedTuple):
    """One way to show an episode.

    Attributes:
        look: The range of rooms.
        partner_look: How the other robots are shown.
        supersampling: Images are rendered this many times as wide and high, and then reduced.
        has_decoys: Whether cans and cups stand near the marks.
    """

    look: LookConfig
    partner_look: str
    supersampling: int
    has_decoys: bool


def _sample_colour(rng: np.random.Generator) -> Rgb:
    red, green, blue = (rng.random(3) * rng.uniform(0.2, 1)).round(3).tolist()
    return red, green, blue


def _sample_look(own_look: LookConfig | None, rng: np.random.Generator) -> LookConfig:
    if own_look is not None and rng.random() < _OWN_LOOK_SHARE:
        return own_look
    clutter = int(rng.integers(_MOST_CLUTTER + 1))
    floor = _sample_colour(rng)
    tables = _sample_colour(rng)
    shares = {
        LookConfig(PLAIN): _PLAIN_SHARE,
        LookConfig(PLAIN, clutter, tables=tables): _CHANGED_PLAIN_SHARE,
        LookConfig(RANDOM, clutter, floor=floor, tables=tables): _ANY_COLOUR_SHARE,
    }
    rest = 1 - sum(shares.values())
    shares |= {LookConfig(RANDOM): rest / 2, LookConfig(RANDOM, clutter): rest / 2}
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]


def _sample_room(own_look: LookConfig | None, rng: np.random.Generator) -> _Room:
    return _Room(
        look=_sample_look(own_look, rng),
        partner_look=str(rng.choice(PARTNER_LOOKS)),
        supersampling=2 if rng.random() < _SUPERSAMPLED_SHARE else 1,
        has_decoys=rng.random() < _DECOY_SHARE,
    )


class Sample(NamedTuple):
    """Part of an episode, in one room.

    Attributes:
        images: uint8, of shape (images, height, width, 3).
        labels: The true keypoints, also of hidden points. They go from -1 (left, top) to 1, and
            have the shape (labelled ticks, keypoints, 2).
        names: The name of each keypoint.
    """

    images: Array
    labels: Array
    names: list[str]


@dataclass(frozen=True)
class Viewer:
    """Shows episodes through one camera, in rooms for training. None is of `look="unseen"`.

    Attributes:
        agent: The robot.
        camera: Its camera, such as `"head"`.
        image_shape: The height and the width of the images.
        own_look: The user's look, which gets half of all rooms, or None.
    """

    agent: str
    camera: str
    image_shape: tuple[int, int]
    own_look: LookConfig | None = None

    def sample(self, episode: JointEpisode, copy: int, shown: Array, labelled: Array) -> Sample:
        """Render and label an episode in one room.

        Args:
            episode: A simulated episode.
            copy: The number of the room. With the episode's seed, it decides the room.
            shown: The ticks to render.
            labelled: The ticks to label.

        Returns:
            The images and the labels.
        """
        key = LookKey(look_seed_of(episode), copy)
        room = _sample_room(self.own_look, np.random.default_rng([*key, _ROOM_STREAM]))
        options = RenderOptions(people=room.partner_look == "person")
        look = look_of(episode, room.look, key)
        if look is not None and room.has_decoys:
            look = with_decoys(look, episode)
        camera = f"{self.agent}/{self.camera}"
        height, width = self.image_shape
        rendered_shape = (room.supersampling * height, room.supersampling * width)

        images = np.empty((len(shown), height, width, 3), np.uint8)
        with closing(Renderer(source_of(episode), options, look)) as renderer:
            renderer.set_partner_look(self.agent, room.partner_look)
            for number, tick in enumerate(shown):
                renderer.pose(*episode.pose(tick))
                image = Image.fromarray(renderer.rgb(camera, rendered_shape))
                images[number] = np.asarray(image.reduce(room.supersampling))
            simulation = simulation_of(episode)
            values, _ = keypoints(episode, simulation, renderer, camera, labelled)
        return Sample(images, values.reshape(len(labelled), -1, 2), keypoint_names(simulation))
