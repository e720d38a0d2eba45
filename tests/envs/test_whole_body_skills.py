"""The skills of the whole body succeed by the benchmark's rules, and refuse what they cannot do."""

from dataclasses import dataclass

import mujoco
import numpy as np
import pytest

import mate_envs
from benchmarks.experts import attempt as expert_attempt
from benchmarks.skills.trials import TRIALS, attempt, trial_env
from mate_envs import InputError
from mate_envs import authoring as mate
from mate_envs.base.arrays import yaw_quat
from tests.helpers import outcome, perform

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_registry")]

_POSE = mate.Pose(1, 0, 0)
_GOAL = mate.HandPose(np.ones(3), np.eye(3))


@pytest.mark.parametrize("trial", TRIALS)
def test_a_skill_succeeds_with_its_arms_clear_of_the_legs(trial):
    result = attempt(trial, seed=0)
    assert result.outcome == "success"
    assert not result.arm_touched_leg


@pytest.mark.parametrize("task", ["CokeInFridge", "TeamCarry"])
def test_the_experts_of_a_standard_task_succeed_in_the_whole_body_mode(task):
    assert expert_attempt(task, '{"action_mode": "whole_body"}', seed=0).outcome == "success"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("bend", (0.3, 0.5)),
        ("bend_to", ({},)),
        ("stand_up", ()),
        ("pick_up_low", ("bottle/grip",)),
        ("put_low", ("bottle", np.zeros(3))),
        ("pinch", ("bottle/grip",)),
        ("press", ("bottle/grip",)),
        ("lift_box", ("bottle/grip",)),
        ("clamp_box", ("bottle/grip",)),
        ("move_box", ("bottle/grip",)),
        ("put_box", ("bottle/grip", np.zeros(3), 0)),
        ("release_box", ()),
    ],
)
def test_the_standard_mode_refuses_a_skill_before_anything_moves(name, arguments):
    env = mate_envs.parallel_env("BottleRelay")
    env.reset(seed=0)
    with pytest.raises(InputError, match=f"skill {name} needs .* Give action_mode='whole_body'"):
        perform(env, 1, robot_0=lambda me: getattr(mate, name)(me, *arguments))
    assert env.simulation.tick == 0


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (lambda me: mate.pinch(me, "bottle/grip"), r"bottle is 0\.0\d+ m wide"),
        (lambda me: mate.bend(me, 0.5, 0), "depth_m must be a number from 0 to 0.4"),
        (lambda me: mate.clamp_box(me, "bottle/grip", 60), "squeeze_n must be"),
        (lambda me: mate.pick_up_low(me, "botle/grip"), "botle.*bottle"),
        (lambda me: mate.lift_box(me, "bottle/grip"), "bottle/grip_left"),
    ],
)
def test_a_skill_says_what_is_wrong_with_its_arguments(script, message):
    with pytest.raises(InputError, match=message):
        perform(trial_env("bottle_from_floor", 0), 0.1, robot_0=script)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (lambda me: mate.pick_up_low(me, "box/hold", side="Left"), "Did you mean 'left'"),
        (lambda me: mate.put_low(me, "box", (0, 0, 0), side="l"), "Unknown side"),
        (lambda me: mate.pinch(me, "box/hold", side="both"), "Unknown side"),
        (lambda me: mate.press(me, "box/hold", side="both"), "Unknown side"),
        (lambda me: mate.pick_up_low(me, "box/hold", "left"), "yaw must be a heading"),
        (lambda me: mate.put_low(me, "box", (0, 0, 0), _POSE), "yaw must be a heading"),
        (lambda me: mate.put_box(me, "box/hold", (0, 0, 0), None), "yaw must be a heading"),
        (lambda me: mate.press(me, "box/hold", hold_s=-1), "hold_s must be"),
        (lambda me: mate.move_box(me, "box/hold", above_m="table"), "above_m must be"),
        (lambda me: mate.put_low(me, "box", "spot"), "point must be"),
        (lambda me: mate.put_low(me, "box", _POSE), "point must be"),
        (lambda me: mate.put_box(me, "box/hold", (1, 0), 0), "point must be"),
        (lambda me: mate.put_box(me, "box", (0, 0, 0), 0), "Unknown frame 'box_left'"),
        (lambda me: mate.move_box(me, "box"), "Unknown frame 'box_left'"),
        (lambda me: mate.bend_to(me, _GOAL), "HandPose by side"),
        (lambda me: mate.bend_to(me, {}), "HandPose by side"),
        (lambda me: mate.bend_to(me, {"left": np.zeros(3)}), "HandPose by side"),
        (lambda me: mate.bend_to(me, {"Left": _GOAL}), "Unknown side"),
        (lambda me: mate.bend_to(me, {"left": _GOAL}, max_lean_rad=40), "max_lean_rad"),
        (lambda me: mate.stand_up(me, {"l": _GOAL}), "Unknown side"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_refused_before_anything_moves(script, message):
    env = trial_env("box_from_floor", 0)
    with pytest.raises(InputError, match=message):
        perform(env, 0.1, robot_0=script)
    assert env.simulation.tick == 0


def test_a_cube_that_would_slip_between_two_fingers_is_refused():
    with pytest.raises(InputError, match=r"one finger: pinch\(me, 'cube/grip'\)"):
        perform(trial_env("pinch_cube", 0), 1, robot_0=lambda me: mate.pick_up_low(me, "cube/grip"))


def test_a_cube_on_the_floor_is_refused_as_too_low():
    env = trial_env("pinch_cube", 0)
    env.simulation.place("cube", np.array([0, 1, 0]), np.array([1, 0, 0, 0]))
    env.simulation.sense()
    with pytest.raises(InputError, match=r"top of cube is 0\.03 m above the floor"):
        perform(env, 0.1, robot_0=lambda me: mate.pinch(me, "cube/grip"))


def test_a_bottle_that_is_held_too_low_is_not_dropped_on_the_floor():
    def script(me):
        yield from mate.fetch(me, "bottle/grip", "table")
        yield from mate.put_low(me, "bottle", me.position("spot"))

    with pytest.raises(InputError, match="Take a tall prop with pick_up_low"):
        perform(trial_env("bottle_to_floor", 0), 20, robot_0=script)


def test_a_box_stays_behind_without_a_squeeze():
    env = trial_env("box_from_table", 0)
    info = perform(env, 14, robot_0=lambda me: mate.lift_box(me, "box/hold", squeeze_n=0))
    assert info["milestone"] == 0


def test_a_button_that_is_only_touched_is_not_pressed():
    touches = []

    def script(me):
        for _ in mate.press(me, "button/cap", depth_m=0.004):
            touches.append(me.touches("button", "right"))
            yield

    assert perform(trial_env("press_button", 0), 10, robot_0=script) == outcome(0)
    assert {"index"} in touches


@pytest.mark.parametrize(("height_m", "failure"), [(0, ""), (0.2, "bottle_dropped")])
def test_a_bottle_may_stand_on_the_floor_but_not_fall_on_it(height_m, failure):
    env = trial_env("bottle_from_floor", 0)
    env.simulation.place("bottle", np.array([0, 0, height_m]), np.array([1, 0, 0, 0]))
    env.simulation.restart_rules()
    assert perform(env, 1) == outcome(0, failure)


def test_the_footing_stays_put_while_the_pelvis_moves_back():
    poses = []

    def script(me):
        yield from mate.pause(me, 0.5)
        poses.append((me.footing, me.pose))
        yield from mate.bend(me, 0.4, 0.8)
        poses.append((me.footing, me.pose))

    perform(trial_env("bottle_from_floor", 0), 4, robot_0=script)
    (footing, pelvis), (bent_footing, bent_pelvis) = poses
    assert np.abs(footing.error_to(bent_footing)).max() < 0.02
    assert pelvis.error_to(bent_pelvis)[0] < -0.05


@dataclass(frozen=True)
class Crate:
    name: str = "crate"

    def build(self, body, spec):
        body.add_freejoint(name=self.name)
        body.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX, size=(0.4, 0.16, 0.15), pos=(0, 0, 0.15), mass=4
        )
        for robot, yaw in (("robot_0", 0), ("robot_1", np.pi)):
            for ending, left_m in (("", 0), ("_left", 0.16), ("_right", -0.16)):
                x, y, _ = mate.Pose(0, 0, yaw).moved(-0.32, left_m)
                body.add_site(name=f"crate/{robot}{ending}", pos=(x, y, 0.3), quat=yaw_quat(yaw))


