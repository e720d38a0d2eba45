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
from mate_envs.robot.hardware import Hardware
from mate_envs.scene.lone_robot import lone_robot
from mate_envs.sim.mujoco_physics import BLOW_UPS
from mate_policies.walking.sampling import Sampler
from mate_policies.walking.settings import Settings
from mate_policies.walking.vectors import HORIZONTAL, rotate_about_z

#: Which of the G1's 43 joints move here. Wrists and fingers are rigid.
JOINTS = [*range(g1.ARMS.start), *SEEN_ARM_JOINTS]
#: Where the arms lie in `JOINTS`. The legs and the waist lie where `g1` says.
ARMS = slice(g1.ARMS.start, None)

# The points of a robot that are read from MuJoCo.
_SOLE_CORNERS = slice(0, 8)
_HANDS = slice(8, 10)
_CENTRE_OF_MASS = 10
_FOREARMS = slice(11, 13)

# In a squat, these links of the arms run into those of the legs, and into the floor.
_ARM_LINKS = ("elbow_link", "wrist_pitch_link", "wrist_yaw_link", "hand_middle_1_link")
_LEG_LINKS = ("pelvis", "hip_roll_link", "hip_yaw_link", "knee_link")
_ARM_BIT = 2  # of MuJoCo's contype and conaffinity


class GroundTruth(NamedTuple):
    """What the simulator knows of each robot, in SI units.

    Vectors are in the robot's heading frame, whose origin is on the floor below the pelvis.
    Pairs are left, then right.

    Attributes:
        yaw: The heading in the world frame.
        height: Of the pelvis.
        gyro: The angular velocity in the pelvis frame.
        gravity: The direction of gravity in the pelvis frame.
        velocity: Of the pelvis.
        twist: The forward speed, the leftward speed and the yaw rate.
        angles: Of `JOINTS`.
        speeds: Of `JOINTS`.
        hands: Their positions, of shape (robots, 2, 3).
        centre_of_mass: Of the whole robot.
        soles: Their centres, of shape (robots, 2, 3).
        sole_directions: The unit vectors from heel to toe, of shape (robots, 2, 3).
        sole_rolls: The sine of each sole's roll.
        clearances: The height of each sole's lowest corner.
        corners: The four corners of each sole in the world frame, of shape (robots, 8, 3).
    """

    yaw: Array
    height: Array
    gyro: Array
    gravity: Array
    velocity: Array
    twist: Array
    angles: Array
    speeds: Array
    hands: Array
    centre_of_mass: Array
    soles: Array
    sole_directions: Array
    sole_rolls: Array
    clearances: Array
    corners: Array

    def readings(self) -> Array:
        """Returns the numbers of `Readings` that perfect sensors would give."""
        rows = np.zeros((len(self.yaw), readings.SIZE), np.float32)
        rows[:, readings.GYRO] = self.gyro
        rows[:, readings.GRAVITY] = self.gravity
        rows[:, readings.JOINT_POS][:, JOINTS] = self.angles
        rows[:, readings.JOINT_VEL][:, JOINTS] = self.speeds
        return rows


def _model(substeps: int, whole_body: bool) -> mujoco.MjModel:
    """A robot that is cheap to simulate: its wrists and fingers are rigid, and little collides."""
    solid = (*_ARM_LINKS, *_LEG_LINKS) if whole_body else ()
    spec = lone_robot(g1.KP, g1.KD, "hand", "wrist", solid=solid)
    if whole_body:  # a lean takes the waist to its limit, so it is learnt with the weaker waist
        Hardware(torque_limits="urdf").apply(spec)
    for element in (*spec.excludes, *spec.cameras):  # the bodies that they name would not be fused
        spec.delete(element)
    for geom in spec.body("pelvis").find_all("geom"):
        geom.contype = 0
        if geom.parent.name.endswith(_ARM_LINKS):
            geom.contype = _ARM_BIT
            geom.conaffinity = 0
        elif geom.parent.name.endswith(_LEG_LINKS):
            geom.conaffinity = _ARM_BIT
    (floor,) = spec.worldbody.geoms
    floor.conaffinity |= _ARM_BIT
    spec.compiler.fusestatic = True
    spec.option.timestep = TICK_S / substeps
    spec.option.tolerance = 1e-5
    spec.option.ls_tolerance = 0.1
    spec.option.disableflags = (
        int(mujoco.mjtDisableBit.mjDSBL_ISLAND)
        | int(mujoco.mjtDisableBit.mjDSBL_MIDPHASE)
        | int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
    )
    return spec.compile()


