"""What the robot reports, polled from its topics."""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deploy_g1.link import wire
from deploy_g1.protocol import sdk
from deploy_g1.protocol.builds import locked_joints
from mate_envs.base.arrays import Array, quat_to_matrix, yaw_matrix
from mate_envs.base.clock import TICK_S
from mate_envs.robot import g1
from mate_envs.robot.readings import PARTS, SIZE, Readings

#: The remote's buttons, from the lowest bit of its byte 2 on.
BUTTONS = (
    "R1",
    "L1",
    "Start",
    "Select",
    "R2",
    "L2",
    "F1",
    "F2",
    "A",
    "B",
    "X",
    "Y",
    "Up",
    "Right",
    "Down",
    "Left",
)
_STANDIN_MARK = int.from_bytes(b"MATE")
_DISCOVERY_S, _RIVAL_MEMORY_S = 3.0, 0.5


def _upright() -> Readings:
    rows = np.zeros((1, SIZE))
    rows[0, PARTS["gravity"]] = 0, 0, -1
    return Readings(rows)


@dataclass
class Vitals:
    """The newest of everything. An age is infinite until the first message."""

    readings: Readings = field(default_factory=_upright)
    state_age_s: float = math.inf
    hand_ages_s: dict[str, float] = field(default_factory=lambda: dict.fromkeys(g1.SIDES, math.inf))
    #: Unitree's ``mode_machine``.
    variant: int = 0
    is_standin: bool = False
    #: Of each joint's casing and winding.
    temperatures_c: Array = field(default_factory=lambda: np.zeros((len(g1.JOINT_NAMES), 2)))
    #: Each joint's ``motorstate``, which is 0 unless its motor reports an error.
    motor_errors: Array = field(default_factory=lambda: np.zeros(len(g1.JOINT_NAMES), np.int64))
    battery_percent: int | None = None
    buttons: frozenset[str] = frozenset()
    #: Since the robot last heard its remote.
    remote_age_s: float = math.inf
    #: The command topics on which somebody else has just written.
    rivals: tuple[str, ...] = ()

    @property
    def tilt_rad(self) -> float:
        return math.acos(min(1.0, max(-1.0, -self.readings.gravity[0, 2])))

    @property
    def torso_tilt_rad(self) -> float:
        """From the pelvis's IMU and the waist's three angles."""
        yaw, roll, pitch = self.readings.joint_pos[0, g1.WAIST].tolist()
        forward, leftward = math.sin(pitch), -math.sin(roll) * math.cos(pitch)
        up = yaw_matrix(yaw) @ (forward, leftward, math.cos(roll) * math.cos(pitch))
        return math.acos(min(1.0, max(-1.0, -self.readings.gravity[0] @ up)))


class Sensors:
    """Only listens."""

    def __init__(self, bus: sdk.Bus, index_first: Collection[str]) -> None:
        def reader(topic: str, kind: str) -> sdk.Reader:
            return bus.reader(topic, sdk.message("unitree_hg", kind))

        self._body, self._battery = (
            reader("rt/lowstate", "LowState"),
            reader("rt/lf/bmsstate", "BmsState"),
        )
        self._hands = {side: reader(f"rt/dex3/{side}/state", "HandState") for side in g1.SIDES}
        self._commands = {
            topic: reader(topic, "LowCmd") for topic in (wire.LOW_COMMAND, wire.ARM_COMMAND)
        }
        self._commands |= {topic: reader(topic, "HandCmd") for topic in wire.HAND_COMMANDS.values()}
        self._joints = {side: wire.hand_joints(side, index_first) for side in g1.SIDES}
        self._heard = dict.fromkeys(("body", "remote", *g1.SIDES, *self._commands), -math.inf)
        self._tick = -1
        self.vitals = Vitals()

    def discover(self) -> Vitals:
        """Wait for the robot, and then long enough to hear a competing controller."""
        deadline = time.monotonic() + _DISCOVERY_S
        while (now := time.monotonic()) < deadline:
            vitals = self.poll()
            if max(vitals.state_age_s, *vitals.hand_ages_s.values()) < _RIVAL_MEMORY_S:
                deadline = min(deadline, now + _RIVAL_MEMORY_S)
            time.sleep(TICK_S)
        return self.vitals

    def poll(self) -> Vitals:
        now, vitals, heard = time.monotonic(), self.vitals, self._heard
        row = vitals.readings.rows[0].copy()
        for state in self._body.take():
            if self._read_body(state, row):
                heard["body"] = now
                if any(
                    state.wireless_remote
                ):  # a remote that is off or out of range leaves 40 zero bytes
                    heard["remote"] = now
        for side, reader in self._hands.items():
            for state in reader.take():
                if self._read_motors(state.motor_state, self._joints[side], row):
                    heard[side] = now
        for state in self._battery.take():
            vitals.battery_percent = state.soc
        heard |= {topic: now for topic, reader in self._commands.items() if reader.take()}
        vitals.readings, vitals.state_age_s = Readings(row[None]), now - heard["body"]
        vitals.remote_age_s = (
            heard["body"] - heard["remote"] if math.isfinite(heard["remote"]) else math.inf
        )
        vitals.hand_ages_s = {side: now - heard[side] for side in g1.SIDES}
        vitals.rivals = tuple(
            topic for topic in self._commands if now - heard[topic] < _RIVAL_MEMORY_S
        )
        return vitals

    def _read_motors(self, motors: list[Any], joints: Array, row: Array) -> bool:
        values = np.array(
            [(motor.q, motor.dq, *motor.temperature) for motor in motors[: len(joints)]]
        )
        if len(values) < len(joints) or not np.isfinite(values).all():
            return False
        row[PARTS["joint_pos"]][joints], row[PARTS["joint_vel"]][joints] = values.T[:2]
        self.vitals.temperatures_c[joints] = values[:, 2:]
        self.vitals.motor_errors[joints] = [motor.motorstate for motor in motors[: len(joints)]]
        return True

    def _read_body(self, state: Any, row: Array) -> bool:
        """A message that repeats the last one's tick, or holds nonsense, counts as none."""
        vitals, quat, gyro = (
            self.vitals,
            np.array(state.imu_state.quaternion),
            state.imu_state.gyroscope,
        )
        keys = int.from_bytes(bytes(state.wireless_remote[2:4]), "little")
        vitals.buttons = frozenset(name for bit, name in enumerate(BUTTONS) if keys >> bit & 1)
        repeated, self._tick, length = state.tick == self._tick, state.tick, math.sqrt(quat @ quat)
        if repeated or not (0.9 < length < 1.1 and math.isfinite(sum(gyro))):
            return False
        locked = locked_joints(state.mode_machine)
        joints = np.delete(np.arange(wire.BODY), locked)
        if not self._read_motors([state.motor_state[slot] for slot in joints], joints, row):
            return False
        row[PARTS["gyro"]], row[PARTS["gravity"]] = gyro, -quat_to_matrix(quat / length)[2]
        vitals.variant, vitals.is_standin = state.mode_machine, state.version[0] == _STANDIN_MARK
        return True
