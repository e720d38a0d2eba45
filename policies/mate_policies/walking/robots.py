"""Many G1s in MuJoCo, each alone on a floor, with masses, gains and friction of its own."""

import contextlib
from typing import NamedTuple

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from mate_envs.base.arrays import Array, quat_to_matrix, yaw_of
from mate_envs.base.clock import TICK_S
from mate_envs.control.gait import leg_pose
from mate_envs.control.walkers.own_state import SEEN_ARM_JOINTS
from mate_envs.robot import g1, readings
from mate_envs.scene.lone_robot import lone_robot
from mate_envs.sim.mujoco_physics import BLOW_UPS
from mate_policies.walking.rows import Dice, turned
from mate_policies.walking.settings import Settings

#: Which of the 43 joints move here. Wrists and fingers are rigid.
JOINTS = [*range(g1.ARMS.start), *SEEN_ARM_JOINTS]
LEGS, LOWER_BODY, ARMS = g1.LEGS, g1.LOWER_BODY, slice(g1.ARMS.start, None)
_CORNERS, _HANDS, _CENTRE, _FOREARMS = slice(0, 8), slice(8, 10), 10, slice(11, 13)


def _model(substeps: int) -> mujoco.MjModel:
    spec = lone_robot(g1.KP, g1.KD, "hand", "wrist")
    for element in (*spec.excludes, *spec.cameras):  # what they name would not be fused
        spec.delete(element)
    for geom in spec.body("pelvis").find_all("geom"):
        geom.contype = 0
    option, off = spec.option, mujoco.mjtDisableBit
    spec.compiler.fusestatic, option.timestep, option.tolerance, option.ls_tolerance = (
        True,
        TICK_S / substeps,
        1e-5,
        0.1,
    )
    option.disableflags = int(off.mjDSBL_ISLAND) | int(off.mjDSBL_MIDPHASE) | int(off.mjDSBL_SENSOR)
    return spec.compile()


class Truth(NamedTuple):
    """Vectors are in the robot's heading frame, from the floor below its pelvis. Pairs are left, then right."""

    yaw: Array
    height: Array
    gyro: Array
    gravity: Array
    velocity: Array
    #: Forward and leftward speed, and yaw rate.
    twist: Array
    angles: Array
    speeds: Array
    hands: Array
    centre_of_mass: Array
    soles: Array
    #: The unit vector from heel to toe, and the sine of each sole's roll.
    sole_directions: Array
    sole_rolls: Array
    clearances: Array
    #: Each sole's four corners, in the room's frame.
    corners: Array

    def readings(self) -> Array:
        rows = np.zeros((len(self.yaw), readings.SIZE), np.float32)
        gyro, gravity, angles, speeds = (rows[:, part] for part in readings.PARTS.values())
        gyro[:], gravity[:], angles[:, JOINTS], speeds[:, JOINTS] = (
            self.gyro,
            self.gravity,
            self.angles,
            self.speeds,
        )
        return rows


