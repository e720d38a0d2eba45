"""What an operator is told when a press of theirs does nothing."""

from mate_teleop.protocol import Phase
from mate_teleop.session.archive import Archive
from mate_teleop.session.buttons import Button
from mate_teleop.session.presses import Change

ONLY_WATCHING = "You take no part in this take, so your buttons do nothing until the next one."
JUST_JOINED = "You had only just joined, so that press did nothing. Press again."
_AGAIN = "Press again if you want to {}."


def _in_practice(button: Button, change: Change, archive: Archive) -> str:
    verdict = archive.verdict if change.previous in (Phase.REVIEW, Phase.SAVING) else None
    if button == Button.RESTORE:
        if archive.discarded:
            return "Nothing was restored. Let go, and hold again."
        return "There is no discarded take to restore."
    if button == Button.DISCARD and verdict is None:
        return "There is no take to discard. Record one first."

    cause = "The scene had only just begun."
    if verdict is not None:
        cause = f"Too late: {verdict.text}"
    elif change.previous == Phase.COUNTDOWN:
        cause = "The countdown was cancelled already."
    if button == Button.A:
        return f"{cause} No countdown was started. {_AGAIN.format('record the next take')}"
    if verdict is not None and verdict.kept:
        remedy = f"To drop it, have {verdict.file_name} deleted from the store."
        return f"{cause} Nothing was discarded or skipped. {remedy}"
    if button == Button.DISCARD:
        return f"{cause} You can restore it."
    return f"{cause} No scene was skipped. {_AGAIN.format('skip this one')}"


def _in_review(button: Button, change: Change, archive: Archive) -> str:
    assert archive.pending is not None
    take = f"Take {archive.pending.number}"
    if button == Button.RESTORE:
        return f"{take} is in review. Keep or discard it before you restore another."
    if button == Button.DISCARD:
        return f"{take} was not discarded: its review had only just begun. Hold again."
    if change.previous == Phase.RECORDING or button == Button.B:
        return f"{take} has stopped already. It waits to be kept or discarded."
    return f"{take} had only just come into review, so nothing was done. Press again to decide."


def advice_for(button: Button, change: Change, archive: Archive) -> str:
    """Explain why a press did nothing, and what the operator can do.

    Args:
        button: What they pressed.
        change: The session's last change.
        archive: The session's episodes.

    Returns:
        A few sentences.
    """
    match change.phase:
        case Phase.PRACTICE:
            return _in_practice(button, change, archive)
        case Phase.REVIEW:
            return _in_review(button, change, archive)
        case Phase.COUNTDOWN:
            return "The countdown has begun. Cancel it if you are not ready."
        case Phase.RECORDING:
            return "The recording goes on. Stop it first, and then keep or discard the take."
        case Phase.SAVING:
            return "That press did nothing: a take is being kept, discarded or restored."
