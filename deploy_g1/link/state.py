"""What the robot reports, polled from its topics."""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from deploy_g1.link import wire
from deploy_g1.protocol import sdk
from deploy_g1.protocol.builds import locked_joints
from deploy_g1.protocol.dds_types import BmsState, HandState, LowState, MotorState
from mate_envs.base.arrays import Array, quat_to_matrix, yaw_matrix
from mate_envs.base.clock import TICK_S
from mate_envs.robot import g1
from mate_envs.robot.readings import SIZE, Readings

#: The remote's buttons, from the lowest bit of its byte 2 on.
BUTTONS = (
    *("R1", "L1", "Start", "Select", "R2", "L2", "F1", "F2"),
    *("A", "B", "X", "Y", "Up", "Right", "Down", "Left"),
)
#: What the stand-in puts into `LowState.version`.
_STANDIN_MARK = int.from_bytes(b"MATE")
_DISCOVERY_S = 3.0
#: Another program counts as competing for this long after its last command.
_COMPETITOR_MEMORY_S = 0.5


def _upright() -> Readings:
    readings = Readings(np.zeros((1, SIZE)))
    readings.gravity[0] = [0, 0, -1]
    return readings


def _angle_of(cosine: float) -> float:
    return math.acos(min(1.0, max(-1.0, cosine)))


def _down_in_torso(down_in_pelvis: Array, yaw: float, roll: float, pitch: float) -> Array:
    """Carry the direction of gravity through the waist's three joints."""
    x, y, z = (down_in_pelvis @ yaw_matrix(yaw)).tolist()
    leftward = y * math.cos(roll) + z * math.sin(roll)
    rolled_z = z * math.cos(roll) - y * math.sin(roll)
    forward = x * math.cos(pitch) - rolled_z * math.sin(pitch)
    upward = x * math.sin(pitch) + rolled_z * math.cos(pitch)
    return np.array([forward, leftward, upward])


class Bend(NamedTuple):
    """How far a robot is meant to tip forward.

    Attributes:
        pelvis_pitch: In rad.
        waist_pitch: In rad, on top of that.
    """

    pelvis_pitch: float = 0.0
    waist_pitch: float = 0.0

    @property
    def down_in_pelvis(self) -> Array:
        """The direction of gravity that the IMU then reports."""
        return np.array([math.sin(self.pelvis_pitch), 0, -math.cos(self.pelvis_pitch)])


UPRIGHT = Bend()


@dataclass
class RobotState:
    """The newest of everything that the robot reports. An age is infinite until the first message.

    Attributes:
        readings: The IMU and the joints, as a batch of one robot.
        state_age_s: The time since the body's last valid state.
        hand_ages_s: The same for each hand.
        mode_machine: The robot's build.
        is_standin: Whether the robot is the stand-in.
        temperatures_c: Of each joint's casing and winding, with shape (joints, 2).
        motor_errors: Each joint's `motorstate`, which is 0 unless its motor reports an error.
        battery_percent: The charge, if it is reported.
        buttons: The remote's buttons that are held down.
        remote_age_s: The time since the robot last heard its remote.
        competing_topics: The command topics on which another program has just written.
    """

    readings: Readings = field(default_factory=_upright)
    state_age_s: float = math.inf
    hand_ages_s: dict[str, float] = field(default_factory=lambda: dict.fromkeys(g1.SIDES, math.inf))
    mode_machine: int = 0
    is_standin: bool = False
    temperatures_c: Array = field(default_factory=lambda: np.zeros((len(g1.JOINT_NAMES), 2)))
    motor_errors: Array = field(default_factory=lambda: np.zeros(len(g1.JOINT_NAMES), np.int64))
    battery_percent: int | None = None
    buttons: frozenset[str] = frozenset()
    remote_age_s: float = math.inf
    competing_topics: tuple[str, ...] = ()

    def tilt_rad(self, bend: Bend = UPRIGHT) -> float:
        """Returns how far the pelvis is tilted away from a `bend`, in any direction."""
        return _angle_of(self.readings.gravity[0] @ bend.down_in_pelvis)

    def torso_tilt_rad(self, bend: Bend = UPRIGHT) -> float:
        """Returns the same for the torso and that `bend`, from the IMU and the waist's angles."""
        yaw, roll, pitch = self.readings.joint_pos[0, g1.WAIST].tolist()
        measured = _down_in_torso(self.readings.gravity[0], yaw, roll, pitch)
        meant = _down_in_torso(bend.down_in_pelvis, yaw, 0, bend.waist_pitch)
        return _angle_of(float(measured @ meant))


def _pressed_buttons(wireless_remote: list[int]) -> frozenset[str]:
    bits = int.from_bytes(bytes(wireless_remote[2:4]), "little")
    return frozenset(name for index, name in enumerate(BUTTONS) if bits & (1 << index))


