"""A scripted operator who holds no controller. All that it sends is a head and two bare hands.

The task's expert decides what the robot should do. The script acts that out with a body of its
own size: it bows and crouches, closes its fingers, and makes the sign with its left hand to walk
and to press the buttons.
"""

import math

import numpy as np
from mink import SO3

from benchmarks.teleop.bare_hand import FIST, OPEN_SIGN, RELAXED, bare_hand
from mate_envs.control.gait import towards
from mate_envs.robot import g1
from mate_teleop.protocol import Input, Phase
from mate_teleop.retarget import curves, signs
from mate_teleop.retarget.arms import Arms
from mate_teleop.retarget.calibration import HANDLE_TO_HAND, NECK_TO_EYES_M, Calibration
from mate_teleop.retarget.poses import Pose, capped, to_xr, yaw_rotation
from mate_teleop.retarget.posture import TRUNK_M
from mate_teleop.retarget.torso import Torso
from mate_teleop.scripted import RemoteExpert

LEFT = 0
_NOISE_M = 0.001
# How far the body moves in one tick at most.
_HAND_STEP_M = 0.03
_HAND_STEP_RAD = 0.12
_BOW_STEP_RAD = 0.04
_SIGN_TICKS = signs.DWELL_TICKS + 5
_LOOKING_DOWN_RAD = 0.6
_ROLLED = SO3.from_x_radians(-1.5)
_NECK_TO_SHOULDERS_M = np.array([(0, 0.18, -0.12), (0, -0.18, -0.12)])
_CHOICE_M = 0.14


class Body:
    """A person of a size and at a place that `rng` samples. Set its goals, and call `tracking`."""

    def __init__(self, rng):
        eyes_m = rng.uniform(1.4, 1.85)
        neck = np.append(rng.uniform(-1, 1, 2), eyes_m - NECK_TO_EYES_M[2])
        self.size = Calibration(neck, rng.uniform(-np.pi, np.pi), eyes_m * rng.uniform(0.38, 0.41))
        self.facing = yaw_rotation(self.size.yaw)
        self.goals = [self.stretched(side) for side in range(2)]
        self.shapes = [RELAXED, RELAXED]
        self.bow_rad = 0.0
        self.crouch_m = 0.0
        self.look_rad = (0.0, 0.0)
        self._rng = rng
        self._hands = list(self.goals)
        self._present_bow_rad = 0.0

    def stretched(self, side, up_rad=0.0):
        """The grip pose of an arm that points ahead."""
        arm = self.size.arm_m * np.array([math.cos(up_rad), 0, math.sin(up_rad)])
        position = self.size.neck + self.facing.apply(_NECK_TO_SHOULDERS_M[side] + arm)
        return Pose(position, self.facing @ HANDLE_TO_HAND.inverse())

    def tracking(self, frame):
        """Move for one tick. Returns what the headset reports in answer to a `frame`."""
        bow_rad = towards(self._present_bow_rad, self.bow_rad, _BOW_STEP_RAD)
        self._present_bow_rad = bow_rad
        arc_m = TRUNK_M / self.size.scale * np.array([math.sin(bow_rad), 0, math.cos(bow_rad) - 1])
        neck = self.size.neck + self.facing.apply(arc_m) - (0, 0, self.crouch_m)
        left_rad, down_rad = self.look_rad
        gaze = self.facing @ yaw_rotation(left_rad) @ SO3.from_y_radians(down_rad)
        head = self._measured(Pose(neck + gaze.apply(NECK_TO_EYES_M), gaze))
        return Input(frame, frame, head, self._move_hand(0), self._move_hand(1))

    def _move_hand(self, side):
        hand = self._hands[side]
        goal = self.goals[side]
        position = hand.position + capped(goal.position - hand.position, _HAND_STEP_M)
        rotation = hand.rotation.plus(capped(goal.rotation.minus(hand.rotation), _HAND_STEP_RAD))
        self._hands[side] = Pose(position, rotation)
        hand_size = self.size.eyes_m / 1.62
        return bare_hand(self._measured(self._hands[side]), side, self.shapes[side], hand_size)

    def _measured(self, pose):
        return to_xr(Pose(pose.position + self._rng.normal(0, _NOISE_M, 3), pose.rotation))


def _deflected(stick, slack, span):
    """How far a hand moves from where its sign began, for the deflections of a `stick`."""
    length = np.linalg.norm(stick)
    return np.multiply(stick, span + slack / length if length else 0)


