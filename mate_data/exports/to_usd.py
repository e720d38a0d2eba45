"""Writes one episode as an animated USD scene."""

import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from mate_data.episode.joint_episode import JointEpisode
from mate_data.exports.private_paths import public
from mate_data.exports.publishing import DatasetFormat, Destination
from mate_data.exports.staging import ExportError, reserved
from mate_data.playback.rebuild import source_of
from mate_envs.base.clock import ticks_per_step
from mate_envs.base.errors import unknown
from mate_envs.base.extras import require
from mate_envs.base.files import user_path
from mate_envs.observations.config import PARTNER_LOOKS
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.option import PLAIN
from mate_envs.rendering.visual_model import VisualModel
from mate_envs.sim.task import default_agent

SCENE_FILE = "episode.usdc"

_FORMAT = DatasetFormat(
    library="USD",
    entry=SCENE_FILE,
    loaded=re.compile(re.escape(SCENE_FILE)),
    recognise=lambda folder: None,  # every USD export has a manifest
)
_CARD = """\
# {id}

One simulated episode of `{task}`, exported by MATE. Its origin is `{origin}`.

Open `{file}`, and keep any folder `textures` beside it. It is in metres with z up, and has
{frames} frames at {fps} per second. The cameras are under `/World/Cameras`, and their images are
4:3. The layer's `customLayerData` has the episode's provenance.

The robots' meshes are simplified from the Unitree G1 of MuJoCo Menagerie, and its BSD 3-Clause
licence applies to them. Models and photographs from other sources keep their licences too.
"""


@dataclass(frozen=True)
class UsdView:
    """How an episode is shown in USD.

    Attributes:
        fps: Frames per second. It must divide 50.
        look: The episode's look, or None for the plain room.
        agent: The robot that is always shown as a robot. Empty means the task's default one.
        partner_look: How the others are shown: `"robot"`, `"person"` or `"hidden"`.
    """

    fps: int = 25
    look: Look | None = None
    agent: str = ""
    partner_look: str = "robot"


def _record(episode: JointEpisode, view: UsdView, agent: str) -> dict[str, object]:
    record: dict[str, object] = {
        "mate_id": episode.id,
        "task": episode.task,
        "success": episode.success,
        "failure": episode.failure,
        "agent": agent,
        "partner_look": view.partner_look,
        "look": PLAIN,
        "provenance": public(episode.provenance),
    }
    if view.look is not None:
        record["look"] = view.look.config.record()
        record["look_seed"] = view.look.seed
        record["copy"] = view.look.copy
    return record


def _write(episode: JointEpisode, view: UsdView, agent: str, ticks: range, folder: Path) -> None:
    from pxr import Tf

    from mate_data.exports.usd.stage import build_stage

    scene = VisualModel(source_of(episode), fine=True, look=view.look)
    scene.set_partner_look(agent, view.partner_look)
    stage = build_stage(scene, episode, ticks, view.fps, folder)
    layer = stage.GetRootLayer()
    layer.customLayerData = {"mate": json.dumps(_record(episode, view, agent))}
    try:
        is_written = layer.Export(str(folder / SCENE_FILE))
    except Tf.ErrorException as error:
        raise ExportError(f"USD could not write {SCENE_FILE}: {str(error).strip()}") from error
    if not is_written:
        raise ExportError(f"USD could not write {SCENE_FILE}.")


def export_usd(episode: JointEpisode, out: Path, view: UsdView, overwrite: bool = False) -> Path:
    """Write an episode as a USD file with its textures. The folder appears whole, or not at all.

    Args:
        episode: A simulated episode.
        out: The export's folder.
        view: How the episode is shown.
        overwrite: Whether to replace an earlier USD export in `out`.

    Returns:
        The file to open.
    """
    require("usd", "Exporting to USD", "pxr")
    ticks = range(0, len(episode) + 1, ticks_per_step(view.fps, "fps"))
    agent = view.agent or default_agent(episode.agents)
    if agent not in episode.agents:
        raise unknown("agent", agent, episode.agents)
    if view.partner_look not in PARTNER_LOOKS:
        raise unknown("partner_look", view.partner_look, PARTNER_LOOKS)
    out = user_path(out).resolve()
    card = _CARD.format(
        id=episode.id,
        task=episode.task,
        origin=episode.provenance["origin"],
        file=SCENE_FILE,
        frames=len(ticks),
        fps=view.fps,
    )
    destination = Destination(out, _FORMAT, card, overwrite)
    with reserved(out):
        destination.check()
        with tempfile.TemporaryDirectory(prefix=".mate-usd-", dir=out.parent) as temporary:
            folder = Path(temporary) / "export"
            folder.mkdir()
            _write(episode, view, agent, ticks, folder)
            destination.publish(folder)
    return out / SCENE_FILE
