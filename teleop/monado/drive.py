"""Plays operators to Monado's remote driver, and checks what the server recorded.

The script `run` starts this.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import bare_hands
import numpy as np
from PIL import Image, ImageGrab
from rig import DISPLAY, SEAT, UPRIGHT_HEAD, Finding, Join, Player, is_tracked, session

from mate_data import EpisodeStore, JointEpisode, verify
from mate_envs.robot.actions import STANDARD

LOOKING_DOWN_HEAD = (-0.2, 0, 0, 0.98, 0, 1.56, -0.03)
CROUCHED_HEAD = (-0.2, 0, 0, 0.98, 0, 1.4, -0.03)
# The right controller before the client crashes, and afterwards.
RAISED = (0.2, 1.35, -0.4)
RETURNED = (0.3, 0.9, -0.1)


def _crash_and_return(player: Player, client: subprocess.Popen, join: Join) -> None:
    """The operator returns upright, with a hand elsewhere and the trigger released."""
    client.kill()
    client.wait()
    player.hold_for(2)
    player.head = UPRIGHT_HEAD
    player.right.position = RETURNED
    player.right.trigger = 0
    join()
    player.hold_until(is_tracked)
    player.hold_for(3)


def _play(player: Player, join: Join, picture: Path) -> None:
    """Calibrate and record. Crash in the recording. Then discard, restore and keep the episode."""
    left = player.left
    right = player.right
    client = join()
    player.hold_until(is_tracked)
    player.press(left, "a", lambda status: status["seats"][SEAT]["calibrated"])
    left.position = (-0.2, 1.15, -0.25)
    right.position = (0.2, 1.15, -0.25)
    player.head = LOOKING_DOWN_HEAD
    player.press(right, "a", lambda status: status["phase"] != "practice")
    player.hold_until(lambda status: status["phase"] == "recording")
    player.hold_for(2)

    right.position = RAISED
    right.trigger = 1
    left.stick = (0, -1)
    player.hold_for(3)
    left.stick = (0, 0)
    player.head = CROUCHED_HEAD
    player.hold_for(2)
    ImageGrab.grab(xdisplay=DISPLAY).save(picture)
    _crash_and_return(player, client, join)

    player.press(right, "b", lambda status: status["phase"] == "review")
    player.press(left, "click", lambda status: status["discarded"])
    player.press(right, "click", lambda status: status["phase"] == "review")
    player.press(right, "a", lambda status: status["kept"])


def _check_episode(episode: JointEpisode) -> dict[str, Finding]:
    actions = episode.actions[SEAT]
    right_poses = episode.streams[SEAT]["right"]
    device = episode.provenance["drivers"][SEAT]["device"]
    origin = episode.provenance["origin"]
    position = right_poses[-1, :3].round(3).tolist()

    base = episode.scene.qpos_addresses[episode.joint_names.index(f"{SEAT}/floating_base_joint")]
    base_xy = episode.qpos[:, base : base + 2]
    walked_m = float(np.linalg.norm(base_xy[-1] - base_xy[0]))
    right_arm = episode.observations[SEAT]["agent_pos"][100:, STANDARD.arm["right"]]
    raised_rad = float(np.ptp(right_arm, axis=0).max())
    crash_tick = np.flatnonzero(np.isclose(right_poses[:, 1], RAISED[1], atol=0.002))[-1]
    change = float(np.abs(actions[crash_tick:] - actions[crash_tick]).max())
    height_m = actions[-1, STANDARD.height]
    grips = actions[-1, STANDARD.hands].tolist()
    verdict = verify(episode)
    return {
        "device": Finding(device, "Monado" in device),
        "origin": Finding(origin, origin == "scripted"),
        "right controller, as stored": Finding(
            position, np.allclose(position, RETURNED, atol=0.002)
        ),
        "walked, m": Finding(walked_m, walked_m > 0.3),
        "right arm moved, rad": Finding(raised_rad, raised_rad > 0.3),
        "height, m": Finding(height_m, height_m < -0.05),
        "largest change of the action after the crash": Finding(change, change < 1e-4),
        "grips": Finding(grips, grips == [0, 1]),
        "verifies": Finding(verdict.problem or "yes", verdict.ok),
    }


def _check_picture(picture: Path) -> dict[str, Finding]:
    left, right = np.split(np.asarray(Image.open(picture).convert("L"), float), 2, axis=1)
    contrasts = [left.std(), right.std()]
    difference = np.abs(left - right).mean()
    return {
        "contrast of each eye's picture": Finding(contrasts, min(contrasts) > 10),
        "difference between the eyes": Finding(difference, difference > 1),
    }


def main(folder: Path) -> None:
    """Record into `folder`, which is emptied first. Exit with 1 if a check fails."""
    shutil.rmtree(folder, ignore_errors=True)
    with session(folder) as (player, join):
        _play(player, join, folder / "headset.png")
    (episode,) = EpisodeStore(folder / "store")
    findings = _check_episode(episode) | _check_picture(folder / "headset.png")
    findings |= bare_hands.record_and_check(folder / "hands")
    for name, finding in findings.items():
        print(f"{'ok    ' if finding.passed else 'FAILED'} {name}: {finding.value}")
    sys.exit(not all(finding.passed for finding in findings.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
