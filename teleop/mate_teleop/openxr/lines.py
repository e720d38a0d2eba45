"""The text on the headset's board."""

from mate_teleop.protocol import Phase, Status

_BUTTON_NAMES = {
    "a": "A",
    "b": "B",
    "x": "X",
    "discard": "Hold left stick in",
    "restore": "Hold right stick in",
}
_AT_STAKE = (Phase.RECORDING, Phase.REVIEW, Phase.SAVING)


def board_lines(status: Status, link_lost: bool) -> list[str]:
    """Returns the lines for the newest `status`, which is out of date if the `link_lost`."""
    if link_lost:
        lines = ["No connection", "The server does not answer. Trying again."]
        if status["phase"] in _AT_STAKE:
            lines.append(
                "It is not known whether the take is saved. A server that still runs keeps it. "
                "One that was killed has lost it."
            )
        return [*lines, f"Takes that are safe on the disk: {status['kept']}."]
    button_hints = [
        f"{_BUTTON_NAMES[button]}: {label}"
        for button, label in status["buttons"].items()
        if button in _BUTTON_NAMES
    ]
    return [*status["lines"], "     ".join(button_hints)]
