"""The whole-body mode against the stand-in, through the environment and the commands."""

import json
from contextlib import closing

import numpy as np
import pytest

import mate_data
from deploy_g1 import RobotError
from mate_envs.control.walkers.finding import find_walker
from mate_envs.robot.actions import WHOLE_BODY
from tests.deploy.closed_loop import ARMS_APART, action
from tests.helpers import mate
from tests.real_time.rig import Wire, control_pid, real_env, standin, until

pytestmark = [pytest.mark.slow, pytest.mark.dds]
OPTIONS = {"walking": "lowlevel", "obs_mode": "proprio", "control_hz": 10, "motor_latency_ms": 10}
#: One finger of each hand bends, and the right thumb turns.
FINGERS = {"left_middle_curl": 0.6, "right_index_curl": 0.6, "right_thumb_rotation": 0.8}


def follow(env, goal, seconds):
    """Returns the last `agent_pos`, by name."""
    for _ in range(round(10 * seconds)):
        observation, *_, info = env.step(goal.astype(np.float32))
        assert info["failure"] == "", env.unwrapped.ending
    assert observation in env.observation_space
    return dict(zip(WHOLE_BODY.agent_pos_names, observation["agent_pos"], strict=True))


def failed_checks(*flags):
    result = mate("deploy", "check", "--interface", "lo", "--walking", "lowlevel", "--json", *flags)
    return {each["name"]: each["detail"] for each in json.loads(result.stdout) if not each["ok"]}


def test_it_squats_leans_moves_single_fingers_and_rises(capfd):
    flags = ("--hanging", "--scripted-operator", "--index-first", "right", "--camera-fps", "5")
    with standin(*flags) as robot:
        env = real_env(action_mode="whole_body", index_first="right", **OPTIONS)
        with closing(mate_data.Record(env, "store")) as env:
            assert env.reset()[0]["agent_pos"].shape == (31,)
            deepest = action(pelvis_height=-0.4, torso_lean=1, **ARMS_APART, **FINGERS)
            seen = follow(env, deepest, 3.5)
            status = robot.enter("status")
            assert (status["height"], status["fallen"]) == (pytest.approx(0.35, abs=0.04), False)
            assert seen["pelvis_height"] == pytest.approx(-0.4, abs=0.04)
            assert seen["torso_lean"] == pytest.approx(1, abs=0.15)
            assert {name: seen[name] for name in FINGERS} == pytest.approx(FINGERS, abs=0.05)
            moved = {
                name
                for name, angle in status["joints"].items()
                if "hand" in name and name.endswith("_0") and abs(angle) > 0.2
            }
            assert moved == {"left_hand_middle_0", "right_hand_index_0", "right_hand_thumb_0"}

            seen = follow(env, action(), 2.5)
            assert [seen["pelvis_height"], seen["torso_lean"]] == pytest.approx([0, 0], abs=0.08)
            follow(env, action(pelvis_height=-0.3, torso_lean=0.6), 2)
            env.reset()
            assert robot.enter("status")["height"] > 0.72
            follow(env, action(pelvis_height=-0.3, torso_lean=0.6), 2)
        assert "hold Up on the remote" in capfd.readouterr().err

        with (
            pytest.raises(RobotError, match="held with action_mode='whole_body', not 'standard'"),
            closing(real_env(index_first="right", **OPTIONS)) as other,
        ):
            other.reset()
        failed = failed_checks()
        assert "holds the robot with action_mode='whole_body'" in failed["control"]
        assert "hold Up on the remote" in failed["torso_tilt"]
        assert robot.enter("status")["height"] == pytest.approx(0.45, abs=0.04)
        robot.enter("press Up 4")
        until(lambda: robot.enter("status")["height"] > 0.73)
        status = robot.enter("status")
        assert status["rejected"] == status["strained"] == {}

    episode = max(mate_data.EpisodeStore("store"), key=lambda each: len(each.rewards))
    assert episode.layout is WHOLE_BODY
    assert episode.provenance["walker_sha256"] == find_walker("whole_body").sha256
    assert episode.observations["robot_1"]["agent_pos"].shape[1] == 31
    assert episode.actions["robot_1"][:, WHOLE_BODY.lean].max() == 1
    assert mate_data.verify(episode).ok


def test_a_locked_waist_fails_the_check_and_is_never_commanded(tmp_path):
    (tmp_path / "mine.py").write_text("def still(observation):\n    return [0] * 28\n")
    with standin("--hanging", "--scripted-operator", "--mode-machine", "6"):
        wire = Wire()
        assert "locked waist" in failed_checks("-o", "action_mode=whole_body")["wrong_variant"]
        line = "deploy run mine.py:still --interface lo --task BottleRelay --walking lowlevel"
        result = mate(*line.split(), "-o", "action_mode=whole_body")
        assert result.returncode != 0
        assert "has a locked waist" in result.stderr
        until(lambda: not control_pid())
        assert not wire.sent("rt/lowcmd")
