"""Policies follow the environment's action mode, and are refused in another."""

from dataclasses import replace
from pathlib import Path

import gymnasium
import msgpack
import numpy as np
import pytest

import mate_envs
from mate_data import EpisodeStore
from mate_data.datasets.tables import Tables
from mate_data.playback.rebuild import rebuild_options
from mate_data.recording.collect import Setting, collect
from mate_envs import InputError
from mate_envs.robot.actions import STANDARD, WHOLE_BODY
from mate_envs.suite.bottle_relay import bottle_relay
from mate_policies import Checkpoint, evaluate
from mate_policies.contract import Contract
from mate_policies.pipeline.keypoints.plan import make_keypoint_plans
from mate_policies.training.recipe import read_recipe
from tests.helpers import REFERENCE, RELEASED, mate_here
from tests.policies.test_checkpoint import RELAY, edited
from tests.policies.test_openpi_client import server

pytestmark = pytest.mark.slow

BENT_RELAY = "tests/BentRelay-v0"
SHORT = {"obs_mode": "proprio", "max_cycles": 2}


def both_modes(of_policy, of_environment):
    """The refusal names both modes, and the option that mends it."""
    pattern = f"'{of_policy}', but .*'{of_environment}'.*option action_mode={of_policy}"
    return pytest.raises(InputError, match=pattern)


def standing(layout, **attributes):
    def stand(observation):
        return layout.ready()

    vars(stand).update(attributes)
    return stand


def whole_body_checkpoint():
    names = list(WHOLE_BODY.names)
    return edited(action_names=names, state_names=list(WHOLE_BODY.agent_pos_names), walkers=[])


@pytest.fixture
def bent_relay(own_registry):
    """A task whose own mode is not the standard one."""
    mate_envs.register_task(
        BENT_RELAY,
        lambda: replace(bottle_relay(), action_mode="whole_body"),
        "mate_envs.suite.experts.bottle_relay:SCRIPTS",
    )


def test_a_contract_without_a_mode_means_the_standard_one():
    released = Contract.of_checkpoint(Path(RELEASED))
    assert released.layout is STANDARD
    assert "action_mode" not in released.env_options
    assert Contract.parse({"format": 1, "control_hz": 10}, "mine").layout is STANDARD


def test_a_contract_may_name_its_mode_in_place_of_the_entries():
    content = {"control_hz": 10, "action_mode": "whole_body"}
    contract = Contract.parse(content, "mine")
    assert contract.layout is WHOLE_BODY
    assert contract.state_names == list(WHOLE_BODY.agent_pos_names)
    with pytest.raises(InputError, match="not those of action_mode='whole_body'"):
        Contract.parse(content | {"action_names": list(STANDARD.names)}, "mine")


def test_a_dataset_has_the_layout_that_its_action_names_describe(pixel_dataset, foreign):
    assert Tables(pixel_dataset).layout is STANDARD
    assert Tables(foreign).layout is None


@pytest.mark.parametrize("mode", ["whole_body", "joints"])
@pytest.mark.parametrize("folder", [REFERENCE, RELEASED])
def test_a_standard_checkpoint_is_refused_in_another_mode(lerobot, folder, mode):
    policy = Checkpoint(folder, allow=["task", "agent", "walker"])
    options = {"action_mode": mode}
    for run in (
        lambda: policy.check(gymnasium.make(RELAY, **policy.env_options, **options)),
        lambda: gymnasium.make(RELAY, agent="robot_0", partner=policy, **options),
        lambda: gymnasium.make_vec(RELAY, 2, agent="robot_0", partner=str(folder), **options),
        lambda: evaluate(RELAY, folder, 1, options=options),
        lambda: collect(Setting(RELAY, options, {"robot_1": str(folder)}), EpisodeStore("a"), 1),
    ):
        with both_modes("standard", mode):
            list(run())


def test_a_checkpoint_of_another_mode_asks_for_it_and_is_refused_without_it(lerobot):
    folder = whole_body_checkpoint()
    policy = Checkpoint(folder)
    assert policy.env_options["action_mode"] == "whole_body"
    policy.check(gymnasium.make(RELAY, **policy.env_options))
    for run in (
        lambda: gymnasium.make(RELAY, agent="robot_0", partner=policy),
        lambda: evaluate(RELAY, "zero", 1, against=folder),
    ):
        with both_modes("whole_body", "standard"):
            run()


