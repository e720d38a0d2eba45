"""What makes the robot hold or go limp, and what it may be asked to do."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from deploy_g1.link import wire
from deploy_g1.link.state import Vitals
from deploy_g1.protocol.builds import BUILDS, UNFIT, locked_joints
from deploy_g1.protocol.settings import Limits
from mate_envs.base.arrays import Array, clamp
from mate_envs.base.clock import TICK_S
from mate_envs.robot import action as layout
from mate_envs.robot import g1
from mate_envs.robot.g1 import GRIP_SPEED_PER_S
from mate_envs.robot.readings import PARTS

#: An action is followed for its step and this much longer. Then the robot stands, and later the trial ends.
GRACE_S, HUNG_S = 0.15, 2.0
STATE_TIMEOUT_S, HAND_TIMEOUT_S, IMAGE_TIMEOUT_S = 0.2, 0.5, 0.5
#: Unitree's own code allows 3 s, in which a robot without its stop button would walk 1.5 m.
REMOTE_TIMEOUT_S = 0.5
#: At the first of each pair the robot holds. The second is Unitree's own limit, at which it goes limp.
TILT_RAD, CASING_C, WINDING_C = (0.5, 1.0), (75, 85), (110, 120)
#: In the tasks, the torso leans by less than 0.1 rad.
TORSO_TILT_RAD = 0.3
JOINT_SPEED_RAD_S, BATTERY_PERCENT = 10.0, 20
JOINT_MARGIN_RAD = 0.05

_LOW, _HIGH = layout.LOW.astype(float), layout.HIGH.astype(float)
_LOW[layout.ARMS] += JOINT_MARGIN_RAD
_HIGH[layout.ARMS] -= JOINT_MARGIN_RAD


class Hazard(NamedTuple):
    """``detail`` says what is wrong and how to mend it."""

    reason: str
    detail: str
    #: Whether standing on is not possible or not safe.
    damps: bool = False
    #: Whether the arms go back to Unitree's controller, which would otherwise jump to our targets when it walks again.
    releases: bool = False


def hazards(vitals: Vitals, we_balance: bool) -> list[Hazard]:
    """The gravest comes first."""
    if vitals.state_age_s > STATE_TIMEOUT_S:
        detail = "No state comes from the robot. Check its power, the cable, and the interface's 192.168.123.x address."
        return [Hazard("state_lost", detail, damps=we_balance)]
    return sorted(
        [*_of_body(vitals), *_of_setup(vitals, we_balance)], key=lambda hazard: not hazard.damps
    )


def _of_body(vitals: Vitals) -> Iterator[Hazard]:
    if (tilt := vitals.tilt_rad) > TILT_RAD[0]:
        yield Hazard(
            "tilt",
            f"The robot leans by {np.degrees(tilt):.0f} degrees. Set it upright.",
            tilt > TILT_RAD[1],
        )
    elif (lean := vitals.torso_tilt_rad) > TORSO_TILT_RAD and not locked_joints(vitals.variant):
        detail = f"The torso leans by {np.degrees(lean):.0f} degrees. Lower the arms, or fit Unitree's waist lock."
        yield Hazard("torso_tilt", detail)
    for part, heats, (warm, hot) in zip(
        ("casing", "winding"), vitals.temperatures_c.T, (CASING_C, WINDING_C), strict=True
    ):
        if (most := heats.max()) > warm:
            detail = (
                f"The {part} of {g1.JOINT_NAMES[heats.argmax()]} is at {most:.0f} C. Let it cool."
            )
            yield Hazard(
                "overheating", detail, bool(heats[: wire.BODY].max() > hot)
            )  # a finger is not worth a fall
    speeds = np.abs(
        vitals.readings.rows[0, PARTS["joint_vel"]][g1.ARMS]
    )  # a leg is faster than this as its foot lands
    if speeds.max() > JOINT_SPEED_RAD_S:
        joint = g1.JOINT_NAMES[g1.ARMS][speeds.argmax()]
        yield Hazard(
            "joint_speed", f"{joint} moves at {speeds.max():.0f} rad/s. Look for a collision."
        )
    if vitals.motor_errors.any():
        faulty = np.flatnonzero(vitals.motor_errors)
        errors = ", ".join(
            f"{g1.JOINT_NAMES[joint]} ({vitals.motor_errors[joint]:#x})" for joint in faulty
        )
        yield Hazard(
            "motor_error", f"A motor reports an error: {errors}. Unitree's app says what it means."
        )
    if vitals.battery_percent is not None and vitals.battery_percent < BATTERY_PERCENT:
        yield Hazard(
            "battery_low",
            f"The battery is at {vitals.battery_percent}%. Hang the robot up and charge it.",
        )


def _of_setup(vitals: Vitals, we_balance: bool) -> Iterator[Hazard]:
    if vitals.variant not in BUILDS:
        kind = f"has {UNFIT[vitals.variant]}" if vitals.variant in UNFIT else "is an unknown build"
        known = ", ".join(map(str, BUILDS))
        yield Hazard(
            "wrong_variant",
            f"This G1 {kind} (mode_machine {vitals.variant}). MATE needs one of {known}.",
        )
    if vitals.remote_age_s > REMOTE_TIMEOUT_S:
        detail = "The robot does not hear its remote, which is the stop button. Switch the remote on, and keep it near."
        yield Hazard("remote_lost", detail)
    for side, age in vitals.hand_ages_s.items():
        if age > HAND_TIMEOUT_S:
            yield Hazard(
                "hand_lost",
                f"No state comes from the {side} hand. MATE needs two Dex3; check its cable.",
            )
    for topic in vitals.rivals:
        if (
            topic != wire.LOW_COMMAND or we_balance
        ):  # until it is released, Unitree's own walking may write there
            yield Hazard("competing_controller", f"Another program is writing to {topic}. End it.")


def limited(goal: Array, present: Array, limits: Limits) -> Array:
    """The action of the next tick, on the way from ``present`` to ``goal``."""
    rates = [
        g1.HEIGHT_SPEED_M_S,
        g1.WAIST_SPEED_RAD_S,
        *[limits.max_arm_speed] * 14,
        *[GRIP_SPEED_PER_S] * 2,
    ]
    action, step, pose = (
        clamp(goal, _LOW, _HIGH),
        TICK_S * np.array(rates),
        slice(layout.HEIGHT, None),
    )
    action[pose] = clamp(action[pose], present[pose] - step, present[pose] + step)
    if (speed := np.hypot(*action[:2])) > limits.max_speed:
        action[:2] *= limits.max_speed / speed
    action[2] = min(max(action[2], -limits.max_turn), limits.max_turn)
    return action
