"""The trials of a squat and a lean, in the action mode `whole_body`."""

import mujoco
import numpy as np

from benchmarks.walker.alone import FORWARD, HANGING, both_arms, falls_under, swinging, wander
from benchmarks.walker.rig import Rig
from mate_envs.drivers.experts.skills import ease, together
from mate_envs.robot import g1
from mate_envs.robot.actions import WHOLE_BODY
from mate_envs.robot.hardware import Hardware
from mate_envs.robot.model import robot_spec

_LOWEST = WHOLE_BODY.low[WHOLE_BODY.height]
# Angles of a right arm: down past the outside of the knee, at a lean of 0.75 and of 0.65 rad.
_TO_THE_FLOOR = np.array([-0.68, -0.5, 0, 1.05, 0, 0, 0])
TO_A_LOAD = np.array([-0.55, -0.5, 0, 1.0, 0, 0, 0])
_WORKING = (HANGING + (-0.8, -0.35, 0, -1.0, 0, 0, 0), FORWARD + (-0.4, -0.3, 0, -0.2, 0, 0, 0))
_LOAD_KG = 1.5


def _urdf_torque_limits():
    spec = robot_spec()
    Hardware(torque_limits="urdf").apply(spec)
    return np.array([spec.joint(f"{name}_joint").actfrcrange[1] for name in g1.JOINT_NAMES])


class TorqueMeter:
    """The largest torque that any servo asks for, before it is clipped, in % of the URDF's limit.

    It reads once in each tick. The push of a joint's end stop counts as if the servo gave it.
    """

    def __init__(self, rig):
        self._simulation = rig.simulation
        self._limits = _urdf_torque_limits()[g1.BODY]
        model = rig.simulation.model
        self._joints = model.actuator_trnid[g1.BODY, 0]
        self.percent = 0.0

    def __enter__(self):
        self._simulation.set_probe(self._read)
        return self

    def __exit__(self, *_):
        self._simulation.set_probe(None)

    def _read(self):
        data = self._simulation.data
        torques = np.abs(data.actuator_force[g1.BODY])
        at_a_stop = data.efc_type == mujoco.mjtConstraint.mjCNSTR_LIMIT_JOINT
        for joint, force in zip(data.efc_id[at_a_stop], data.efc_force[at_a_stop], strict=True):
            torques[self._joints == joint] += force
        self.percent = max(self.percent, 100 * (torques / self._limits).max())


def _after_a_walk(walker, seed):
    """So that the feet stand as they happen to."""
    rig = Rig(walker, seed, layout=WHOLE_BODY)
    wander(rig)
    rig.wait(1.5)
    return rig


def _move(rig, height, lean, left_arm, right_arm):
    me = rig.me
    body = (ease(me, rig.layout.height, height, 2), ease(me, rig.layout.lean, lean, 2))
    rig.play(together(*body, ease(me, rig.layout.arms, both_arms(left_arm, right_arm), 2)))
    rig.wait(1)


def low_hand(walker, seed):
    """The right hand is held near the floor for 10 s, while the left arm swings.

    The right arm's targets are fixed, so no inverse kinematics makes up for what the body does.
    Returns the hand's mean height and its largest distance from its first place, in centimetres,
    and the largest torque in percent.
    """
    rig = _after_a_walk(walker, seed)
    near, far = _WORKING
    places = []
    with TorqueMeter(rig) as meter:
        _move(rig, _LOWEST, 0.75, near, _TO_THE_FLOOR)
        for time_s in rig.ticks(10):
            swung = swinging(near, far, time_s)
            rig.me.action[rig.layout.arms] = both_arms(swung, _TO_THE_FLOOR)
            places.append(100 * rig.me.hand("right").position)
    places = np.array(places)
    return places[:, 2].mean(), np.linalg.norm(places - places[0], axis=1).max(), meter.percent


def rise_with_load(walker, seed):
    """In the deepest squat, a weight of 1.5 kg begins to pull on each hand. Then it stands up.

    Returns the error of the pelvis's final height and how far a foot has moved, in centimetres,
    and the largest torque in percent.
    """
    rig = _after_a_walk(walker, seed)
    data = rig.simulation.data
    feet = [data.body(f"robot_0/{side}_ankle_roll_link") for side in g1.SIDES]
    first_places = np.array([foot.xpos for foot in feet])
    with TorqueMeter(rig) as meter:
        _move(rig, _LOWEST, 0.65, TO_A_LOAD, TO_A_LOAD)
        for time_s in rig.ticks(1):
            for side in g1.SIDES:
                rig.pull_on_hand((0, 0, -9.81 * _LOAD_KG * min(2 * time_s, 1)), side)
        _move(rig, 0, 0, HANGING, HANGING)
    height_error = abs(rig.me.position("robot_0")[2] - g1.STANDING_HEIGHT_M)
    slip = np.linalg.norm([foot.xpos for foot in feet] - first_places, axis=1).max()
    return 100 * height_error, 100 * slip, meter.percent


def falls(walker, seed):
    """In 20 s of uniformly random actions, each held for 0.02 to 1 s."""
    return falls_under(Rig(walker, seed, layout=WHOLE_BODY))


def falls_mostly_standing(walker, seed):
    """As `falls`, but four in five actions have no speeds, and each is held for up to 2 s.

    Uniformly random actions nearly always ask for a walk, in which the robot stays upright. These
    keep it bent for most of the time.
    """
    return falls_under(Rig(walker, seed, layout=WHOLE_BODY), longest_s=2, standing_share=0.8)
