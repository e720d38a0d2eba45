"""The phases of the control process, and what the operator is told in each."""

from enum import StrEnum
from typing import TypedDict

#: The control process publishes an `Announcement` here, as JSON in a `std_msgs` string.
PHASE_TOPIC = "rt/mate/phase"


class Phase(StrEnum):
    """What the control process is doing. `PAUSED` is a trial whose policy is late."""

    IDLE = "idle"
    CHECKING = "checking"
    CONFIRM_RAMP = "confirm_ramp"
    RAMPING = "ramping"
    CONFIRM_BALANCE = "confirm_balance"
    CONFIRM_TRIAL = "confirm_trial"
    RUNNING = "running"
    PAUSED = "paused"
    HOLDING = "holding"
    RELEASING = "releasing"
    DAMPED = "damped"


class Announcement(TypedDict):
    """What the stand-in's scripted people know of the control process.

    Attributes:
        phase: A value of `Phase`.
        reason: Why the last trial ended, or `""`.
        controlled: Whether the controller drives the robot.
        bent: Whether it squats or leans.
    """

    phase: str
    reason: str
    controlled: bool
    bent: bool


# Reasons for the end of a trial that both the client and the control process use.
SUCCESS = "success"
MARKED_FAILURE = "marked_failure"
BAD_ACTION = "bad_action"

IN_TRIAL = (Phase.RUNNING, Phase.PAUSED)
CONFIRMING = (Phase.CONFIRM_RAMP, Phase.CONFIRM_BALANCE, Phase.CONFIRM_TRIAL)

HOW_TO_RISE = "If it is bent, its motors heat up: hold Up on the remote until it is upright."

_KEYS = ("Enter", "Space", "s", "f", "Ctrl-D")
_PROMPTS: dict[str, str] = {
    Phase.CONFIRM_RAMP: (
        "The robot will move slowly to its start pose, and its hands will open. Clear them, and "
        "keep back. Then press {Enter}A on the remote."
    ),
    Phase.CONFIRM_BALANCE: (
        "Lower the robot until its feet are flat on the floor. Then press {Enter}A, and it "
        "balances."
    ),
    Phase.CONFIRM_TRIAL: (
        "Set the scene. {Enter}A starts the trial. {Space}B stops it, {s}X marks a success, "
        "{f}Y a failure. {Ctrl-D}L2+B drops the robot."
    ),
}
#: In an action mode that can squat and lean, these come first.
_BENDING_NOTES: dict[str, str] = {
    Phase.CONFIRM_RAMP: "If the robot is bent, it will rise first: clear the space above it. ",
    Phase.CONFIRM_TRIAL: (
        "The robot may squat and lean: give the ropes slack for that, and keep clear of its "
        "front and its knees. "
    ),
}


def prompt(phase: str, has_keyboard: bool, can_bend: bool = False) -> str:
    """What the operator is asked to do.

    Args:
        phase: One of `CONFIRMING`.
        has_keyboard: Whether keys reach the robot.
        can_bend: Whether the action mode squats and leans.

    Returns:
        A text that names only the controls that work.
    """
    text = _PROMPTS[phase]
    if can_bend:
        text = _BENDING_NOTES.get(phase, "") + text
    if has_keyboard:
        return text.format_map({key: f"{key} or " for key in _KEYS})
    remote_only = text.format_map(dict.fromkeys(_KEYS, ""))
    return f"NO KEYBOARD: only the remote stops the robot. {remote_only}"