def test_a_function_that_names_its_mode_brings_it_and_is_refused_in_another():
    policy = standing(WHOLE_BODY, action_mode="whole_body")
    assert evaluate(RELAY, policy, 1, options=SHORT)["options"]["action_mode"] == "whole_body"
    with both_modes("whole_body", "joints"):
        evaluate(RELAY, policy, 1, options=SHORT | {"action_mode": "joints"})


def test_a_function_that_names_no_mode_is_refused_by_the_size_of_its_first_action():
    options = SHORT | {"action_mode": "whole_body"}
    result = evaluate(RELAY, lambda seen: np.tile(WHOLE_BODY.ready(), (2, 1)), 1, options=options)
    assert result["failures"] == {"time_limit": 1}
    with pytest.raises(InputError, match=r"\(steps, 28\).*'whole_body'.*action_mode=standard"):
        evaluate(RELAY, standing(STANDARD), 1, options=options)


def test_a_server_brings_its_action_mode_and_a_rival_shares_it():
    def answer(message, connection):
        return msgpack.packb({"actions": WHOLE_BODY.ready().tolist()})

    with server({"mate": {"control_hz": 10, "action_mode": "whole_body"}}, answer) as url:
        result = evaluate(RELAY, url, 1, options={"max_cycles": 2}, against="zero")
        with both_modes("whole_body", "standard"):
            evaluate(RELAY, url, 1, options={"action_mode": "standard"})
    assert result["options"]["action_mode"] == "whole_body"
    assert result["comparison"]["neither"] == 1


def test_results_of_two_modes_can_be_compared():
    evaluate(RELAY, "zero", 1, options=SHORT, out="standard", videos=0)
    options = SHORT | {"action_mode": "whole_body"}
    result = evaluate(RELAY, "zero", 1, options=options, against="standard")
    assert "changed_options" in result["comparison"]["differs_in"]


def test_a_tasks_own_mode_is_the_default_and_a_standard_policy_still_brings_its_own(bent_relay):
    assert mate_envs.parallel_env(BENT_RELAY).layout is WHOLE_BODY
    for layout, changed in ((WHOLE_BODY, None), (STANDARD, "standard")):
        result = evaluate(BENT_RELAY, standing(layout, action_mode=layout.mode), 1, options=SHORT)
        assert result["options"]["action_mode"] == layout.mode
        assert result["changed_options"].get("action_mode") == changed
    contract = Contract.parse({"control_hz": 10, "tasks": [BENT_RELAY]}, "mine")
    assert contract.env_options["action_mode"] == "standard"


@pytest.mark.parametrize(
    ("options", "layout"), [({}, WHOLE_BODY), ({"action_mode": "standard"}, STANDARD)]
)
def test_an_episode_of_such_a_task_is_rebuilt_in_the_mode_that_it_had(bent_relay, options, layout):
    store = EpisodeStore("store")
    list(collect(Setting(BENT_RELAY, options | {"max_cycles": 5}), store, 1))
    (episode,) = store
    assert episode.layout is layout
    assert mate_envs.parallel_env(BENT_RELAY, **rebuild_options(episode)).layout is layout
    assert mate_here("verify", "store", "--workers", 1).returncode == 0


def test_the_robust_recipe_follows_the_mode(lerobot):
    recipe = read_recipe("robust-pixels")
    (plan,) = make_keypoint_plans(recipe, {}, RELAY, options={"action_mode": "whole_body"})
    wanted = plan.demonstrations.wanted(plan.entry, plan.learners, plan.options)
    assert not any(setting.options["locked_waist"] for setting, _ in wanted)
    (tuning,) = make_keypoint_plans(recipe, {}, RELAY, start=whole_body_checkpoint())
    assert tuning.options["action_mode"] == "whole_body"

    with both_modes("standard", "whole_body"):
        make_keypoint_plans(
            recipe, {}, RELAY, options={"action_mode": "whole_body"}, start=REFERENCE
        )
    with pytest.raises(InputError, match="needs a walker"):
        make_keypoint_plans(recipe, {}, RELAY, options={"action_mode": "joints"})
    with pytest.raises(InputError, match="cannot vary it"):
        make_keypoint_plans(
            recipe, {"demonstrations.options": {"action_mode": ["whole_body"]}}, RELAY
        )
