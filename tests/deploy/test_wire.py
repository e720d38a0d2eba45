"""Our messages against Unitree's own code, and the two joint maps against each other.

Nothing is sent.
"""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from deploy_g1 import RobotError
from deploy_g1.control.motion import DAMPING
from deploy_g1.link import camera, wire
from deploy_g1.link.state import BUTTONS
from deploy_g1.protocol import sdk
from deploy_g1.protocol.builds import BUILDS
from deploy_g1.standin import tables
from mate_data.episode.camera_frames import picture
from mate_envs import JOINT_NAMES, InputError
from mate_envs.robot.model import robot_model
from mate_envs.robot.motors import MotorCommand
from tests.helpers import need


def test_the_crc_of_an_empty_command_is_the_known_one():
    assert wire.crc(bytes(1000)) == 0xFE172F9F


@given(seed=st.integers(0, 2**32), weight=st.floats(0, 1))
def test_both_crcs_are_unitrees(seed, weight):
    need(not sdk.missing_sdk(), sdk.missing_sdk())
    kind = sdk.module("utils.crc").CRC
    unitrees = object.__new__(kind)
    unitrees._CRC__packFmtHGLowCmd = "<2B2x" + "B3x5fI" * 35 + "5I"
    unitrees.platform = "without its C library"
    command = MotorCommand(*np.random.default_rng(seed).normal(size=(4, 43)))
    message = wire.body_message(command, 11, slice(12, 29), weight)
    assert message.crc == tables.checksum(message) == kind.Crc(unitrees, message)
    assert [motor.mode for motor in message.motor_cmd] == [0] * 12 + [1] * 17 + [0] * 6
    assert message.motor_cmd[20].kd == pytest.approx(command.kd[20])


def test_a_hand_command_switches_each_motor_on():
    need(not sdk.missing_sdk(), sdk.missing_sdk())
    motors = wire.hand_message(DAMPING, wire.hand_joints("left", ())).motor_cmd
    assert [(motor.mode, motor.kp) for motor in motors] == [(0x10 + index, 0) for index in range(7)]


@pytest.mark.parametrize("index_first", [(), ("right",), ("left", "right")])
def test_the_client_and_the_standin_agree_on_every_slot_and_button(index_first):
    assert list(JOINT_NAMES[: wire.BODY_MOTORS]) == [tables.MOTORS[index] for index in range(29)]
    for side in ("left", "right"):
        assert [JOINT_NAMES[at] for at in wire.hand_joints(side, index_first)] == tables.fingers(
            side, index_first
        )
    assert {
        name: (2 + bit // 8, 1 << bit % 8) for bit, name in enumerate(BUTTONS)
    } == tables.BUTTONS


def test_an_unsafe_cyclonedds_is_refused(monkeypatch):
    monkeypatch.setattr(sdk, "find_spec", lambda name: True)
    monkeypatch.setattr(sdk, "version", lambda name: "11.0.1")
    assert "cyclonedds 11.0.1 is installed, but the robot runs 0.10.2" in sdk.missing_sdk()
    assert "can crash" in sdk.unsafe_library("r-xp /usr/lib/libddsc.so.11.0.1")
    assert not sdk.unsafe_library("r-xp /usr/lib/libddsc.so.0.10.2")


@pytest.mark.parametrize(
    ("width", "height", "fovy_deg"), [(640, 480, 42), (1280, 720, 42), (848, 480, 58)]
)
def test_a_direction_lands_where_the_simulated_camera_has_it(width, height, fovy_deg):
    focal = height / 2 / np.tan(np.radians(fovy_deg) / 2)
    image = Image.new("RGB", (width, height))
    file = io.BytesIO()
    x = round(width / 2 + 0.4 * focal)
    y = round(height / 2 - 0.25 * focal)
    image.paste("white", (x - 8, y - 8, x + 8, y + 8))
    image.save(file, "JPEG")
    rows, columns = np.nonzero(
        picture(file.getvalue(), camera.crop(width, height, fovy_deg), (240, 320))[..., 0] > 128
    )
    simulated = 120 / np.tan(np.radians(21))
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx(
        (160 + 0.4 * simulated, 120 - 0.25 * simulated), abs=1
    )


def test_images_that_cannot_serve_are_refused():
    with pytest.raises(RobotError, match="narrower"):
        camera.crop(480, 480, 42)
    with pytest.raises(InputError, match="not a readable JPEG"):
        picture(b"\xff\xd8\xff\xe0 cut short", (0, 0, 1, 1), (48, 64))


@given(seed=st.integers(0, 2**32))
def test_no_target_on_the_wire_is_beyond_unitrees_narrowest_range(seed):
    need(not sdk.missing_sdk(), sdk.missing_sdk())
    command = MotorCommand(*10 * np.random.default_rng(seed).normal(size=(4, 43)))
    motors = dict(
        zip(JOINT_NAMES[:29], wire.body_message(command, 5, slice(0, 29)).motor_cmd, strict=False)
    )
    for side in ("left", "right"):
        message = wire.hand_message(command, wire.hand_joints(side, ()))
        motors |= zip(tables.fingers(side, ()), message.motor_cmd, strict=True)
    for name, motor in motors.items():
        low, high = tables.THUMB_RANGES.get(name, robot_model().joint(f"{name}_joint").range)
        assert low - 1e-6 <= motor.q <= high + 1e-6


@pytest.mark.parametrize("mode_machine", BUILDS)
def test_a_locked_waists_motors_are_left_off(mode_machine):
    need(not sdk.missing_sdk(), sdk.missing_sdk())
    message = wire.body_message(MotorCommand(*np.ones((4, 43))), mode_machine, slice(12, 29))
    on = mode_machine not in tables.LOCKED_BUILDS
    assert [(motor.mode, motor.kp) for motor in message.motor_cmd[12:15]] == [
        (1, 1),
        (on, on),
        (on, on),
    ]
    assert message.crc == tables.checksum(message)
