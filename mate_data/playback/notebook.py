"""An episode as a player in a notebook."""

import io
import warnings
from dataclasses import dataclass

from mate_data.episode.joint_episode import JointEpisode
from mate_data.playback.looks import LookChoice
from mate_envs.base.errors import InputError, MateError, unknown
from mate_envs.base.options import whole_number
from mate_envs.envs.sub_env import MAX_SEED
from mate_envs.rendering.looks.option import PLAIN, look_config
from mate_envs.robot import g1

#: A notebook stores each output. The finest meshes would add 2.5 MB to each, for a small picture.
_DETAILS = ("far", "near")
_HEIGHT_PX = 800


@dataclass(frozen=True, repr=False)
class Player:
    """What `show` returns. A notebook displays it.

    Attributes:
        episode: The episode.
        html: A sandboxed frame that holds the player and the episode.
    """

    episode: JointEpisode
    html: str

    def __repr__(self) -> str:
        return repr(self.episode)

    def _repr_html_(self) -> str:
        return self.html


def _framed(page: str, height_px: int) -> str:
    """The sandbox keeps the page from the notebook, its kernel and the other players."""
    source = page.replace("&", "&amp;").replace("'", "&#39;").replace("<", "&lt;")
    return (
        f'<iframe sandbox="allow-scripts" title="MATE episode" height="{height_px}" '
        f"style=\"width: 100%; border: 0; border-radius: 8px\" srcdoc='{source}'></iframe>"
    )


def show(
    episode: JointEpisode,
    look: object = PLAIN,
    *,
    look_seed: int | None = None,
    camera: str = "head",
    height_px: int = _HEIGHT_PX,
) -> Player:
    """Play an episode in a notebook. In the plain room, an episode also shows itself without this.

    Args:
        episode: The episode.
        look: The room, as the environment's option `look`.
        look_seed: Sample the room from this seed, and not from the episode's.
        camera: The robots' camera that is shown at first.
        height_px: The player's height.

    Returns:
        The player. End a cell with it, or pass it to IPython's `display`.

    Raises:
        MateError: If an argument is wrong, the episode cannot be played, or three.js is missing.
    """
    from mate_data.playback.player.replay_data import replay_of  # slow to import
    from mate_data.playback.player.replay_file import write_replay

    if not isinstance(episode, JointEpisode):
        raise InputError(f"`show` takes an episode, as from store[ID], and not {episode!r}.")
    if camera not in g1.CAMERAS:
        raise unknown("camera", camera, g1.CAMERAS)
    height_px = whole_number("height_px", height_px, 200, 4000)
    if look_seed is not None:
        look_seed = whole_number("look_seed", look_seed, 0, MAX_SEED)
    choice = LookChoice(look_config(look), look_seed)
    file = io.BytesIO()
    write_replay(file, replay_of(episode, choice.of, camera), _DETAILS)
    return Player(episode, _framed(file.getvalue().decode(), height_px))


def player_or_none(episode: JointEpisode) -> str | None:
    """Returns the player of `episode` as HTML. On None, a notebook shows the episode's `repr`."""
    try:
        return show(episode).html
    except MateError as error:
        warnings.warn(f"The episode is shown as text. {error}", stacklevel=2)
        return None