class Sensors:
    """Listens to the robot's topics, and sends nothing.

    Args:
        bus: The robot's bus.
        index_first: The hands whose slots 3 and 4 are the index finger.

    Attributes:
        state: What has been heard. `poll` updates this one object.
    """

    def __init__(self, bus: sdk.Bus, index_first: Collection[str]) -> None:
        def kind(name: str) -> type:
            return sdk.message("unitree_hg", name)

        self._body: sdk.Reader[LowState] = bus.reader("rt/lowstate", kind("LowState"))
        self._battery: sdk.Reader[BmsState] = bus.reader("rt/lf/bmsstate", kind("BmsState"))
        self._hands: dict[str, sdk.Reader[HandState]] = {
            side: bus.reader(f"rt/dex3/{side}/state", kind("HandState")) for side in g1.SIDES
        }
        self._commands: dict[str, sdk.Reader[object]] = {}
        for topic in (wire.LOW_COMMAND, wire.ARM_COMMAND):
            self._commands[topic] = bus.reader(topic, kind("LowCmd"))
        for topic in wire.HAND_COMMANDS.values():
            self._commands[topic] = bus.reader(topic, kind("HandCmd"))
        self._hand_joints = {side: wire.hand_joints(side, index_first) for side in g1.SIDES}

        self._body_heard_at = -math.inf
        self._remote_heard_at = -math.inf
        self._hand_heard_at = dict.fromkeys(g1.SIDES, -math.inf)
        self._command_heard_at = dict.fromkeys(self._commands, -math.inf)
        self._last_tick = -1
        self.state = RobotState()

    def discover(self) -> RobotState:
        """Wait for the robot, then long enough to hear a competing controller. Returns `state`."""
        deadline = time.monotonic() + _DISCOVERY_S
        while (now := time.monotonic()) < deadline:
            state = self.poll()
            if max(state.state_age_s, *state.hand_ages_s.values()) < _COMPETITOR_MEMORY_S:
                deadline = min(deadline, now + _COMPETITOR_MEMORY_S)
            time.sleep(TICK_S)
        return self.state

    def poll(self) -> RobotState:
        """Read the messages that have come, without waiting. Returns `state`."""
        now = time.monotonic()
        readings = Readings(self.state.readings.rows.copy())
        for body in self._body.take():
            if self._read_body(body, readings):
                self._body_heard_at = now
                # A remote that is off or out of range leaves 40 zero bytes.
                if any(body.wireless_remote):
                    self._remote_heard_at = now
        for side, reader in self._hands.items():
            for hand in reader.take():
                if self._read_motors(hand.motor_state, self._hand_joints[side], readings):
                    self._hand_heard_at[side] = now
        for battery in self._battery.take():
            self.state.battery_percent = battery.soc
        for topic, commands in self._commands.items():
            if commands.take():
                self._command_heard_at[topic] = now
        self.state.readings = readings
        self._update_ages(now)
        return self.state

    def _update_ages(self, now: float) -> None:
        state = self.state
        state.state_age_s = now - self._body_heard_at
        if math.isfinite(self._remote_heard_at):
            state.remote_age_s = self._body_heard_at - self._remote_heard_at
        else:
            state.remote_age_s = math.inf
        state.hand_ages_s = {side: now - self._hand_heard_at[side] for side in g1.SIDES}
        state.competing_topics = tuple(
            topic
            for topic, heard_at in self._command_heard_at.items()
            if now - heard_at < _COMPETITOR_MEMORY_S
        )

    def _read_motors(self, motors: list[MotorState], joints: Array, readings: Readings) -> bool:
        """Copy the motors' state to `joints` in `readings`. Returns whether it was valid."""
        motors = motors[: len(joints)]
        table = np.array([(motor.q, motor.dq, *motor.temperature) for motor in motors])
        if len(table) < len(joints) or not np.isfinite(table).all():
            return False
        readings.joint_pos[0, joints] = table[:, 0]
        readings.joint_vel[0, joints] = table[:, 1]
        self.state.temperatures_c[joints] = table[:, 2:]
        self.state.motor_errors[joints] = [motor.motorstate for motor in motors]
        return True

    def _read_body(self, body: LowState, readings: Readings) -> bool:
        """Copy the body's state to `readings`. Returns False for a repeat, or for nonsense."""
        self.state.buttons = _pressed_buttons(body.wireless_remote)
        is_repeat = body.tick == self._last_tick
        self._last_tick = body.tick

        quat = np.array(body.imu_state.quaternion)
        gyro = body.imu_state.gyroscope
        quat_norm = math.sqrt(quat @ quat)
        imu_is_valid = 0.9 < quat_norm < 1.1 and math.isfinite(sum(gyro))
        if is_repeat or not imu_is_valid:
            return False

        joints = np.delete(np.arange(wire.BODY_MOTORS), locked_joints(body.mode_machine))
        motors = [body.motor_state[slot] for slot in joints]
        if not self._read_motors(motors, joints, readings):
            return False
        readings.gyro[0] = gyro
        readings.gravity[0] = -quat_to_matrix(quat / quat_norm)[2]
        self.state.mode_machine = body.mode_machine
        self.state.is_standin = body.version[0] == _STANDIN_MARK
        return True