class BareOperator:
    """Calibrates, records one episode and keeps it. `play` yields whenever it waits for a tick.

    Before each step of `play`, set `update`. Afterwards, send the `tracking` of the `body`.
    """

    def __init__(self, welcome, rng):
        self.body = Body(rng)
        self.update = None
        self._seat = welcome["seat"]
        self._expert = RemoteExpert(welcome, self._seat)
        self._layout = self._expert.layout
        self._arms = Arms()
        self._torso = Torso(self._layout)

    def play(self):
        body = self.body
        yield from self._wait(10)
        yield from self._press("x", body.stretched(LEFT, up_rad=0.25).position)
        body.look_rad = (0, _LOOKING_DOWN_RAD)
        self._act_out(self._layout.ready())
        yield from self._press_a()
        while self.update.status["phase"] != Phase.RECORDING:
            yield
        yield from self._work()
        kept = self.update.status["kept"]
        self._act_out(self._layout.ready())
        yield from self._press_a()
        while self.update.status["kept"] == kept:
            yield

    def _wait(self, ticks):
        for _ in range(ticks):
            yield

    def _press_a(self):
        rightward_m = self.body.facing.apply(np.array([0, -_CHOICE_M, 0]))
        yield from self._wait(30)
        yield from self._press("a", self.body.goals[LEFT].position + rightward_m)

    def _press(self, button, choice):
        """Open the menu with the left hand, and move it to the position `choice`."""
        body = self.body
        start = body.goals[LEFT]
        body.shapes[LEFT] = OPEN_SIGN
        yield from self._wait(_SIGN_TICKS)
        rolled = start.rotation @ HANDLE_TO_HAND @ _ROLLED @ HANDLE_TO_HAND.inverse()
        body.goals[LEFT] = Pose(start.position, rolled)
        yield from self._wait(15)
        body.goals[LEFT] = Pose(choice, rolled)
        while self.update.status["seats"][self._seat]["menu_button"] != button:
            yield
        yield from self._wait(2)
        body.shapes[LEFT] = RELAXED
        body.goals[LEFT] = start
        yield from self._wait(15)

    def _work(self):
        """The left hand makes the sign from the first step of a walk until the next bend."""
        layout = self._layout
        self._expert.begin(self.update.status["seed"])
        centre = None
        while self.update.status["phase"] == Phase.RECORDING:
            action = self._expert.act(self.update, following=True)
            velocity = action[layout.velocity].copy()
            if velocity.any() and centre is None:
                centre = self.body.goals[LEFT]
                self.body.shapes[LEFT] = OPEN_SIGN
                yield from self._wait(_SIGN_TICKS)
            elif not velocity.any() and (action[layout.lean] > 0 or action[layout.height] < 0):
                centre = None
            self._act_out(action)
            if centre is not None:
                self._steer(centre, velocity)
            yield

    def _act_out(self, action):
        layout = self._layout
        body = self.body
        body.bow_rad = curves.LEAN.inverse(float(action[layout.lean]))
        body.crouch_m = (
            curves.SQUAT.inverse(max(0, -float(action[layout.height]))) / body.size.scale
        )
        body.look_rad = (curves.WAIST.inverse(float(action[layout.waist_yaw])), _LOOKING_DOWN_RAD)
        self._arms.set_joints(action[layout.arms])
        self._torso.move(action)
        for side, name in enumerate(g1.SIDES):
            body.goals[side] = body.size.controller(self._torso.to_base(self._arms.pose(side)))
            body.shapes[side] = RELAXED.towards(FIST, float(layout.grip(action, name)))

    def _steer(self, centre, velocity):
        forward, leftward, yaw_rate = velocity.tolist()
        stick = (curves.FORWARD.inverse(forward), curves.SIDEWAYS.inverse(leftward), 0)
        shift = _deflected(stick, signs.STEERING_SLACK_M, signs.STEERING_RANGE_M)
        turn = curves.TURN.inverse(yaw_rate)
        yaw = _deflected(turn, signs.TURNING_SLACK_RAD, signs.TURNING_RANGE_RAD)
        position = centre.position + self.body.facing.apply(shift)
        self.body.goals[LEFT] = Pose(position, yaw_rotation(float(yaw)) @ centre.rotation)
        self.body.shapes[LEFT] = OPEN_SIGN