class Robots:
    def __init__(self, settings: Settings, substeps: int, dice: Dice) -> None:
        model, count = _model(substeps), settings.robots
        self._batch, self._substeps, self._forearms = (
            Batch(model, count, settings.threads),
            substeps,
            model.site_bodyid,
        )
        self._vary_masses(model, settings, dice)
        kp, kd = (
            g1.KP[JOINTS] * dice(0.9, 1.1, count, model.nu),
            g1.KD[JOINTS] * dice(0.85, 1.2, count, model.nu),
        )
        stiffer_arms = dice(1, 1.8, count, 1)  # in place of the controller's gravity compensation
        kp[:, ARMS], kd[:, ARMS] = kp[:, ARMS] * stiffer_arms, kd[:, ARMS] * stiffer_arms
        self.friction = dice(0.45, 1.25, count)
        self._batch.expand("actuator_gainprm")[:, :, 0] = kp
        self._batch.expand("actuator_biasprm")[:, :, 1:3] = -np.stack([kp, kd], -1)
        self._batch.expand("geom_friction")[:, :, 0] = self.friction[:, None]
        self._batch.set_const()

        self.leg_ranges = model.jnt_range[1:][LEGS].T.astype(np.float32)
        self._radius = float(model.geom_size[-1, 0])
        heel_left, heel_right, toe_left, toe_right = model.geom_pos[1:5]
        self._length = float(toe_left[0] - heel_left[0])
        self._width = float(heel_left[1] + toe_left[1] - heel_right[1] - toe_right[1]) / 2
        self.qpos, self.qvel, self.ctrl = self._batch.qpos, self._batch.qvel, self._batch.ctrl
        self._outputs = [
            self._batch.bind(name) for name in ("geom_xpos", "site_xpos", "subtree_com", "xipos")
        ]
        self._points = np.zeros((count, _FOREARMS.stop, 3), np.float32)
        #: All that the next tick depends on.
        self.arrays = [self._batch.state, self._points]

    def _vary_masses(self, model: mujoco.MjModel, settings: Settings, dice: Dice) -> None:
        mass, centre = self._batch.expand("body_mass"), self._batch.expand("body_ipos")
        count, torso, arms = settings.robots, model.body("torso_link").id, self._forearms
        mass *= dice(0.92, 1.08, *mass.shape)
        mass[:, torso] += dice(-1, settings.backpack_kg, count)
        centre[:, torso] += dice(-0.015, 0.015, count, 3)
        payload = dice(0, settings.payload_kg, count, 2) * dice.chance(0.25, count, 2)
        mass[:, arms] += payload
        towards_hands = (payload / mass[:, arms])[..., None] * (model.site_pos - centre[:, arms])
        centre[:, arms] += towards_hands + dice(-0.015, 0.015, count, 2, 3)
        self.weight_n = (-model.opt.gravity[2] * mass.sum(1)).astype(np.float32)

    @property
    def hands(self) -> Array:
        """In the room's frame."""
        return self._points[:, _HANDS]

    def spawn(self, rows: Array, arms: Array, dice: Dice) -> None:
        """Standing, but not quite at rest."""
        count, angles = len(rows), np.zeros((len(rows), len(JOINTS)))
        angles[:, LEGS], angles[:, ARMS] = (
            leg_pose(g1.STANDING_HEIGHT_M) + dice(-0.03, 0.03, count, 12),
            arms,
        )
        self._batch.state[rows], self._batch.warning[rows] = 0, 0
        self.qpos[rows, 2], self.qpos[rows, 3] = g1.STANDING_HEIGHT_M + dice(0, 0.015, count), 1
        self.qpos[rows, 7:], self.qvel[rows, :2] = angles, dice(-0.1, 0.1, count, 2)
        self._batch.forward(rows, mujoco.mjtStage.mjSTAGE_POS.value)
        self._read(rows)

    def step(self, hand_forces: Array) -> Array:
        """One tick, with these forces in the room's frame. Returns whose physics has diverged."""
        torques = np.cross(self.hands - self._points[:, _FOREARMS], hand_forces)
        self._batch.xfrc_applied[:, self._forearms] = np.concatenate([hand_forces, torques], -1)
        with contextlib.suppress(SimulationError):  # the other robots have moved
            self._batch.step(nstep=self._substeps)
        self._read(slice(None))
        return self._batch.warning[:, BLOW_UPS, 1].any(1) | (self._batch.status != 0)

    def _read(self, rows: Array | slice) -> None:
        geoms, hands, centres, bodies = (each[rows] for each in self._outputs)
        self._points[rows] = np.concatenate(
            [geoms[:, 1:], hands, centres[:, 1:2], bodies[:, self._forearms]], 1
        )

    def truth(self) -> Truth:
        qpos, qvel = self.qpos.astype(np.float32), self.qvel.astype(np.float32)
        rotation = quat_to_matrix(qpos[:, 3:7]).astype(np.float32)
        yaw, gravity, gyro = yaw_of(rotation), -rotation[:, 2], qvel[:, 3:6]
        velocity = turned(qvel[:, :3], -yaw)
        points = turned(self._points - qpos[:, None, :3] * np.array([1, 1, 0], np.float32), -yaw)
        feet = points[:, _CORNERS].reshape(-1, 2, 4, 3)
        heel_left, heel_right, toe_left, toe_right = np.moveaxis(feet, 2, 0)
        return Truth(
            yaw=yaw,
            height=qpos[:, 2],
            gyro=gyro,
            gravity=gravity,
            velocity=velocity,
            twist=np.c_[velocity[:, :2], -np.vecdot(gravity, gyro)],
            angles=qpos[:, 7:],
            speeds=qvel[:, 6:],
            hands=points[:, _HANDS],
            centre_of_mass=points[:, _CENTRE],
            soles=(heel_left + heel_right + toe_left + toe_right) / 4,
            sole_directions=(toe_left + toe_right - heel_left - heel_right) / (2 * self._length),
            sole_rolls=(heel_left + toe_left - heel_right - toe_right)[..., 2] / (2 * self._width),
            clearances=feet[..., 2].min(2) - self._radius,
            corners=self._points[:, _CORNERS] - np.array([0, 0, self._radius], np.float32),
        )
