"""What makes the robot hold or go limp, and the limits on what it may be asked to do."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from deploy_g1.link import wire
from deploy_g1.link.state import UPRIGHT, Bend, RobotState
from deploy_g1.protocol.builds import BUILDS, UNFIT, locked_joints
from deploy_g1.protocol.settings import Limits
from mate_envs.base.arrays import Array, clamp
from mate_envs.base.clock import TICK_S
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD, ActionLayout
from mate_envs.robot.kinematics import pelvis_heights


class Thresholds(NamedTuple):
    """Above `hold` the robot holds. Above `damp`, which is Unitree's own limit, it goes limp."""

    hold: float
    damp: float


#: An action is followed for its step and this much longer. Then the robot stands.
GRACE_S = 0.15
#: After this much more without an action, the trial ends.
HUNG_S = 2.0

STATE_TIMEOUT_S = 0.2
HAND_TIMEOUT_S = 0.5
IMAGE_TIMEOUT_S = 0.5
#: Unitree's own code allows 3 s, in which a robot without its stop button would walk 1.5 m.
REMOTE_TIMEOUT_S = 0.5

#: Both tilts are measured from the posture that the walker is told to have.
TILT_RAD = Thresholds(hold=0.5, damp=1.0)
CASING_C = Thresholds(hold=75, damp=85)
WINDING_C = Thresholds(hold=110, damp=120)
#: In the standard tasks, the torso leans by less than 0.1 rad.
TORSO_TILT_RAD = 0.3
#: For the arms only. A leg is faster than this as its foot lands.
JOINT_SPEED_RAD_S = 10.0
BATTERY_PERCENT = 20
#: Arm targets stay this far inside each joint's range.
JOINT_MARGIN_RAD = 0.05
#: How fast the joints move to the start pose.
RAMP_RAD_S = 0.5


class Hazard(NamedTuple):
    """A cause to stop the robot.

    Attributes:
        reason: Its short name, which becomes the trial's `failure`.
        detail: What is wrong and how to fix it.
        damps: Whether the robot goes limp, since standing on is not possible or not safe.
        releases: Whether the arms go back to Unitree's controller, which would otherwise jump to
            our targets when it walks again.
    """

    reason: str
    detail: str
    damps: bool = False
    releases: bool = False


def gravest_first(causes: Iterable[Hazard]) -> list[Hazard]:
    """Returns `causes` with those that damp in front, and otherwise in the same order."""
    return sorted(causes, key=lambda cause: not cause.damps)


def hazards(
    state: RobotState,
    we_balance: bool,
    layout: ActionLayout = STANDARD,
    bend: Bend | None = None,
) -> list[Hazard]:
    """Check all that the robot reports.

    Args:
        state: What it reports.
        we_balance: Whether our walker keeps it up at the moment.
        layout: The action mode, which its build must be able to follow.
        bend: The posture in force, while a walker that may squat and lean drives it.

    Returns:
        What is wrong, the gravest first.
    """
    if state.state_age_s > STATE_TIMEOUT_S:
        detail = (
            "No state comes from the robot. "
            "Check its power, the cable, and the interface's 192.168.123.x address."
        )
        return [Hazard("state_lost", detail, damps=we_balance)]
    found = [
        *(_tilt(state) if bend is None else _fall_while_bending(state, bend)),
        *_overheating(state),
        *_arm_speed(state),
        *_motor_errors(state),
        *_battery(state),
        *_build(state, layout),
        *_lost_parts(state),
        *_competing_controllers(state, we_balance),
    ]
    return gravest_first(found)


def _tilt(state: RobotState) -> Iterator[Hazard]:
    tilt = state.tilt_rad()
    if tilt > TILT_RAD.hold:
        detail = f"The robot leans by {np.degrees(tilt):.0f} degrees. Set it upright."
        yield Hazard("tilt", detail, damps=tilt > TILT_RAD.damp)
        return
    torso_tilt = state.torso_tilt_rad()
    if torso_tilt > TORSO_TILT_RAD and not locked_joints(state.mode_machine):
        detail = (
            f"The torso leans by {np.degrees(torso_tilt):.0f} degrees. "
            "Lower the arms, or fit Unitree's waist lock."
        )
        yield Hazard("torso_tilt", detail)


def _fall_while_bending(state: RobotState, bend: Bend) -> Iterator[Hazard]:
    """As `_tilt`, but from the posture in force. A squatting robot can also fall without a tilt."""
    tilt = state.tilt_rad(bend)
    # Unitree's limit stays in force from the vertical too. A posture needs 0.6 rad at most.
    has_tipped_over = max(tilt, state.tilt_rad(UPRIGHT)) > TILT_RAD.damp
    torso_tilt = state.torso_tilt_rad(bend)
    if tilt > TILT_RAD.hold or has_tipped_over:
        detail = f"The robot is {np.degrees(tilt):.0f} degrees off its posture. Set it upright."
        yield Hazard("tilt", detail, damps=has_tipped_over)
    elif torso_tilt > TORSO_TILT_RAD:
        detail = (
            f"The torso is {np.degrees(torso_tilt):.0f} degrees off its posture. "
            "Look for a collision, a tight rope or too heavy a load."
        )
        yield Hazard("torso_tilt", detail)

    height = pelvis_heights(state.readings)[0]
    if height < g1.FALLEN_FROM_SQUAT_M:
        detail = f"The pelvis is only {height:.2f} m above the feet. Hang the robot up."
        yield Hazard("collapsed", detail, damps=True)


