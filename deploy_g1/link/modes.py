"""The states of Unitree's controller, and what an operator should do about each."""

ZERO_TORQUE = 0
DAMPING = 1
#: These follow the speeds that they are sent. Older firmware has 200 where newer has 500.
WALKING = (200, 500, 501)
#: The usual start-up ends in one of these. They accept speeds, but some firmware ignores them.
RUN = (801, 802)
_BUTTONS = "press R1+X on the remote, or R1+Y if the waist is free"


def unfit_for_walking(state: int | None) -> str:
    """Check that Unitree's controller would follow our speeds.

    Args:
        state: The controller's state, or None if it is released.

    Returns:
        Why it would not, with the remedy; or `""`.
    """
    if state in WALKING:
        return ""
    if state is None:
        return (
            "Unitree's controller is released, as after debug mode (L2+R2) or walking=lowlevel. "
            "Hang the robot up and restart it."
        )
    if state in RUN:
        return (
            f"Unitree's controller is in Run mode (state {state}), which may ignore our speeds. "
            f"Stand and {_BUTTONS}."
        )
    return (
        f"Unitree's controller is in state {state}, which does not walk. "
        f"Stand the robot up, and {_BUTTONS}."
    )
