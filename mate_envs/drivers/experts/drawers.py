"""Skills that pull a drawer open and let it shut."""

from mate_envs.drivers.experts.handling import let_go
from mate_envs.drivers.experts.hauling import handle_stance, take_hold
from mate_envs.drivers.experts.robot import Robot
from mate_envs.drivers.experts.skills import Skill, pause
from mate_envs.motion.steering import MAX_PACE, stepping

_PULL_SPEED_M_S = 0.25
_SHUT_M = 0.005
_SLIPPED_M = 0.15
#: The robot stops pulling this far before the end stop, and pulls again from the second distance.
_OUT_M = 0.015
_SAGGED_M = 0.06
_SETTLE_S = 0.6


def _wait_until_shut(me: Robot, drawer: str) -> Skill:
    while me.world.joint(f"{drawer}/slide")[0] > _SHUT_M:
        yield


def _pull_out(me: Robot, drawer: str) -> Skill:
    """Walk backwards until the drawer stays out, or until the handle slips."""
    slide = f"{drawer}/slide"
    travel_m = me.model.joint(slide).range[1]

    def remaining_m() -> float:
        return travel_m - me.world.joint(slide)[0]

    while remaining_m() > _SAGGED_M and _has_handle(me, drawer):
        while remaining_m() > _OUT_M and _has_handle(me, drawer):
            speed = min(_PULL_SPEED_M_S * min(me.style.pace, MAX_PACE), 0.1 + remaining_m())
            correction = me.pose.error_to(handle_stance(me, drawer)) * (0, 1, 1.5)
            me.action[me.layout.velocity] = stepping(correction - (speed, 0, 0))
            yield
        yield from pause(me, _SETTLE_S)


def _has_handle(me: Robot, drawer: str) -> bool:
    return bool(me.world.distance(f"{me.name}/right_hand", f"{drawer}/handle")[0] < _SLIPPED_M)


def open_drawer(me: Robot, drawer: str) -> Skill:
    """Take a `Drawer`'s handle with the right hand, and walk backwards until the drawer is out.

    Afterwards the robot stands, and holds the drawer open until `release_drawer`. It needs 1.3 m
    of free floor in front of the cabinet. If the handle slips out of its hand, it waits for the
    drawer to shut and begins again.

    Args:
        me: The robot.
        drawer: The drawer's name.

    Yields:
        Once per step.

    Example:
        ```python
        yield from open_drawer(me, "drawer")
        yield from pause(me, 5)
        yield from release_drawer(me, "drawer")
        ```
    """
    handle = f"{drawer}/handle"
    while True:
        yield from _wait_until_shut(me, drawer)
        yield from take_hold(me, drawer, {"right": handle}, handle_stance(me, drawer), seen=handle)
        yield from _pull_out(me, drawer)
        if _has_handle(me, drawer):
            return
        yield from let_go(me, "right")


def release_drawer(me: Robot, drawer: str) -> Skill:
    """Let go of a `Drawer`'s handle, and wait until the spring has shut the drawer.

    Args:
        me: The robot, as after `open_drawer`.
        drawer: The drawer's name.

    Yields:
        Once per step.
    """
    yield from let_go(me, "right")
    yield from _wait_until_shut(me, drawer)
