"""The player with one episode, as one HTML file."""

from collections.abc import Iterable
from typing import IO

from mate_data.playback.player.replay_data import Replay
from mate_envs.rendering.robot.meshes import DETAILS
from mate_web.files import STATIC, require_three
from mate_web.scene.scenery import robot_meshes
from mate_web.single_file import write_single_file
from mate_web.watch.description import PAGE


def write_replay(file: IO[bytes], replay: Replay, details: Iterable[str] = DETAILS) -> None:
    """Write a page that plays an episode, and loads nothing from elsewhere.

    Args:
        file: Where it goes.
        replay: The episode.
        details: The levels of detail of the robot's meshes, of which a browser takes the one that
            suits it. `"near"` must be among them.
    """
    require_three()
    meshes = {detail: robot_meshes(detail) for detail in details} if replay["motion"] else {}
    licence = (STATIC / "vendor" / "LICENSE").read_text("utf-8")
    write_single_file(file, PAGE, [{"threeLicence": licence, "meshes": meshes, "replay": replay}])