def lift_the_crate():
    def is_up(world):
        return (world.position("crate")[:, 2] > 0.5) & ~world.leans("crate", 0.1)

    return mate.Task(
        roles=[mate.Role("carrier", "Lift the crate.")] * 2,
        props=[mate.Room(), Crate()],
        starts={
            "robot_0": mate.standing_near(mate.Pose(-1.4, 0, 0)),
            "robot_1": mate.standing_near(mate.Pose(1.4, 0, np.pi)),
            "crate": mate.Start(x=(0, 0), y=(0, 0)),
        },
        milestones=[mate.Rule("lifted", is_up, hold_s=1)],
        failures=mate.mishandled("crate", floor_allowed=True),
        time_limit_s=20,
        action_mode="whole_body",
    )


def test_two_robots_lift_one_crate_between_their_palms():
    def carrier(me):
        yield from mate.clamp_box(me, f"crate/{me.name}")
        while not all(
            me.world.touching("crate", f"{each}/left_index")[0] for each in me.task.agents
        ):
            yield
        yield from mate.pause(me, 0.5)
        yield from mate.move_box(me, f"crate/{me.name}", carriers=2)

    mate_envs.register_task("tests/LiftCrate-v0", lift_the_crate)
    env = mate_envs.parallel_env("LiftCrate")
    env.reset(seed=0)
    assert perform(env, 20, robot_0=carrier, robot_1=carrier)["is_success"]