def _overheating(state: RobotState) -> Iterator[Hazard]:
    casings, windings = state.temperatures_c.T
    parts = [("casing", casings, CASING_C), ("winding", windings, WINDING_C)]
    for part, temperatures, thresholds in parts:
        if temperatures.max() > thresholds.hold:
            joint = g1.JOINT_NAMES[temperatures.argmax()]
            detail = f"The {part} of {joint} is at {temperatures.max():.0f} C. Let it cool."
            hottest_of_body = temperatures[: wire.BODY_MOTORS].max()  # a finger is not worth a fall
            yield Hazard("overheating", detail, damps=bool(hottest_of_body > thresholds.damp))


def _arm_speed(state: RobotState) -> Iterator[Hazard]:
    speeds = np.abs(state.readings.joint_vel[0, g1.ARMS])
    if speeds.max() > JOINT_SPEED_RAD_S:
        joint = g1.JOINT_NAMES[g1.ARMS][speeds.argmax()]
        detail = f"{joint} moves at {speeds.max():.0f} rad/s. Look for a collision."
        yield Hazard("joint_speed", detail)


def _motor_errors(state: RobotState) -> Iterator[Hazard]:
    if state.motor_errors.any():
        errors = ", ".join(
            f"{g1.JOINT_NAMES[joint]} ({state.motor_errors[joint]:#x})"
            for joint in np.flatnonzero(state.motor_errors)
        )
        detail = f"A motor reports an error: {errors}. Unitree's app says what it means."
        yield Hazard("motor_error", detail)


def _battery(state: RobotState) -> Iterator[Hazard]:
    if state.battery_percent is not None and state.battery_percent < BATTERY_PERCENT:
        detail = f"The battery is at {state.battery_percent}%. Hang the robot up and charge it."
        yield Hazard("battery_low", detail)


def _build(state: RobotState, layout: ActionLayout) -> Iterator[Hazard]:
    build = state.mode_machine
    if build not in BUILDS:
        problem = f"has {UNFIT[build]}" if build in UNFIT else "is an unknown build"
        known = ", ".join(map(str, BUILDS))
        detail = f"This G1 {problem} (mode_machine {build}). MATE needs one of {known}."
        yield Hazard("wrong_variant", detail)
    elif layout.lean is not None and BUILDS[build].locked_waist:
        detail = (
            f"This G1 has a locked waist (mode_machine {build}), and action_mode={layout.mode!r} "
            "leans with the waist. Remove the lock, or use the standard mode."
        )
        yield Hazard("wrong_variant", detail)


def _lost_parts(state: RobotState) -> Iterator[Hazard]:
    if state.remote_age_s > REMOTE_TIMEOUT_S:
        detail = (
            "The robot does not hear its remote, which is the stop button. "
            "Switch the remote on, and keep it near."
        )
        yield Hazard("remote_lost", detail)
    for side, age_s in state.hand_ages_s.items():
        if age_s > HAND_TIMEOUT_S:
            detail = f"No state comes from the {side} hand. MATE needs two Dex3; check its cable."
            yield Hazard("hand_lost", detail)


def _competing_controllers(state: RobotState, we_balance: bool) -> Iterator[Hazard]:
    for topic in state.competing_topics:
        # Until it is released, Unitree's own walking may write to the low-level topic.
        if topic != wire.LOW_COMMAND or we_balance:
            yield Hazard("competing_controller", f"Another program is writing to {topic}. End it.")


def limited(goal: Array, present: Array, limits: Limits, layout: ActionLayout) -> Array:
    """Move an action one tick towards a goal, within every range and speed limit.

    Args:
        goal: The action that the policy asks for.
        present: The action in force.
        limits: The user's speed limits.
        layout: The layout of both actions.

    Returns:
        The action of the next tick, as a new array.
    """
    low = layout.low.astype(float)
    high = layout.high.astype(float)
    low[layout.arms] += JOINT_MARGIN_RAD
    high[layout.arms] -= JOINT_MARGIN_RAD
    action = clamp(goal, low, high)

    max_rate = layout.max_rate.copy()
    max_rate[layout.arms] = limits.max_arm_speed
    max_change = TICK_S * max_rate
    reachable = clamp(action, present - max_change, present + max_change)
    action[layout.targets] = reachable[layout.targets]

    forward, leftward, turn = action[layout.velocity]
    speed = np.hypot(forward, leftward)
    if speed > limits.max_speed:
        forward *= limits.max_speed / speed
        leftward *= limits.max_speed / speed
    turn = min(max(turn, -limits.max_turn), limits.max_turn)
    action[layout.velocity] = [forward, leftward, turn]
    return action
