"""The stand-in's side of the robot's topics."""

import math

from deploy_g1.protocol import sdk
from deploy_g1.protocol.dds_types import BmsState, HandCmd, HandState, LowCmd, LowState, MotorState
from deploy_g1.standin import tables
from deploy_g1.standin.body import Body
from deploy_g1.standin.motors import BODY, HANDS
from deploy_g1.standin.onboard import Onboard
from mate_envs.base.arrays import Array, quat_to_matrix

#: The stand-in's own time in seconds, as text. It goes on while the state stream is cut.
CLOCK_TOPIC = "rt/mate/clock"
_MILD_C = 35
_BATTERY_PERCENT = 90
_REMOTE_BYTES = 40


def _kind(name: str) -> type:
    return sdk.message("unitree_hg", name)


def _roll_pitch_yaw(quat: Array) -> list[float]:
    rotation = quat_to_matrix(quat).tolist()
    up_x, up_y, up_z = rotation[2]  # the vertical, in the pelvis frame
    roll = math.atan2(up_y, up_z)
    pitch = math.atan2(-up_x, math.hypot(up_y, up_z))
    yaw = math.atan2(rotation[1][0], rotation[0][0])
    return [roll, pitch, yaw]


def _remote_bytes(buttons: list[str] | None) -> list[int]:
    remote = [0] * _REMOTE_BYTES
    if buttons is not None:
        remote[:2] = tables.REMOTE_HEADER
        for name in buttons:
            byte, bit = tables.BUTTONS[name]
            remote[byte] |= bit
    return remote


class Topics:
    """Reads the commands, and publishes the state.

    Args:
        bus: The stand-in's bus.
        body: Whose state is published.
        onboard: What takes the commands.
        variant: The build to report as `mode_machine`.

    Attributes:
        faulty: The joints whose motors report an error.
    """

    def __init__(self, bus: sdk.Bus, body: Body, onboard: Onboard, variant: int) -> None:
        self._body = body
        self._onboard = onboard
        self._locked = tables.locked_motors(variant)
        self.faulty: set[str] = set()

        self._low_reader: sdk.Reader[LowCmd] = bus.reader("rt/lowcmd", _kind("LowCmd"))
        self._arm_reader: sdk.Reader[LowCmd] = bus.reader("rt/arm_sdk", _kind("LowCmd"))
        self._hand_readers: dict[str, sdk.Reader[HandCmd]] = {
            side: bus.reader(f"rt/dex3/{side}/cmd", _kind("HandCmd")) for side in HANDS
        }
        self._state_writer = bus.writer("rt/lowstate", _kind("LowState"))
        self._hand_writers = {
            side: bus.writer(f"rt/dex3/{side}/state", _kind("HandState")) for side in HANDS
        }
        self._battery_writer = bus.writer("rt/lf/bmsstate", _kind("BmsState"))
        self._string = sdk.message("std_msgs", "String")
        self._clock_writer = bus.writer(CLOCK_TOPIC, self._string)

        self._state: LowState = sdk.blank("LowState")
        self._state.version = [tables.MARK, 0]
        self._state.mode_machine = variant
        for motor in self._state.motor_state[BODY]:
            motor.mode = 1
        self.heat()
        self._hand: HandState = sdk.blank("HandState")
        for motor in self._hand.motor_state:
            motor.temperature = [_MILD_C, _MILD_C]
        self._battery: BmsState = sdk.blank("BmsState")
        self._battery.soc = _BATTERY_PERCENT

    def heat(self, winding_c: int = _MILD_C) -> None:
        """Report `winding_c` for the left knee's winding, and mild temperatures for the rest."""
        for index, motor in enumerate(self._state.motor_state[BODY]):
            is_heated = tables.MOTORS[index] == "left_knee"
            motor.temperature = [_MILD_C, winding_c if is_heated else _MILD_C]

    def listen(self) -> None:
        """Pass the commands that have come to the onboard computer."""
        for message in self._low_reader.take():
            self._onboard.receive_low(message)
        for message in self._arm_reader.take():
            self._onboard.receive_arm(message)
        for side, reader in self._hand_readers.items():
            for hand_message in reader.take():
                self._onboard.receive_hand(side, hand_message)

    def publish_clock(self, now: float) -> None:
        """Publish the stand-in's own time, `now`."""
        self._clock_writer.write(self._string(f"{now:.3f}"))

    def publish(self, step: int, now: float, buttons: list[str] | None) -> None:
        """Publish the body in each physics step, and the hands and the battery in some.

        Args:
            step: The number of the physics step.
            now: The stand-in's time in seconds.
            buttons: The buttons that are held down, or None if the remote is off.
        """
        encoders = self._body.encoders()
        self._publish_body(encoders, now, buttons)
        if step % 4 == 1:
            self._publish_hand(encoders, "left")
        elif step % 4 == 3:
            self._publish_hand(encoders, "right")
        elif step % 100 == 2:
            self._battery_writer.write(self._battery)

    def _publish_body(self, encoders: Array, now: float, buttons: list[str] | None) -> None:
        state = self._state
        quat, gyro = self._body.imu()
        state.imu_state.rpy = _roll_pitch_yaw(quat)
        state.imu_state.quaternion = quat.tolist()
        state.imu_state.gyroscope = gyro.tolist()
        state.tick = round(1000 * now) % 2**32
        state.wireless_remote = _remote_bytes(buttons)
        self._fill(state.motor_state, encoders, BODY)
        for index in self._locked:
            # Unitree only says that these slots are invalid, so they hold nonsense.
            state.motor_state[index].q = 1.0
            state.motor_state[index].motorstate = 1
        self._state_writer.write(state)

    def _publish_hand(self, encoders: Array, side: str) -> None:
        self._fill(self._hand.motor_state, encoders, HANDS[side])
        self._hand_writers[side].write(self._hand)

    def _fill(self, slots: list[MotorState], encoders: Array, motors: slice) -> None:
        names = self._body.names[motors]
        for slot, name, reading in zip(slots, names, encoders[motors].tolist(), strict=False):
            slot.q, slot.dq, slot.tau_est = reading
            slot.motorstate = int(name in self.faulty)
