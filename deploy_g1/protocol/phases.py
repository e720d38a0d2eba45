"""The phases of the control process, and what the operator is told in each."""

from enum import StrEnum

#: The control process publishes ``phase``, ``reason`` and ``controlled`` here, as JSON in a ``std_msgs`` string.
PHASE_TOPIC = "rt/mate/phase"


class Phase(StrEnum):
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


#: The reasons with which the operator's two verdicts end a trial.
SUCCESS, MARKED_FAILURE = "success", "marked_failure"
BAD_ACTION = "bad_action"
IN_TRIAL = (Phase.RUNNING, Phase.PAUSED)
CONFIRMING = (Phase.CONFIRM_RAMP, Phase.CONFIRM_BALANCE, Phase.CONFIRM_TRIAL)
_PROMPTS: dict[str, str] = {
    Phase.CONFIRM_RAMP: "The robot will move slowly to its start pose, and its hands will open. Clear them, and keep "
    "back. Then press {Enter}A on the remote.",
    Phase.CONFIRM_BALANCE: "Lower the robot until its feet are flat on the floor. Then press {Enter}A, and it "
    "balances.",
    Phase.CONFIRM_TRIAL: "Set the scene. {Enter}A starts the trial. {Space}B stops it, {s}X marks a success, "
    "{f}Y a failure. {Ctrl-D}L2+B drops the robot.",
}


def prompt(phase: str, has_keyboard: bool) -> str:
    """For a phase that waits for the operator. It names only the controls that work."""
    keys = {key: f"{key} or " * has_keyboard for key in ("Enter", "Space", "s", "f", "Ctrl-D")}
    warning = "" if has_keyboard else "NO KEYBOARD: only the remote stops the robot. "
    return warning + _PROMPTS[phase].format_map(keys)