class Robots:
    """The physics of all robots.

    Args:
        settings: Gives their number, the number of threads and the largest payloads.
        substeps: The number of physics steps in a tick.
        sampler: Samples the masses, the gains and the friction.

    Attributes:
        qpos: MuJoCo's live positions, with one row per robot. `qvel` and `ctrl` are alike.
        friction: Each robot's friction coefficient on the floor.
        weight_n: Each robot's weight.
        leg_ranges: The lowest and the highest angles of the legs, of shape (2, 12).
        arrays: All that the next tick depends on.
    """

    def __init__(self, settings: Settings, substeps: int, sampler: Sampler) -> None:
        model = _model(substeps, settings.whole_body)
        self._count = settings.robots
        self._batch = Batch(model, self._count, settings.threads)
        self._substeps = substeps
        self._forearm_bodies = model.site_bodyid  # the hands are the only sites

        masses = self._randomize_masses(model, settings, sampler)
        self.weight_n = (-model.opt.gravity[2] * masses.sum(axis=1)).astype(np.float32)
        self._randomize_gains(sampler)
        self.friction = sampler.uniform(0.45, 1.25, self._count)
        self._batch.expand("geom_friction")[:, :, 0] = self.friction[:, None]
        self._batch.set_const()

        hinge_ranges = model.jnt_range[1:]
        self.leg_ranges = hinge_ranges[g1.LEGS].T.astype(np.float32)
        # The only spheres are those at the corners of the soles.
        self._corners = np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_SPHERE)
        self._corner_radius = float(model.geom_size[self._corners[0], 0])
        heel_left, heel_right, toe_left, toe_right = model.geom_pos[self._corners[:4]]
        self._sole_length = float(toe_left[0] - heel_left[0])
        self._sole_width = float(heel_left[1] + toe_left[1] - heel_right[1] - toe_right[1]) / 2

        self.qpos = self._batch.qpos
        self.qvel = self._batch.qvel
        self.ctrl = self._batch.ctrl
        self._geom_positions = self._batch.bind("geom_xpos")
        self._site_positions = self._batch.bind("site_xpos")
        self._subtree_centres = self._batch.bind("subtree_com")
        self._body_centres = self._batch.bind("xipos")
        self._points = np.zeros((self._count, _FOREARMS.stop, 3), np.float32)
        self.arrays = [self._batch.state, self._points]

    def _randomize_masses(
        self, model: mujoco.MjModel, settings: Settings, sampler: Sampler
    ) -> Array:
        """Returns the mass of each body of each robot."""
        count = self._count
        masses = self._batch.expand("body_mass")
        centres = self._batch.expand("body_ipos")
        masses *= sampler.uniform(0.92, 1.08, masses.shape)

        torso = model.body("torso_link").id
        masses[:, torso] += sampler.uniform(-1, settings.backpack_kg, count)
        centres[:, torso] += sampler.uniform(-0.015, 0.015, (count, 3))

        forearms = self._forearm_bodies
        payloads = sampler.uniform(0, settings.payload_kg, (count, 2))
        payloads *= sampler.chance(0.25, (count, 2))
        masses[:, forearms] += payloads
        payload_shares = payloads / masses[:, forearms]
        towards_hands = payload_shares[..., None] * (model.site_pos - centres[:, forearms])
        centres[:, forearms] += towards_hands + sampler.uniform(-0.015, 0.015, (count, 2, 3))
        return masses

    def _randomize_gains(self, sampler: Sampler) -> None:
        shape = (self._count, len(JOINTS))
        kp = g1.KP[JOINTS] * sampler.uniform(0.9, 1.1, shape)
        kd = g1.KD[JOINTS] * sampler.uniform(0.85, 1.2, shape)
        # Stiffer arms take the place of the controller's gravity compensation.
        arm_factor = sampler.uniform(1, 1.8, (self._count, 1))
        kp[:, ARMS] *= arm_factor
        kd[:, ARMS] *= arm_factor
        self._batch.expand("actuator_gainprm")[:, :, 0] = kp
        bias = self._batch.expand("actuator_biasprm")
        bias[:, :, 1] = -kp
        bias[:, :, 2] = -kd

    @property
    def hands(self) -> Array:
        """The positions of the hands in the world frame, of shape (robots, 2, 3)."""
        return self._points[:, _HANDS]

    def reset(self, robots: Array, arm_angles: Array, sampler: Sampler) -> None:
        """Put some robots on the floor: standing, but not quite at rest.

        Args:
            robots: Their indices.
            arm_angles: The angles of their shoulders and elbows in rad, 8 for each robot.
            sampler: Samples the rest of the state.
        """
        count = len(robots)
        angles = np.zeros((count, len(JOINTS)))
        leg_offsets = sampler.uniform(-0.03, 0.03, (count, g1.LEGS.stop))
        angles[:, g1.LEGS] = leg_pose(g1.STANDING_HEIGHT_M) + leg_offsets
        angles[:, ARMS] = arm_angles
        self._batch.state[robots] = 0
        self._batch.warning[robots] = 0
        self.qpos[robots, 2] = g1.STANDING_HEIGHT_M + sampler.uniform(0, 0.015, count)
        self.qpos[robots, 3:7] = (1, 0, 0, 0)
        self.qpos[robots, 7:] = angles
        self.qvel[robots, :2] = sampler.uniform(-0.1, 0.1, (count, 2))
        self._batch.forward(robots, mujoco.mjtStage.mjSTAGE_POS.value)
        self._read_points(robots)

    def step(self, hand_forces: Array) -> Array:
        """Simulate one tick.

        Args:
            hand_forces: In newtons in the world frame, of shape (robots, 2, 3).

        Returns:
            For each robot, whether its physics has diverged.
        """
        # MuJoCo applies a force at a body's centre of mass.
        torques = np.cross(self.hands - self._points[:, _FOREARMS], hand_forces)
        wrenches = np.concatenate([hand_forces, torques], axis=-1)
        self._batch.xfrc_applied[:, self._forearm_bodies] = wrenches
        with contextlib.suppress(SimulationError):  # the other robots have still moved
            self._batch.step(nstep=self._substeps)
        self._read_points(slice(None))
        warning_counts = self._batch.warning[:, BLOW_UPS, 1]
        return warning_counts.any(axis=1) | (self._batch.status != 0)

    def _read_points(self, robots: Array | slice) -> None:
        self._points[robots, _SOLE_CORNERS] = self._geom_positions[robots][:, self._corners]
        self._points[robots, _HANDS] = self._site_positions[robots]
        self._points[robots, _CENTRE_OF_MASS] = self._subtree_centres[robots, 1]
        self._points[robots, _FOREARMS] = self._body_centres[robots][:, self._forearm_bodies]

    def ground_truth(self) -> GroundTruth:
        """Returns the present state of all robots, in float32."""
        qpos = self.qpos.astype(np.float32)
        qvel = self.qvel.astype(np.float32)
        rotation = quat_to_matrix(qpos[:, 3:7]).astype(np.float32)
        yaw = yaw_of(rotation)
        gravity = -rotation[:, 2]
        gyro = qvel[:, 3:6]
        velocity = rotate_about_z(qvel[:, :3], -yaw)
        yaw_rate = -np.vecdot(gravity, gyro)

        below_pelvis = qpos[:, None, :3] * HORIZONTAL
        points = rotate_about_z(self._points - below_pelvis, -yaw)
        feet = points[:, _SOLE_CORNERS].reshape(-1, 2, 4, 3)
        heel_left, heel_right, toe_left, toe_right = np.moveaxis(feet, 2, 0)
        heel_to_toe = (toe_left + toe_right - heel_left - heel_right) / 2
        right_to_left = (heel_left + toe_left - heel_right - toe_right) / 2
        centre_to_bottom = np.array([0, 0, -self._corner_radius], np.float32)
        return GroundTruth(
            yaw=yaw,
            height=qpos[:, 2],
            gyro=gyro,
            gravity=gravity,
            velocity=velocity,
            twist=np.column_stack([velocity[:, :2], yaw_rate]),
            angles=qpos[:, 7:],
            speeds=qvel[:, 6:],
            hands=points[:, _HANDS],
            centre_of_mass=points[:, _CENTRE_OF_MASS],
            soles=(heel_left + heel_right + toe_left + toe_right) / 4,
            sole_directions=heel_to_toe / self._sole_length,
            sole_rolls=right_to_left[..., 2] / self._sole_width,
            clearances=feet[..., 2].min(axis=2) - self._corner_radius,
            corners=self._points[:, _SOLE_CORNERS] + centre_to_bottom,
        )
