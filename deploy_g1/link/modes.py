"""The states of Unitree's controller, and what to tell an operator about each."""

ZERO_TORQUE, DAMPING = 0, 1
#: These follow the speeds that they are sent. Older firmware has 200 where newer has 500.
WALKING = (200, 500, 501)
#: The usual start-up ends in one of these. They accept speeds, but some firmware ignores them.
RUN = (801, 802)
_BUTTONS = "press R1+X on the remote, or R1+Y if the waist is free"


def unfit_for_walking(state: int | None) -> str:
    """Why MATE cannot walk the robot in this state, with the remedy; or ``""``. None is a released controller."""
    if state in WALKING:
        return ""
    if state is None:
        return (
            "Unitree's controller is released, as after debug mode (L2+R2) or walking=lowlevel. "
            "Hang the robot up and restart it."
        )
    if state in RUN:
        return f"Unitree's controller is in Run mode (state {state}), which may ignore our speeds. Stand and {_BUTTONS}."
    return f"Unitree's controller is in state {state}, which does not walk. Stand the robot up, and {_BUTTONS}."
