"""The clock on which controllers, rules and episodes run. One period of it is a tick."""

from mate_envs.base.errors import InputError

TICK_HZ = 50
TICK_S = 1 / TICK_HZ
#: The rates at which a driver may act.
CONTROL_RATES_HZ = (50, 25, 10, 5)


def ticks_per_step(control_hz: object, name: str = "control_hz") -> int:
    """For how many ticks an action is held.

    Args:
        control_hz: Actions per second, one of `CONTROL_RATES_HZ`.
        name: What an error calls the rate.

    Returns:
        The number of ticks in one step.
    """
    for rate in CONTROL_RATES_HZ:
        if rate == control_hz:
            return TICK_HZ // rate
    raise InputError(f"{name} must be 50, 25, 10 or 5, not {control_hz!r}.")
