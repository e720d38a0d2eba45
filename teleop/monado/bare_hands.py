"""An operator without controllers, in the whole-body mode. Monado simulates the hands' joints."""

from pathlib import Path

import numpy as np
from PIL import ImageGrab
from rig import DISPLAY, SEAT, Condition, Controller, Finding, Player, is_tracked, session
from scipy.spatial.transform import Rotation

from mate_data import EpisodeStore, JointEpisode, verify
from mate_envs.robot.actions.modes.whole_body import LAYOUT
from mate_teleop.protocol import Hand
from mate_teleop.protocol.hand_joints import INDEX, LITTLE, MIDDLE, WRIST
from mate_teleop.retarget.calibration import HANDLE_TO_HAND
from mate_teleop.retarget.skeleton import grip_pose

# From the little finger to the thumb.
OPEN = (0, 0, 0, 0, 0)
FIST = (1, 1, 1, 1, 1)
POINTING = (1, 1, 1, 0, 0)
SIGN = (0, 1, 1, 1, 1)
BOWED_HEAD = (-0.34, 0, 0, 0.94, 0, 1.1, -0.5)
RIGHT = (0.2, 1.15, -0.25)
LEFT = (-0.2, 1.15, -0.25)
# Monado puts the wrist joint at the controller's pose, so without a roll the palm faces down.
THUMB_UP_RAD = np.pi / 2


def _rolled(left_rad: float) -> tuple[float, ...]:
    return tuple(Rotation.from_euler("z", left_rad).as_quat())


def _glide(player: Player, hand: Controller, goal: tuple[float, float, float]) -> None:
    for position in np.linspace(hand.position, goal, 5):
        hand.position = tuple(position)
        player.hold_for(0.1)


def _press(player: Player, rightward_m: float, until: Condition) -> None:
    """Choose A or B in the left hand's menu."""
    hand = player.left
    hand.curls = SIGN
    player.hold_for(2.5)
    hand.rotation = _rolled(THUMB_UP_RAD + 1.5)
    player.hold_for(1)
    _glide(player, hand, (LEFT[0] + rightward_m, *LEFT[1:]))
    player.hold_until(until)
    hand.curls = OPEN
    hand.rotation = _rolled(THUMB_UP_RAD)
    hand.position = LEFT
    player.hold_for(1)


def _play(player: Player, picture: Path) -> None:
    """Walk back with a closed hand, bow, point with the left hand, and lose the right one."""
    left = player.left
    right = player.right
    player.hold_until(is_tracked)
    _press(player, 0.15, lambda status: status["phase"] != "practice")
    player.hold_until(lambda status: status["phase"] == "recording")
    right.curls = FIST
    left.curls = SIGN
    player.hold_for(1.5)
    _glide(player, left, (*LEFT[:2], LEFT[2] + 0.15))
    player.hold_for(3)
    left.curls = POINTING
    player.head = BOWED_HEAD
    _glide(player, left, (-0.25, 0.8, -0.6))
    _glide(player, right, (0.25, 0.8, -0.6))
    player.hold_for(4)
    ImageGrab.grab(xdisplay=DISPLAY).save(picture)
    right.curls = None
    player.hold_until(lambda status: not is_tracked(status))
    right.curls = OPEN
    _glide(player, left, LEFT)
    _press(player, -0.15, lambda status: status["phase"] == "review")
    _press(player, 0.15, lambda status: status["kept"])


def _axes_error_rad(episode: JointEpisode, side: int) -> float:
    """The robot's hand should point along the palm, with its z axis on the index finger's side."""
    streams = episode.streams[SEAT]
    name = ("left", "right")[side]
    joints = streams[f"{name}_joints"][-1]
    pose = grip_pose(Hand(tuple(streams[name][-1].tolist()), joints=joints.tolist()), side)
    along, _, up = (pose.rotation @ HANDLE_TO_HAND).as_matrix().T
    points = joints[:, [2, 0, 1]] * (-1, -1, 1)
    palm = points[[MIDDLE.knuckle, INDEX.knuckle]] - points[[WRIST, LITTLE.knuckle]]
    error, _ = Rotation.align_vectors([along, up], palm, weights=[np.inf, 1])
    return float(error.magnitude())


def _check(episode: JointEpisode) -> dict[str, Finding]:
    actions = episode.actions[SEAT]
    backward_m_s = -actions[:, LAYOUT.velocity][:, 0].min()
    posture = actions[-1, [LAYOUT.height, LAYOUT.lean]].round(2).tolist()
    left_curls = actions[:, LAYOUT.curls["left"]]
    pointed = bool(((left_curls[:, 1] < 0.1) & (left_curls[:, 2] > 0.9)).any())
    right_curls = actions[-1, LAYOUT.curls["right"]].tolist()
    off_rad = max(_axes_error_rad(episode, side) for side in range(2))
    verdict = verify(episode)
    return {
        "bare hands: backward speed, m/s": Finding(backward_m_s, backward_m_s > 0.2),
        "bare hands: height and lean": Finding(posture, posture[0] < -0.1 and posture[1] > 0.5),
        "bare hands: the left hand pointed": Finding(pointed, pointed),
        "bare hands: right curls after a gap": Finding(right_curls, min(right_curls) > 0.9),
        "bare hands: wrist axes from the joints, rad": Finding(off_rad, off_rad < 0.35),
        "bare hands: verifies": Finding(verdict.problem or "yes", verdict.ok),
    }


def record_and_check(folder: Path) -> dict[str, Finding]:
    """Record one episode into a new `folder`. Returns what was found in it."""
    with session(folder, "--option", "action_mode=whole_body") as (player, join):
        player.left = Controller(LEFT, rotation=_rolled(THUMB_UP_RAD), curls=OPEN)
        player.right = Controller(RIGHT, rotation=_rolled(-THUMB_UP_RAD), curls=OPEN)
        player.hold_for(0.1)
        join("--hands")
        _play(player, folder / "headset.png")
    (episode,) = EpisodeStore(folder / "store")
    return _check(episode)
